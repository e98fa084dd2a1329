// Compares kernels with a saved report, so that CI can stop a change that makes one worse.
//
// Kernels are matched by target and name. One name may stand several times in a target, since each
// unit of a library brings its own copy of a template or a static kernel. Those cannot be told
// apart from one build to the next, so the worst of each figure is compared with the worst.
#include "amdgpu/report.h"

#include "amdgpu/report_json.h"
#include "base/diag.h"
#include "base/file.h"

#include <inttypes.h>

enum { REPORT_VERSION = 1 };

// Under -fgpu-rdc a static kernel's name ends in a hash of its file's path and of the flags.
static Str stable_name(Str name) {
    static const char *const marks[] = {".intern.", ".static."};
    Str stem = name;
    while (stem.size && stem.data[stem.size - 1] != '.')
        stem.size--;
    for (size_t i = 0; i < COUNT(marks); i++)
        if (str_ends_with(stem, str_of(marks[i])))
            return (Str){name.data, stem.size - strlen(marks[i])};
    return name;
}

// It lasts until the next call.
static Str key_of(Task *task, Buffer *key, const BaselineKernel *kernel) {
    Str name = stable_name(str_of(kernel->name));
    key->count = 0;
    buffer_add(task, key, kernel->target, strlen(kernel->target) + 1);
    buffer_add(task, key, name.data, name.size);
    return buffer_str(key);
}

static bool is_worse(const Column *column, uint64_t number, uint64_t than) {
    return column->comparison == MUST_NOT_FALL ? number < than : number > than;
}

// `kernel` must last.
static void add_kernel(Task *task, Baseline *baseline, BaselineKernel *kernel) {
    Str key = key_of(task, &baseline->key, kernel);
    BaselineKernel *worst = strmap_get(&baseline->by_key, key);
    if (!worst) {
        *strmap_slot(task, &baseline->by_key, (Str){arena_copy(task, key), key.size}) = kernel;
        VEC_PUSH(task, baseline->kernels, kernel);
        return;
    }
    for (size_t c = 0; c < COLUMN_COUNT; c++)
        if (kernel->stated >> c & 1 &&
            (!(worst->stated >> c & 1) ||
             is_worse(&report_columns[c], kernel->numbers[c], worst->numbers[c])))
            worst->numbers[c] = kernel->numbers[c];
    worst->stated |= kernel->stated;
}

// Reading

typedef struct {
    JsonReader json;
    Baseline *baseline;
    BaselineFilter *takes;
    const void *arg;
} Reading;

// The keys of a code object may come in any order, so its kernels wait for its target.
typedef struct {
    const char *target;
    VEC(BaselineKernel *) kernels;
    bool has_kernels;
} ObjectRead;

static BaselineKernel *read_kernel(JsonReader *json) {
    BaselineKernel *kernel = NEW(json->task, BaselineKernel);
    json_enter(json, '{');
    for (Str key; json_next_key(json, &key);) {
        const Column *column = column_by_key(key);
        if (str_equal(key, STR("name"))) {
            kernel->name = arena_copy(json->task, json_string(json));
        } else if (str_equal(key, STR("label"))) {
            kernel->label = arena_copy(json->task, json_string(json));
        } else if (column && column->comparison != NOT_COMPARED) {
            size_t c = (size_t)(column - report_columns);
            kernel->stated |= (uint32_t)json_number(json, &kernel->numbers[c]) << c;
        } else {
            json_skip(json);
        }
    }
    if (!kernel->name) {
        json->at--;
        json_reject(json, "a kernel has no \"name\"");
    }
    if (!kernel->label)
        kernel->label = kernel->name;
    return kernel;
}

static void read_object_key(JsonReader *json, Str key, ObjectRead *object) {
    if (str_equal(key, STR("target"))) {
        object->target = arena_copy(json->task, json_string(json));
    } else if (str_equal(key, STR("kernels"))) {
        object->has_kernels = true;
        for (json_enter(json, '['); json_next_item(json);)
            VEC_PUSH(json->task, object->kernels, read_kernel(json));
    } else {
        json_skip(json);
    }
}

static void finish_object(Reading *reading, const ObjectRead *object) {
    if (!object->target || !object->has_kernels) {
        reading->json.at--;
        json_reject(&reading->json, "expected the keys \"target\" and \"kernels\"");
    }
    VEC_EACH (kernel, object->kernels) {
        (*kernel)->target = object->target;
        if (reading->takes(reading->arg, *kernel))
            add_kernel(reading->json.task, reading->baseline, *kernel);
    }
}

static void read_objects(Reading *reading) {
    JsonReader *json = &reading->json;
    for (json_enter(json, '['); json_next_item(json);) {
        ObjectRead object = {0};
        json_enter(json, '{');
        for (Str key; json_next_key(json, &key);)
            read_object_key(json, key, &object);
        finish_object(reading, &object);
    }
}

void baseline_read(Task *task, Baseline *baseline, const char *path, BaselineFilter *takes,
                   const void *arg) {
    Reading reading = {json_start(task, path, file_read(task, path)), baseline, takes, arg};
    JsonReader *json = &reading.json;
    ObjectRead only = {0};
    bool has_list = false;
    json_enter(json, '{');
    for (Str key; json_next_key(json, &key);) {
        uint64_t version;
        if (str_equal(key, STR("version"))) {
            if (!json_number(json, &version) || version != REPORT_VERSION)
                json_reject(json, "only version 1 is known");
        } else if (str_equal(key, STR("code_objects"))) {
            has_list = true;
            read_objects(&reading);
        } else {
            read_object_key(json, key, &only);
        }
    }
    if (!has_list)
        finish_object(&reading, &only);
    json_finish(json);
}

