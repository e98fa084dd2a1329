// Writes the page of --html: page.html, with the figures in place of a mark.
//
// Users' names reach the page only as JSON strings, and its script sets them only as text. Each
// text is stored once and each kernel is an array of numbers, which keeps a large library's page
// small.
#include "inspect/command/views.h"

#define DATA_MARK "@DATA@"

static const char page[] = {
#include "page.inc" // CMake writes it from page.html.
};

static const char *const keys[] = {
    "label",
    "name",
    "file",
    "limited_by",
    "vgprs",
    "agprs",
    "sgprs",
    "lds",
    "stack",
    "dynamic_stack",
    "vgpr_spills",
    "sgpr_spills",
    "code_size",
    "waves_per_simd",
    "allocated_vgprs",
    "wave_size",
    "kernarg_size",
    "max_workgroup_size",
};

typedef struct {
    Printer *printer;
    StrMap numbers; // Of the texts.
    TextVec texts;
} PageData;

static void add(const PageData *data, const char *text) {
    buffer_add_text(data->printer->task, &data->printer->text, text);
}

static void add_text_number(PageData *data, const char *text) {
    Task *task = data->printer->task;
    void **slot = strmap_slot(task, &data->numbers, str_of(text));
    if (!*slot) {
        *(size_t *)(*slot = NEW(task, size_t)) = data->texts.count;
        VEC_PUSH(task, data->texts, text);
    }
    printer_add_number(data->printer, *(size_t *)*slot);
}

// Inside a script element, "</script" would end it and "<!--" would change how it is read.
static void add_string(const PageData *data, Buffer *json, const char *text) {
    Task *task = data->printer->task;
    json->count = 0;
    buffer_add_json(task, json, str_of(text));
    VEC_EACH (at, *json) {
        if (*at == '<')
            add(data, "\\u003c");
        else
            VEC_PUSH(task, data->printer->text, *at);
    }
}

static void add_group(PageData *data, const TargetGroup *group) {
    const Column *columns[COUNT(keys)];
    for (size_t i = 0; i < COUNT(keys); i++)
        columns[i] = column_by_key(str_of(keys[i]));
    add(data, "{\"target\":");
    add_text_number(data, group->target);
    add(data, ",\"kernels\":[");
    VEC_EACH (kernel, group->kernels) {
        add(data, kernel == group->kernels.items ? "" : ",");
        printer_end_line(data->printer);
        for (size_t i = 0; i < COUNT(keys); i++) {
            add(data, i ? "," : "[");
            if (columns[i]->type == COLUMN_TEXT)
                add_text_number(data, column_text(columns[i], *kernel));
            else
                printer_add_number(data->printer, column_number(columns[i], *kernel));
        }
        add(data, "]");
    }
    add(data, "]}");
}

static void add_data(PageData *data, const Request *request, const GroupVec *groups) {
    Buffer json = {0};
    for (size_t i = 0; i < COUNT(keys); i++) {
        add(data, i ? "," : "{\"keys\":[");
        add_string(data, &json, keys[i]);
    }
    add(data, "],\"files\":[");
    VEC_EACH (input, request->inputs) {
        add(data, input == request->inputs.items ? "" : ",");
        add_text_number(data, input->name);
    }
    add(data, "],\"targets\":[");
    VEC_EACH (group, *groups) {
        add(data, group == groups->items ? "" : ",");
        add_group(data, group);
    }
    add(data, "],\"texts\":[");
    VEC_EACH (text, data->texts) {
        add(data, text == data->texts.items ? "" : ",");
        printer_end_line(data->printer);
        add_string(data, &json, *text);
    }
    add(data, "]}");
}

void view_print_page(Printer *printer, const Request *request, const GroupVec *groups) {
    const char *mark = strstr(page, DATA_MARK);
    buffer_add(printer->task, &printer->text, page, (size_t)(mark - page));
    add_data(&(PageData){printer}, request, groups);
    buffer_add_text(printer->task, &printer->text, mark + strlen(DATA_MARK));
}
