// Adds to the call graph what relocations tell: which LDS variables each function uses, and, for
// code that has no record and was not decoded, which functions it refers to. That says nothing of
// registers or stack, but serves the LDS layout and the reports.
#include "amdgpu/call_graph.h"

typedef struct {
    const Link *link;
    CallGraph *graph;
    Function **tables; // By section ordinal.
} Inference;

// Null if no function holds the place.
static Function *function_around(Task *task, CallGraph *graph, CodePlace place) {
    uint64_t end;
    const FunctionStart *start =
        code_index_find(call_graph_index(graph, place.section), place, &end);
    return start ? call_graph_node_at(task, graph, (CodePlace){place.section, start->offset})
                 : NULL;
}

// Null unless the reference leads to code, or to a table of it.
static Function *node_referred_to(Task *task, const Inference *inference, const InputFile *file,
                                  Reloc reloc) {
    CallGraph *graph = inference->graph;
    Referent target = referent_of(file, reloc.symbol);
    if (!section_is_input(target.section))
        return target.global && target.global->type == STT_FUNC
                   ? call_graph_callee(task, inference->link, file, reloc.symbol, 0)
                   : NULL;
    if (!section_is_code(target.section))
        return inference->tables[target.section->ordinal];
    if (!target.is_section)
        return function_around(task, graph, (CodePlace){target.section, target.value});
    // The addend also holds the way from s_getpc to the literal: 4 at least, more for a high half.
    uint64_t bias =
        reloc.row->form == AMDGPU_RELOC_PCREL && reloc.row->type != R_AMDGPU_REL16 ? 4 : 0;
    CodePlace place = {target.section, target.value + (uint64_t)reloc.addend - bias};
    return reloc.row->shift == 32 ? NULL : function_around(task, graph, place);
}

static void add_reference(Task *task, CallGraph *graph, Function *from, const Function *to) {
    if (to != from)
        call_graph_add_call(task, graph, from, to, (CallSite){WHOLE_FRAME});
}

static void read_data(Task *task, const Inference *inference, const Section *section) {
    CallGraph *graph = inference->graph;
    for (size_t i = 0; i < section->reloc_count; i++) {
        Reloc reloc = section_reloc(task, section, i);
        Referent target = referent_of(section->file, reloc.symbol);
        if (target.kind == SYMBOL_LDS)
            VEC_PUSH(task, graph->lds_uses, (LdsUse){NULL, target.global});
        if (reloc.row->type != R_AMDGPU_ABS64 ||
            (target.section && !section_is_code(target.section)))
            continue;
        const Function *function = node_referred_to(task, inference, section->file, reloc);
        Function **table = &inference->tables[section->ordinal];
        if (function && !*table) {
            *table = call_graph_add_node(task, graph, NODE_TABLE, "");
            (*table)->place.section = section;
            (*table)->file = section->file;
        }
        if (function)
            add_reference(task, graph, *table, function);
    }
}

static void read_code(Task *task, const Inference *inference, const Section *section) {
    CallGraph *graph = inference->graph;
    for (size_t i = 0; i < section->reloc_count; i++) {
        Reloc reloc = section_reloc(task, section, i);
        Referent target = referent_of(section->file, reloc.symbol);
        Function *function = function_around(task, graph, (CodePlace){section, reloc.offset});
        if (target.kind == SYMBOL_LDS)
            VEC_PUSH(task, graph->lds_uses, (LdsUse){function, target.global});
        else if (function && (function->source == SOURCE_RELOCATIONS || function->is_gcc_kernel))
            add_reference(task, graph, function,
                          node_referred_to(task, inference, section->file, reloc));
    }
}

// Hand-written code may call a mere label, whose code belongs to the function around it as well.
static void read_lds_of_label(Task *task, CallGraph *graph, const Function *label) {
    const Section *section = label->place.section;
    RelocRange range =
        reloc_range(task, graph->reloc_orders, section, label->place.offset, label->end);
    for (size_t i = 0; range.first + i < range.end; i++) {
        Reloc reloc = section_reloc(task, section, reloc_range_at(&range, i));
        Referent target = referent_of(section->file, reloc.symbol);
        if (target.kind == SYMBOL_LDS)
            VEC_PUSH(task, graph->lds_uses, (LdsUse){label, target.global});
    }
}

// A report of a link without kernels draws every function.
static void add_functions(Task *task, CallGraph *graph, const Section *section) {
    const CodeIndex *index = call_graph_index(graph, section);
    const uint32_t *first = &index->first_start[section_position(section)];
    for (uint32_t i = first[0]; i < first[1]; i++)
        call_graph_node_at(task, graph, (CodePlace){section, index->starts[i].offset});
}

void infer_calls(Task *task, Link *link) {
    CallGraph *graph = link->gpu->graph;
    if (!graph || !graph->has_all_functions)
        return;
    Inference inference = {link, graph, NEW_ARRAY(task, Function *, link->section_count)};
    VEC_EACH (it, graph->functions) // A label has no name yet.
        if (link->gpu->has_lds && (*it)->source == SOURCE_CODE && !(*it)->name &&
            section_is_code((*it)->place.section))
            read_lds_of_label(task, graph, *it);
    // Data first, so that code finds the tables.
    VEC_EACH (range, link->section_ranges) {
        RANGE_EACH_SECTION (section, range) {
            if (section_is_code(section))
                add_functions(task, graph, section);
            else if (section->flags & SHF_ALLOC && section->kind == SECTION_PLAIN &&
                     section_has_address(section))
                read_data(task, &inference, section);
        }
    }
    VEC_EACH (range, link->section_ranges)
        RANGE_EACH_SECTION (section, range)
            if (section_is_code(section) && section_has_address(section))
                read_code(task, &inference, section);
}