// Comparing

static Baseline baseline_of(Task *task, const ObjectFiguresVec *objects) {
    Baseline baseline = {0};
    VEC_EACH (object, *objects) {
        for (size_t i = 0; i < (*object)->kernel_count; i++) {
            const KernelFigures *figures = (*object)->kernels[i];
            BaselineKernel *kernel = NEW(task, BaselineKernel);
            *kernel = (BaselineKernel){(*object)->target, figures->name, figures->label};
            for (size_t c = 0; c < COLUMN_COUNT; c++) {
                const Column *column = &report_columns[c];
                if (column->comparison != NOT_COMPARED &&
                    (column->type != COLUMN_BY_PROCESSOR || figures_know_processor(figures))) {
                    kernel->numbers[c] = column_number(column, figures);
                    kernel->stated |= 1u << c;
                }
            }
            add_kernel(task, &baseline, kernel);
        }
    }
    return baseline;
}

// In the order in which they are printed: the failures come last, where a CI log is read.
typedef enum { IS_GONE, IS_NEW, IS_BETTER, IS_CHANGED, IS_WORSE, IS_SAME } Change;

static const char *const change_words[IS_SAME] = {"gone", "new", "better", "changed", "worse"};

static uint32_t changed_columns(const BaselineKernel *old, const BaselineKernel *now) {
    uint32_t changed = 0;
    for (size_t c = 0; c < COLUMN_COUNT; c++)
        changed |= (uint32_t)(old->numbers[c] != now->numbers[c]) << c;
    return changed & old->stated & now->stated;
}

static Change change_of(const BaselineKernel *old, const BaselineKernel *now) {
    uint32_t changed = changed_columns(old, now);
    Change change = changed ? IS_CHANGED : IS_SAME;
    for (size_t c = 0; c < COLUMN_COUNT; c++) {
        if (!(changed >> c & 1) || report_columns[c].comparison == MAY_CHANGE)
            continue;
        if (is_worse(&report_columns[c], now->numbers[c], old->numbers[c]))
            return IS_WORSE;
        change = IS_BETTER;
    }
    return change;
}

typedef struct {
    const BaselineKernel *old, *now; // One of them may be null.
} Pair;

static void print_pair(Printer *printer, Change change, Pair pair) {
    Task *task = printer->task;
    Buffer *text = &printer->text;
    const BaselineKernel *kernel = pair.now ? pair.now : pair.old;
    buffer_add_printable(task, text, str_of(kernel->target));
    buffer_printf(task, text, ": %s: ", change_words[change]);
    buffer_add_printable(task, text, str_of(kernel->label));
    printer_end_line(printer);
    uint32_t changed = pair.old && pair.now ? changed_columns(pair.old, pair.now) : 0;
    for (size_t c = 0; changed >> c; c++) {
        if (!(changed >> c & 1))
            continue;
        bool is_first = !(changed & ((1u << c) - 1));
        buffer_printf(task, text, "%s%s %" PRIu64 " -> %" PRIu64, is_first ? "  " : ", ",
                      report_columns[c].key, pair.old->numbers[c], pair.now->numbers[c]);
    }
    if (changed)
        printer_end_line(printer);
}

BaselineResult baseline_compare(Printer *printer, const Baseline *baseline, const char *name,
                                const ObjectFiguresVec *objects, size_t most_gone) {
    Task *task = printer->task;
    Baseline present = baseline_of(task, objects);
    VEC(Pair) pairs[IS_SAME + 1] = {0};
    VEC_EACH (now, present.kernels) {
        BaselineKernel *old = strmap_get(&baseline->by_key, key_of(task, &present.key, *now));
        if (old)
            old->is_matched = true;
        Change change = old ? change_of(old, *now) : IS_NEW;
        VEC_PUSH(task, pairs[change], (Pair){old, *now});
    }
    VEC_EACH (old, baseline->kernels)
        if (!(*old)->is_matched)
            VEC_PUSH(task, pairs[IS_GONE], (Pair){*old});

    for (Change change = 0; change < IS_SAME; change++)
        VEC_EACH (pair, pairs[change])
            if (change != IS_GONE || (size_t)(pair - pairs[change].items) < most_gone)
                print_pair(printer, change, *pair);
    buffer_add_text(task, &printer->text, "Against ");
    buffer_add_printable(task, &printer->text, str_of(name));
    buffer_printf(task, &printer->text, ": %zu the same", pairs[IS_SAME].count);
    for (Change change = 0; change < IS_SAME; change++)
        if (pairs[change].count)
            buffer_printf(task, &printer->text, ", %zu %s", pairs[change].count,
                          change_words[change]);
    printer_end_line(printer);
    size_t worse = pairs[IS_WORSE].count;
    return (BaselineResult){present.kernels.count - pairs[IS_NEW].count, worse,
                            worse ? pairs[IS_WORSE].items[0].now : NULL,
                            present.kernels.count || baseline->kernels.count};
}

void baseline_judge(Task *task, const char *name, BaselineResult result) {
    if (result.has_kernels && !result.compared)
        diag_warn(task, MSG_BASELINE_UNMATCHED,
                  "no kernel has the target and the name of one in %s, so none was compared", name);
    if (!result.worse)
        return;
    diag_error(task, MSG_KERNEL_REGRESSION,
               "kernel '%s' for %s%s lost waves, or gained stack or spills, since %s",
               result.first_worse->label, result.first_worse->target,
               result.worse > 1 ? text_printf(task, ", and %zu more,", result.worse - 1) : "",
               name);
    diag_note(task, "if that is meant, save a new report as the baseline");
}
