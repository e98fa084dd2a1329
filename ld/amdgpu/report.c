// What each kernel costs, as a table and as JSON, and the call graph for Graphviz.
#include "amdgpu/budgets.h"
#include "amdgpu/occupancy.h"

#include <inttypes.h>

enum { MAX_NAME_COLUMN = 48 };

static const char *const limit_names[LIMIT_COUNT] = {"hardware", "vgprs", "sgprs", "lds"};

typedef struct {
    const Kernel *kernel;
    const char *label;
    uint64_t vgprs, agprs, sgprs, lds, stack, code_size;
    bool has_dynamic_stack;
    unsigned wave_size, waves;
    Limit limit;
    const char *set_by;     // Null if the hardware is the limit.
    const char *unverified; // The callee in another object; null if there is none.
} Row;

typedef VEC(Row) RowVec;

static const char *setter_label(Task *task, const Link *link, const Row *row) {
    static const Need needs[LIMIT_COUNT] = {[LIMIT_VGPRS] = NEED_VGPRS,
                                            [LIMIT_SGPRS] = NEED_SGPRS,
                                            [LIMIT_LDS] = NEED_LARGEST_VARIABLE};
    if (row->limit == LIMIT_HARDWARE)
        return NULL;
    const uint64_t *figures = row->kernel->figures;
    bool by_agprs = row->limit == LIMIT_VGPRS && 2 * figures[FIGURE_AGPRS] > figures[FIGURE_VGPRS];
    const Function *setter =
        kernel_setter(link, row->kernel, by_agprs ? NEED_AGPRS : needs[row->limit]);
    return setter && setter != row->kernel->function ? call_graph_label(task, link, setter)
                                                     : row->label;
}

static Row make_row(Task *task, const Link *link, const Kernel *kernel) {
    if (!link->gpu->processor)
        diag_fail(task, MSG_UNKNOWN_PROCESSOR,
                  "cannot report on kernels for %s, whose registers are not known",
                  target_id_text(task, target_id_of(link->target)));
    Occupancy occupancy = occupancy_of(link->gpu->processor, kernel);
    const char *descriptor = kernel_descriptor(kernel);
    bool has_counts = kernel_is_listed(kernel) || kernel->is_recounted;
    Row row = {
        .kernel = kernel,
        .label = kernel_label(task, link, kernel),
        .vgprs = has_counts ? kernel->figures[FIGURE_VGPRS] : occupancy.vgprs,
        .agprs = kernel->figures[FIGURE_AGPRS],
        .sgprs = has_counts ? kernel->figures[FIGURE_SGPRS] : occupancy.sgprs,
        .lds = descriptor_get(descriptor, KD_LDS_SIZE),
        .stack = descriptor_get(descriptor, KD_STACK_SIZE),
        .has_dynamic_stack = descriptor_get(descriptor, KD_DYNAMIC_STACK),
        .wave_size = occupancy.wave_size,
        .waves = occupancy.waves_by[occupancy.limit],
        .limit = occupancy.limit,
    };
    row.set_by = setter_label(task, link, &row);
    row.code_size = kernel_code_size(kernel);
    if (!kernel_is_proved(kernel))
        row.unverified = call_graph_label(task, link, kernel->doubted);
    return row;
}

static const char *printable(Task *task, const char *text) {
    Buffer buffer = {0};
    buffer_add_printable(task, &buffer, str_of(text));
    return buffer_text(task, &buffer);
}

static Buffer make_table(Task *task, const RowVec *rows) {
    size_t width = strlen("Kernel");
    VEC_EACH (row, *rows)
        width = max_u64(width, min_u64(strlen(row->label), MAX_NAME_COLUMN));
    Buffer text = {0};
    buffer_printf(task, &text,
                  "%-*s  VGPRs  AGPRs  SGPRs     LDS    Stack     Code  Waves  Limited by\n",
                  (int)width, "Kernel");
    VEC_EACH (row, *rows) {
        const char *stack =
            text_printf(task, "%" PRIu64 "%s", row->stack, row->has_dynamic_stack ? "+" : "");
        buffer_printf(task, &text,
                      "%-*s %6" PRIu64 " %6" PRIu64 " %6" PRIu64 " %7" PRIu64 " %8s %8" PRIu64
                      " %6u  %s",
                      (int)width, printable(task, row->label), row->vgprs, row->agprs, row->sgprs,
                      row->lds, stack, row->code_size, row->waves, limit_names[row->limit]);
        if (row->set_by)
            buffer_printf(task, &text, " in %s", printable(task, row->set_by));
        if (row->unverified)
            buffer_printf(task, &text, "; unverified: calls %s", printable(task, row->unverified));
        buffer_add_text(task, &text, "\n");
    }
    return text;
}

static void add_json_text(Task *task, Buffer *json, const char *key, const char *text) {
    buffer_printf(task, json, ", \"%s\": ", key);
    if (text)
        buffer_add_json(task, json, str_of(text));
    else
        buffer_add_text(task, json, "null");
}

