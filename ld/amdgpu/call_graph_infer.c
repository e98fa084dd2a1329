// What symbols and relocations tell of code that has no records: where functions are, which others
// they refer to, and which LDS variables they use. It says nothing of registers or stack.
#include "amdgpu/call_graph.h"

typedef struct {
    CallGraph *graph;
    Function **sorted; // The code nodes, by place.
    size_t count;
} Index;

// Where the file's own symbol is, if it is one that would name a function.
static CodePlace place_of_symbol(const InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    unsigned type = ELF64_ST_TYPE(raw->st_info);
    bool can_name = type == STT_FUNC || type == STT_NOTYPE;
    return (CodePlace){can_name ? file_symbol_section(file, index) : NULL, raw->st_value};
}

// Of several names the best is a typed one, then a global that won, then the first.
static unsigned name_rank(const InputFile *file, uint32_t index) {
    bool is_function = ELF64_ST_TYPE(file->elf_symbols[index].st_info) == STT_FUNC;
    return 1U + 2U * is_function + (index >= file->first_global && file_own_global(file, index));
}

static void name_functions(const Link *link, CallGraph *graph) {
    VEC_EACH (it, link->objects) {
        const InputFile *file = *it;
        for (uint32_t i = 1; file->kind == FILE_OBJECT && i < file->symbol_count; i++) {
            CodePlace place = place_of_symbol(file, i);
            Function *function = place.section ? call_graph_find(graph, place) : NULL;
            if (!function || function->name_rank >= name_rank(file, i))
                continue;
            function->name_rank = (uint8_t)name_rank(file, i);
            function->name = file_symbol_name(file, i);
            function->size = max_u64(function->size, file->elf_symbols[i].st_size);
        }
    }
}

static bool is_code(const Section *section) {
    return section && section->flags & SHF_EXECINSTR;
}

// Hand-written entry points often have no type, but they are global.
static void add_functions(Task *task, CallGraph *graph, const InputFile *file) {
    for (uint32_t i = 1; i < file->symbol_count; i++) {
        CodePlace place = place_of_symbol(file, i);
        const ElfSymbol *raw = &file->elf_symbols[i];
        if (is_code(place.section) &&
            (ELF64_ST_TYPE(raw->st_info) == STT_FUNC || i >= file->first_global))
            call_graph_node_at(task, graph, place);
    }
}

static int compare_places(CodePlace a, CodePlace b) {
    return a.section != b.section ? compare_u64(a.section->ordinal, b.section->ordinal)
                                  : compare_u64(a.offset, b.offset);
}

static int compare_functions(const void *left, const void *right) {
    return compare_places((*(Function *const *)left)->place, (*(Function *const *)right)->place);
}

static Index make_index(Task *task, CallGraph *graph) {
    Index index = {graph, RAW_ARRAY(task, Function *, graph->functions.count)};
    VEC_EACH (function, graph->functions)
        if (is_code((*function)->place.section))
            index.sorted[index.count++] = *function;
    vec_sort(index.sorted, index.count, sizeof *index.sorted, compare_functions);
    return index;
}

// A function without a size goes on until the next. Null if none holds the place.
static Function *function_around(const Index *index, CodePlace place) {
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_places(index->sorted[middle]->place, place) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    Function *function = low ? index->sorted[low - 1] : NULL;
    if (!function || function->place.section != place.section)
        return NULL;
    return !function->size || place.offset - function->place.offset < function->size ? function
                                                                                     : NULL;
}

static CodePlace table_place(const Section *section) {
    return (CodePlace){section, UINT64_MAX};
}

// Null unless the reference leads to code, or to a table of it.
static Function *node_referred_to(Task *task, const Index *index, Referent target, Reloc reloc) {
    if (!target.section)
        return target.global && target.global->type == STT_FUNC &&
                       target.global->binding != STB_WEAK
                   ? call_graph_external(task, index->graph, target.global->name)
                   : NULL;
    if (!is_code(target.section))
        return call_graph_find(index->graph, table_place(target.section));
    if (!target.is_section)
        return function_around(index, (CodePlace){target.section, target.value});
    // The addend also holds the way from s_getpc to the literal: 4 at least, more for a high half.
    uint64_t bias =
        reloc.row->form == AMDGPU_RELOC_PCREL && reloc.row->type != R_AMDGPU_REL16 ? 4 : 0;
    return reloc.row->shift == 32
               ? NULL
               : function_around(index, (CodePlace){target.section,
                                                    target.value + (uint64_t)reloc.addend - bias});
}

static void add_reference(Task *task, CallGraph *graph, Function *from, const Function *to) {
    if (!to || to == from)
        return;
    VEC_PUSH(task, graph->calls, (Edge){from->id, to->id});
    if (!from->foreign_callee &&
        (!to->place.section || to->place.section->file != from->place.section->file)) {
        from->foreign_callee = to;
        from->needs[NEED_CHECKING] = 1;
    }
}

static void read_data(Task *task, const Index *index, const Section *section) {
    for (size_t i = 0; i < section->reloc_count; i++) {
        Reloc reloc = section_reloc(task, section, i);
        Referent target = referent_of(section->file, reloc.symbol);
        if (target.kind == SYMBOL_LDS)
            VEC_PUSH(task, index->graph->lds_uses, (LdsUse){NULL, target.global});
        if (reloc.row->type != R_AMDGPU_ABS64 || (target.section && !is_code(target.section)))
            continue;
        const Function *function = node_referred_to(task, index, target, reloc);
        if (function) {
            Function *table = call_graph_node_at(task, index->graph, table_place(section));
            table->kind = NODE_TABLE;
            add_reference(task, index->graph, table, function);
        }
    }
}

static void read_code(Task *task, const Index *index, const Section *section) {
    for (size_t i = 0; i < section->reloc_count; i++) {
        Reloc reloc = section_reloc(task, section, i);
        Referent target = referent_of(section->file, reloc.symbol);
        Function *function = function_around(index, (CodePlace){section, reloc.offset});
        if (target.kind == SYMBOL_LDS)
            VEC_PUSH(task, index->graph->lds_uses, (LdsUse){function, target.global});
        else if (function && !function->has_record)
            add_reference(task, index->graph, function,
                          node_referred_to(task, index, target, reloc));
    }
}

void find_functions(Task *task, Link *link) {
    VEC_EACH (file, link->objects)
        if (link_needs_all_functions(link) && (*file)->kind == FILE_OBJECT)
            add_functions(task, link->gpu->graph, *file);
    if (link->gpu->graph)
        name_functions(link, link->gpu->graph);
}

void infer_calls(Task *task, Link *link) {
    if (!link_needs_all_functions(link))
        return;
    CallGraph *graph = link->gpu->graph;
    Index index = make_index(task, graph);

    // Data first, so that code finds the tables.
    VEC_EACH (range, link->section_ranges)
        RANGE_EACH_SECTION(section, range)
    if (section->flags & SHF_ALLOC && !is_code(section) && section->kind == SECTION_PLAIN &&
        section_has_address(section))
        read_data(task, &index, section);
    VEC_EACH (range, link->section_ranges)
        RANGE_EACH_SECTION(section, range)
    if (is_code(section) && section_has_address(section))
        read_code(task, &index, section);
}
