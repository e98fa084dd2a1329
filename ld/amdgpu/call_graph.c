// The call graph, from the compiler's records.
#include "amdgpu/call_graph.h"

#include "amdgpu/info.h"

static Function *add_node(Task *task, CallGraph *graph, NodeKind kind) {
    Function *function = NEW(task, Function);
    function->id = (uint32_t)graph->functions.count;
    function->kind = kind;
    VEC_PUSH(task, graph->functions, function);
    return function;
}

static Str key_of(const CodePlace *place) {
    return (Str){(const char *)place, sizeof *place};
}

Function *call_graph_find(const CallGraph *graph, CodePlace place) {
    return strmap_get(&graph->by_place, key_of(&place));
}

Function *call_graph_node_at(Task *task, CallGraph *graph, CodePlace place) {
    if (!place.section || !section_has_address(place.section))
        return NULL;
    Function *function = call_graph_find(graph, place);
    if (!function) {
        function = add_node(task, graph, NODE_CODE);
        function->place = place;
        *strmap_slot(task, &graph->by_place, key_of(&function->place)) = function;
    }
    return function;
}

// `name` is NUL-terminated.
static Function *named_node(Task *task, CallGraph *graph, NodeKind kind, Str name) {
    void **slot =
        strmap_slot(task, kind == NODE_TYPE ? &graph->by_type : &graph->by_external_name, name);
    if (!*slot) {
        Function *function = add_node(task, graph, kind);
        function->name = name.data;
        *slot = function;
    }
    return *slot;
}

Function *call_graph_external(Task *task, CallGraph *graph, const char *name) {
    return named_node(task, graph, NODE_EXTERNAL, str_of(name));
}

// Whether the link will stop at this undefined symbol anyway, with a better message.
static bool is_undefined_error(const Config *config, const Symbol *symbol) {
    return config->unresolved == POLICY_ERROR || symbol_visibility(symbol) != STV_DEFAULT;
}

// What a reference means after resolution. Null if no call can get there.
static Function *resolve_callee(Task *task, const Link *link, const InputFile *file,
                                Reloc reference) {
    CallGraph *graph = link->gpu->graph;
    Referent callee = referent_of(file, reference.symbol);
    if (callee.kind == SYMBOL_DEFINED && !(callee.global && symbol_is_late(callee.global)))
        return call_graph_node_at(
            task, graph, (CodePlace){callee.section, callee.value + (uint64_t)reference.addend});
    if (callee.kind == SYMBOL_UNDEFINED &&
        (callee.global->binding == STB_WEAK || is_undefined_error(link->config, callee.global)))
        return NULL;
    return call_graph_external(task, graph,
                               callee.global ? callee.global->name
                                             : file_symbol_name(file, reference.symbol));
}

// A scope describes the object's own code, even if the name went to another definition. Then
// nothing calls that code, unless through an alias.
static Function *own_body(Task *task, CallGraph *graph, const InputFile *file, Reloc reference) {
    uint64_t offset = file->elf_symbols[reference.symbol].st_value + (uint64_t)reference.addend;
    return call_graph_node_at(task, graph,
                              (CodePlace){file_symbol_section(file, reference.symbol), offset});
}

static void add_call(Task *task, CallGraph *graph, const Function *caller, const Function *callee) {
    if (callee)
        VEC_PUSH(task, graph->calls, (Edge){caller->id, callee->id});
}

static void add_lds_use(Task *task, const Link *link, const Function *body, uint32_t symbol) {
    const InputFile *file = body->place.section->file;
    Referent variable = referent_of(file, symbol);
    if (variable.kind == SYMBOL_LDS) {
        VEC_PUSH(task, link->gpu->graph->lds_uses, (LdsUse){body, variable.global});
    } else if (variable.global && symbol_has(variable.global, SYMBOL_BY_SCRIPT)) {
        diag_warn(
            task, MSG_UNSIZED_LDS,
            "%s: LDS variable '%s' is set by a script or --defsym, so no kernel gets room for it",
            file_label(task, file), link_name_label(task, link, variable.global->name));
        diag_note(task, "refer to the variable by its own name, and let the linker place it");
    }
}