static void add_json_row(Task *task, Buffer *json, const Row *row) {
    buffer_add_text(task, json, "{\"name\": ");
    buffer_add_json(task, json, kernel_name(row->kernel));
    add_json_text(task, json, "label", row->label);
    add_json_text(task, json, "file", file_label(task, row->kernel->file));
    buffer_printf(task, json,
                  ", \"vgprs\": %" PRIu64 ", \"agprs\": %" PRIu64 ", \"sgprs\": %" PRIu64
                  ", \"lds\": %" PRIu64 ", \"stack\": %" PRIu64
                  ", \"dynamic_stack\": %s, \"code_size\": %" PRIu64
                  ", \"wave_size\": %u, \"waves_per_simd\": %u",
                  row->vgprs, row->agprs, row->sgprs, row->lds, row->stack,
                  row->has_dynamic_stack ? "true" : "false", row->code_size, row->wave_size,
                  row->waves);
    add_json_text(task, json, "limited_by", limit_names[row->limit]);
    add_json_text(task, json, "set_by", row->set_by);
    buffer_printf(task, json, ", \"verified\": %s", row->unverified ? "false" : "true");
    add_json_text(task, json, "unknown_callee", row->unverified);
    buffer_add_text(task, json, "}");
}

static Buffer make_json(Task *task, const Link *link, const RowVec *rows) {
    Buffer json = {0};
    buffer_add_text(task, &json, "{\"version\": 1");
    add_json_text(task, &json, "target", target_id_text(task, target_id_of(link->target)));
    buffer_add_text(task, &json, ", \"kernels\": [");
    VEC_EACH (row, *rows) {
        buffer_add_text(task, &json, row == rows->items ? "\n  " : ",\n  ");
        add_json_row(task, &json, row);
    }
    buffer_add_text(task, &json, "\n]}\n");
    return json;
}

// Between quotes, Graphviz reads backslashes and HTML entities.
static void add_dot_text(Task *task, Buffer *dot, const char *text) {
    for (const char *at = printable(task, text); *at; at++) {
        if (*at == '"' || *at == '\\')
            VEC_PUSH(task, *dot, '\\');
        VEC_PUSH(task, *dot, *at);
        if (*at == '&')
            buffer_add_text(task, dot, "amp;");
    }
}

static void add_dot_node(Task *task, const Link *link, Buffer *dot, const Function *function,
                         const Row *row) {
    buffer_printf(task, dot, "  n%u [label=\"", function->id);
    add_dot_text(task, dot, call_graph_label(task, link, function));
    const uint32_t *needs = function->needs;
    if (function->source != SOURCE_RELOCATIONS)
        buffer_printf(task, dot, "\\nown: %u VGPRs, %u AGPRs, %u SGPRs, %u stack",
                      needs[NEED_VGPRS], needs[NEED_AGPRS], needs[NEED_SGPRS], needs[NEED_STACK]);
    if (row)
        buffer_printf(task, dot,
                      "\\ntotal: %" PRIu64 " VGPRs, %" PRIu64 " AGPRs, %" PRIu64 " SGPRs, %" PRIu64
                      "%s stack, %" PRIu64 " LDS, %u waves%s",
                      row->vgprs, row->agprs, row->sgprs, row->stack,
                      row->has_dynamic_stack ? "+" : "", row->lds, row->waves,
                      row->unverified ? "\\nunverified" : "");
    const char *shape = row ? "box" : function->kind >= NODE_TYPE ? "diamond" : "ellipse";
    buffer_printf(task, dot, "\", shape=%s%s];\n", shape,
                  function->flags & (IS_NOT_DECODED | IS_UNDEFINED | IS_LATE) ? ", style=dashed"
                                                                              : "");
}

// Draws what the kernels reach; without kernels, everything.
static Buffer make_dot(Task *task, const Link *link, const RowVec *rows) {
    const CallGraph *graph = link->gpu->graph;
    uint32_t count = graph->callees.node_count;
    const Row **row_of = NEW_ARRAY(task, const Row *, count);
    EdgeVec edges = {0};
    VEC_EACH (call, graph->calls)
        VEC_PUSH(task, edges, *call);
    VEC_EACH (row, *rows) {
        if (row->kernel->function) {
            row_of[row->kernel->function->id] = row;
            VEC_PUSH(task, edges, (Edge){count, row->kernel->function->id});
        }
    }
    Graph rooted = graph_make(task, count + 1, &edges);
    const bool *is_reached = graph_reach(task, &rooted, count);

    Buffer dot = {0};
    uint32_t *drawn_from = NEW_ARRAY(task, uint32_t, count); // 1 + the latest caller.
    buffer_add_text(task, &dot, "digraph calls {\n");
    for (uint32_t id = 0; id < count; id++) {
        if (!is_reached[id] && rows->count)
            continue;
        add_dot_node(task, link, &dot, graph->functions.items[id], row_of[id]);
        GRAPH_EACH_TARGET (callee, &graph->callees, id) {
            if (drawn_from[*callee] != id + 1)
                buffer_printf(task, &dot, "  n%u -> n%u;\n", id, *callee);
            drawn_from[*callee] = id + 1;
        }
    }
    buffer_add_text(task, &dot, "}\n");
    return dot;
}

void report_kernels(Task *task, Link *link) {
    const Config *config = link->config;
    if (!config_reports_kernels(config))
        return;
    RowVec rows = {0};
    VEC_EACH (kernel, link->gpu->kernels)
        if (kernel_is_live(kernel))
            VEC_PUSH(task, rows, make_row(task, link, kernel));
    if (config->print_kernels)
        link_report(task, link, MSG_PRINT_KERNELS, "-", make_table(task, &rows));
    if (config->kernel_report)
        link_report(task, link, MSG_KERNEL_REPORT, config->kernel_report,
                    make_json(task, link, &rows));
    if (config->call_graph)
        link_report(task, link, MSG_CALL_GRAPH, config->call_graph, make_dot(task, link, &rows));
}
