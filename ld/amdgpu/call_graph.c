// Makes the call graph's nodes and edges, for the passes that fill it, and finishes it.
#include "amdgpu/call_graph.h"

#include "decode/function.h"

Function *call_graph_add_node(Task *task, CallGraph *graph, NodeKind kind, const char *name) {
    Function *function = NEW(task, Function);
    function->id = (uint32_t)graph->functions.count;
    function->kind = (uint8_t)kind;
    function->name = name;
    VEC_PUSH(task, graph->functions, function);
    return function;
}

static Str key_of(const CodePlace *place) {
    return (Str){(const char *)place, sizeof *place};
}

NodeKey call_graph_locate(const CallGraph *graph, CodePlace place) {
    const Section *section = place.section;
    if (!section || !section_has_address(section))
        return (NodeKey){0};
    NodeKey key = {place, section->file};
    FunctionStart *start = section_is_input(section)
                               ? code_index_find(call_graph_index(graph, section), place, &key.end)
                               : NULL;
    key.is_sized = start && start->size;
    key.start = start && start->offset == place.offset ? start : NULL;
    return key;
}

Function *call_graph_node(Task *task, CallGraph *graph, const NodeKey *key) {
    FunctionStart *start = key->start;
    Function *function =
        start ? start->function : strmap_get(&graph->by_place, key_of(&key->place));
    if (function || !key->place.section)
        return function;
    function = call_graph_add_node(task, graph, NODE_CODE, start ? start->name : NULL);
    function->place = key->place;
    function->file = key->file;
    function->end = key->end;
    function->is_sized = key->is_sized;
    if (start) {
        function->stated_frame = start->frame;
        start->function = function;
    } else {
        *strmap_slot(task, &graph->by_place, key_of(&function->place)) = function;
    }
    return function;
}

Function *call_graph_node_at(Task *task, CallGraph *graph, CodePlace place) {
    NodeKey key = call_graph_locate(graph, place);
    return call_graph_node(task, graph, &key);
}

static Function *named_node(Task *task, CallGraph *graph, NodeKind kind, Str name, unsigned flags) {
    void **slot =
        strmap_slot(task, kind == NODE_TYPE ? &graph->by_type : &graph->by_external_name, name);
    if (!*slot) {
        Function *function = call_graph_add_node(task, graph, kind, name.data);
        function->flags = (uint16_t)flags;
        *slot = function;
    }
    return *slot;
}

Function *call_graph_type(Task *task, CallGraph *graph, Str name) {
    return named_node(task, graph, NODE_TYPE, name, 0);
}

Function *call_graph_any_pointer(Task *task, CallGraph *graph) {
    if (!graph->any_pointer) {
        graph->any_pointer = call_graph_add_node(task, graph, NODE_POINTER, "(indirect call)");
        graph->any_pointer->flags = CALLS_ANY_POINTER;
    }
    return graph->any_pointer;
}

Function *call_graph_callee(Task *task, const Link *link, const InputFile *file, uint32_t symbol,
                            uint64_t addend) {
    CallGraph *graph = link->gpu->graph;
    Referent callee = referent_of(file, symbol);
    if (callee.global && symbol_is_late(callee.global))
        return named_node(task, graph, NODE_EXTERNAL, symbol_name(callee.global), IS_LATE);
    if (callee.kind == SYMBOL_DEFINED)
        return call_graph_node_at(task, graph, (CodePlace){callee.section, callee.value + addend});
    // A weak one is null, and for a forbidden one the link stops later with a better message.
    if (callee.kind == SYMBOL_UNDEFINED &&
        (callee.global->binding == STB_WEAK || link->config->unresolved == POLICY_ERROR ||
         symbol_visibility(callee.global) != STV_DEFAULT))
        return NULL;
    const char *name = callee.global ? callee.global->name : file_symbol_name(file, symbol);
    return named_node(task, graph, NODE_EXTERNAL, str_of(name), IS_UNDEFINED);
}

void call_graph_add_call(Task *task, CallGraph *graph, Function *caller, const Function *callee,
                         CallSite site) {
    if (!callee)
        return;
    if (callee->kind == NODE_TYPE || callee->kind == NODE_POINTER || !caller->file)
        site.view = CALLEE_UNSURE;
    else if (callee->file != caller->file)
        site.view = CALLEE_FOREIGN;
    if (site.view != CALLEE_SEEN)
        caller->flags |= CALLS_UNSEEN;
    VEC_PUSH(task, graph->calls, (Edge){caller->id, callee->id});
    VEC_PUSH(task, graph->sites, site);
}