static void apply_record(Task *task, const Link *link, Function *body, const InfoRecord *record) {
    static const Need needs[] = {[INFO_SGPRS] = NEED_SGPRS,
                                 [INFO_VGPRS] = NEED_VGPRS,
                                 [INFO_AGPRS] = NEED_AGPRS,
                                 [INFO_FRAME] = NEED_STACK};
    CallGraph *graph = link->gpu->graph;
    const InputFile *file = body->place.section->file;
    body->has_record = true;
    if (record->kind == INFO_FLAGS) {
        body->flags |= record->number;
    } else if (record->kind == INFO_CALL) {
        add_call(task, graph, body, resolve_callee(task, link, file, record->reference));
    } else if (record->kind == INFO_INDIRECT_CALL) {
        graph->has_indirect_calls = true;
        add_call(task, graph, body, named_node(task, graph, NODE_TYPE, record->type));
    } else if (record->kind == INFO_USE) {
        add_lds_use(task, link, body, record->reference.symbol);
    } else {
        uint32_t *need = &body->needs[needs[record->kind]];
        *need = (uint32_t)max_u64(*need, record->number);
    }
}

static void read_records(Task *task, const Link *link, InfoSections sections) {
    CallGraph *graph = link->gpu->graph;
    const InputFile *file = sections.records->file;
    InfoReader reader = info_start(task, sections);
    Reloc scope = {0};
    Function *body = NULL;
    for (InfoRecord record; info_next(task, &reader, &record);) {
        if (record.kind == INFO_FUNCTION) {
            scope = record.reference;
            body = own_body(task, graph, file, scope);
        } else if (record.kind == INFO_TYPE) {
            const Function *type = named_node(task, graph, NODE_TYPE, record.type);
            add_call(task, graph, type, resolve_callee(task, link, file, scope));
        } else if (body && record.kind > INFO_FUNCTION && record.kind < INFO_TYPE) {
            apply_record(task, link, body, &record);
        }
    }
}

// Constructor arrays have types of their own, and no indirect call with a record reads them.
static bool warn_of_pointer(Task *task, const Link *link, const Section *section) {
    if ((section->flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC ||
        section->type != SHT_PROGBITS || section->kind != SECTION_PLAIN ||
        !section_is_live(section))
        return false;
    for (size_t i = 0; i < section->reloc_count; i++) {
        Reloc reloc = section_reloc(task, section, i);
        const Section *target = referent_of(section->file, reloc.symbol).section;
        if (reloc.row->type != R_AMDGPU_ABS64 || !target || !(target->flags & SHF_EXECINSTR))
            continue;
        diag_warn(
            task, MSG_UNRECORDED_POINTER,
            "%s: an indirect call may reach '%s', but no kernel's registers or stack allow for it",
            section_place(task, section, reloc.offset),
            link_symbol_label(task, link, section->file, reloc.symbol));
        diag_note(task, "compile %s with -mllvm -amdgpu-enable-object-linking",
                  file_label(task, section->file));
        return true;
    }
    return false;
}

// Only a record says that a function's address is taken, and of which type it is.
static void check_unrecorded_pointers(Task *task, const Link *link) {
    bool *is_done = NEW_ARRAY(task, bool, link->objects.count);
    VEC_EACH (info, link->gpu->infos)
        is_done[info->records->file->ordinal] = true;
    VEC_EACH (range, link->section_ranges)
        RANGE_EACH_SECTION(section, range)
    if (!is_done[range->file->ordinal])
        is_done[range->file->ordinal] = warn_of_pointer(task, link, section);
}

void read_resource_records(Task *task, Link *link) {
    Gpu *gpu = link->gpu;
    if (!gpu->infos.count && !link_needs_all_functions(link))
        return;
    CallGraph *graph = gpu->graph = NEW(task, CallGraph);
    VEC_EACH (info, gpu->infos)
        read_records(task, link, *info);
    if (graph->has_indirect_calls)
        check_unrecorded_pointers(task, link);
    VEC_EACH (kernel, gpu->kernels)
        if (kernel_is_live(kernel))
            kernel->function =
                call_graph_node_at(task, graph, (CodePlace){kernel->code, kernel->code_offset});
}

void condense_call_graph(Task *task, Link *link) {
    CallGraph *graph = link->gpu->graph;
    if (!graph)
        return;
    VEC_EACH (function, graph->functions)
        (*function)->needs[NEED_UNKNOWN] =
            !(*function)->has_record && (*function)->kind != NODE_TYPE;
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