static void index_file(Task *task, void *arg, size_t item) {
    const Link *link = arg;
    CallGraph *graph = link->gpu->graph;
    const InputFile *file = link->objects.items[item];
    if (file->kind == FILE_OBJECT)
        graph->indexes[item] = code_index_make(task, file);
}

// The item that is a file's first table does all of that file's.
static void read_frames(Task *task, void *arg, size_t item) {
    const Link *link = arg;
    const SectionVec *tables = &link->gpu->stack_sizes;
    const InputFile *file = tables->items[item]->file;
    if (item && tables->items[item - 1]->file == file)
        return;
    for (; item < tables->count && tables->items[item]->file == file; item++)
        code_index_read_frames(task, link, &link->gpu->graph->indexes[file->ordinal],
                               tables->items[item]);
}

void call_graph_start(Task *task, Link *link, bool may_decode) {
    CallGraph *graph = link->gpu->graph = NEW(task, CallGraph);
    graph->may_decode = may_decode;
    graph->indexes = NEW_ARRAY(task, CodeIndex, link->objects.count);
    parallel_for(task, link->objects.count, 15 * link->symbol_count, index_file, link);
    if (may_decode) {
        size_t count = link->gpu->stack_sizes.count;
        parallel_for(task, count, 300 * count, read_frames, link);
        graph->reloc_orders = NEW_ARRAY(task, RelocOrders, link->section_count);
    }
    VEC_EACH (kernel, link->gpu->kernels) {
        if (kernel_is_live(kernel))
            kernel->function =
                kernel->late_entry
                    ? call_graph_callee(task, link, kernel->file, kernel->late_entry, 0)
                    : call_graph_node_at(task, graph,
                                         (CodePlace){kernel->code, kernel->code_offset});
        if (kernel->function)
            kernel->function->is_kernel = true;
    }
}

// Most links need no graph at all: a JIT's, a library of whole kernels, and GCC's.
void find_functions(Task *task, Link *link) {
    const Gpu *gpu = link->gpu;
    Budgets budgets = link->config->budgets;
    bool has_guesses = false;
    VEC_EACH (kernel, gpu->kernels)
        has_guesses |= kernel->is_guessed && kernel_is_live(kernel) && budgets != BUDGETS_KEEP &&
                       (!kernel->is_by_gcc || budgets == BUDGETS_REQUIRE);
    bool needs_all = gpu->has_lds || config_reports_kernels(link->config);
    if (!has_guesses && !gpu->infos.count && !needs_all)
        return;
    bool has_decoder = gpu->processor && decoder_knows(gpu->processor);
    call_graph_start(task, link,
                     has_decoder && budgets != BUDGETS_KEEP && (has_guesses || gpu->infos.count));
    // Without a decoder, the relocations at least name a callee for the warning.
    gpu->graph->has_all_functions = needs_all || (has_guesses && !has_decoder);
}

static void name_by_labels(CallGraph *graph, const InputFile *file) {
    for (uint32_t i = 1; i < file->symbol_count; i++) {
        const ElfSymbol *raw = &file->elf_symbols[i];
        CodePlace place = {file_symbol_section(file, i), raw->st_value};
        Function *function = ELF64_ST_TYPE(raw->st_info) == STT_NOTYPE && place.section
                                 ? strmap_get(&graph->by_place, key_of(&place))
                                 : NULL;
        if (function && !function->name)
            function->name = file_symbol_name(file, i);
    }
}

void condense_call_graph(Task *task, Link *link) {
    CallGraph *graph = link->gpu->graph;
    if (!graph)
        return;
    bool *is_searched = NEW_ARRAY(task, bool, link->objects.count);
    VEC_EACH (it, graph->functions) {
        Function *function = *it;
        const Section *section = function->place.section;
        if (function->kind == NODE_CODE && function->source == SOURCE_RELOCATIONS)
            function->flags |= IS_NOT_DECODED;
        if (!function->name && section_is_input(section) && !is_searched[section->file->ordinal]) {
            is_searched[section->file->ordinal] = true;
            name_by_labels(graph, section->file);
        }
    }
    graph->callees = graph_make(task, graph->functions.count, &graph->calls);
    graph->cycles = graph_components(task, &graph->callees);
}

const char *call_graph_label(Task *task, const Link *link, const Function *function) {
    if (function->kind == NODE_TYPE)
        return text_printf(task, "(indirect call, type %s)", function->name);
    if (function->kind == NODE_TABLE)
        return section_label(task, function->place.section);
    return function->name ? link_name_label(task, link, function->name)
                          : section_place(task, function->place.section, function->place.offset);
}

const char *call_graph_file_label(Task *task, const Function *function) {
    if (!function->file)
        return "no object";
    return diag_place(task, file_label(task, function->file), function->place.section,
                      function->place.offset);
}
