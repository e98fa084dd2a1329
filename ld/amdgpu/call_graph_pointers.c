// Adds to the call graph where calls through pointers can lead: to the functions whose address is
// taken, by a record, by a relocation in data, or by decoded code. To find the last kind, all code
// without records has to be decoded, so this is done only in a link that has such a call.
#include "amdgpu/call_graph_decode.h"
#include "amdgpu/code_object.h"
#include "decode/function.h"

typedef VEC(Function *) FunctionVec;

typedef struct {
    const Link *link;
    CallGraph *graph;
    CodePlaceVec taken; // With repeats.
} Search;

static void request(Task *task, const Search *search, Function *function) {
    if (search->graph->decoder)
        decoder_request(task, search->graph->decoder, function, LINK_REGISTER);
}

// Any function may take an address, whether or not a guessed kernel reaches it. A kernel that was
// not guessed keeps its figures all the same, since it calls nothing unseen.
static void request_all(Task *task, Search *search) {
    VEC_EACH (it, search->link->objects) {
        const InputFile *file = *it;
        const CodeIndex *index = &search->graph->indexes[file->ordinal];
        for (uint32_t i = 0; file->kind == FILE_OBJECT && i < file->section_count; i++) {
            const Section *section = &file->sections[i];
            for (uint32_t j = index->first_start[i];
                 j < index->first_start[i + 1] && section_is_code(section); j++) {
                CodePlace place = {section, index->starts[j].offset};
                request(task, search, call_graph_node_at(task, search->graph, place));
            }
        }
    }
}

// A PC-relative entry of a table may count from the table's start, and the high half of an address
// has its own addend. So an address inside a function with a size stands for that function.
static Function *taken_function(Task *task, Search *search, CodePlace place) {
    if (!section_is_code(place.section) || place.offset >= place.section->size)
        return NULL;
    uint64_t end;
    const FunctionStart *start =
        code_index_find(call_graph_index(search->graph, place.section), place, &end);
    if (start && start->size)
        place.offset = start->offset;
    Function *function = call_graph_node_at(task, search->graph, place);
    return function && !function->is_kernel ? function : NULL;
}

static bool is_constructor_array(const Section *section) {
    return section->type == SHT_INIT_ARRAY || section->type == SHT_FINI_ARRAY ||
           section->type == SHT_PREINIT_ARRAY || section_name_has_stem(section->name, ".ctors") ||
           section_name_has_stem(section->name, ".dtors");
}

static void read_pointers(Task *task, Search *search, const Section *section,
                          FunctionVec *constructors) {
    for (size_t i = 0; i < section->reloc_count; i++) {
        Reloc reloc = section_reloc(task, section, i);
        Referent target = referent_of(section->file, reloc.symbol);
        if (!section_is_code(target.section) || reloc.row->form == AMDGPU_RELOC_NONE)
            continue;
        bool has_addend = target.is_section || reloc.row->form == AMDGPU_RELOC_ABS;
        CodePlace place = {target.section,
                           target.value + (has_addend ? (uint64_t)reloc.addend : 0)};
        if (!is_constructor_array(section))
            VEC_PUSH(task, search->taken, place);
        else if (taken_function(task, search, place))
            VEC_PUSH(task, *constructors, taken_function(task, search, place));
    }
}

static FunctionVec read_all_pointers(Task *task, Search *search) {
    FunctionVec constructors = {0};
    const CodeObject *finished = search->link->gpu->finished;
    if (finished) {
        VEC_EACH (pointer, finished->pointers) {
            const Section *home = code_object_place(finished, pointer->at).section;
            if (home && !text_equal(home->name, ".got"))
                VEC_PUSH(task, search->taken, code_object_place(finished, pointer->to));
        }
    }
    VEC_EACH (range, search->link->section_ranges)
        RANGE_EACH_SECTION (section, range)
            if ((section->flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC &&
                section->kind == SECTION_PLAIN && section_has_address(section))
                read_pointers(task, search, section, &constructors);
    return constructors;
}

// Returns a node that leads to each of `functions`, or null if there are none.
static Function *group_of(Task *task, CallGraph *graph, const char *name,
                          const FunctionVec *functions) {
    Function *group =
        functions->count ? call_graph_add_node(task, graph, NODE_POINTER, name) : NULL;
    VEC_EACH (function, *functions)
        call_graph_add_call(task, graph, group, *function, (CallSite){0});
    return group;
}

// A call with a recorded type reaches the functions of that type, and those whose type no record
// gives. If there is none of its type, the types must be wrong, and it reaches every function whose
// address is taken, as a call without a record does. The kernels that run constructors call them
// all as "v", whatever they return.
static void connect_pointers(Task *task, CallGraph *graph, const FunctionVec *untyped_functions,
                             const FunctionVec *constructor_functions) {
    size_t count = graph->functions.count;
    Function *untyped = group_of(task, graph, "(pointer without a type)", untyped_functions);
    Function *constructors = group_of(task, graph, "(constructors)", constructor_functions);
    for (size_t i = 0; i < count; i++) {
        Function *type = graph->functions.items[i];
        if (type->kind != NODE_TYPE || !type->is_called)
            continue;
        bool has_constructors = constructors && text_equal(type->name, "v");
        bool has_match = type->is_typed || has_constructors;
        call_graph_add_call(task, graph, type,
                            has_match ? untyped : call_graph_any_pointer(task, graph),
                            (CallSite){0});
        call_graph_add_call(task, graph, type, has_constructors ? constructors : NULL,
                            (CallSite){0});
    }
    Function *any = graph->any_pointer;
    if (!any)
        return;
    call_graph_add_call(task, graph, any, untyped, (CallSite){0});
    call_graph_add_call(task, graph, any, constructors, (CallSite){0});
    for (size_t i = 0; i < count; i++)
        if (graph->functions.items[i]->is_typed && graph->functions.items[i]->kind != NODE_TYPE)
            call_graph_add_call(task, graph, any, graph->functions.items[i], (CallSite){0});
}

static bool has_indirect_calls(const Gpu *gpu) {
    for (size_t i = 0; gpu->infos.count && i < gpu->graph->functions.count; i++)
        if (gpu->graph->functions.items[i]->is_called)
            return true;
    return gpu->graph->any_pointer;
}

void follow_pointers(Task *task, Link *link) {
    CallGraph *graph = link->gpu->graph;
    if (!graph || !has_indirect_calls(link->gpu))
        return;
    Search search = {link, graph};
    FunctionVec constructors = read_all_pointers(task, &search), untyped = {0};
    VEC_EACH (constructor, constructors)
        request(task, &search, *constructor);
    if (graph->decoder) {
        request_all(task, &search);
        decoder_run(task, graph->decoder, &search.taken);
    }
    for (size_t i = 0; i < search.taken.count; i++) {
        Function *function = taken_function(task, &search, search.taken.items[i]);
        if (function && !function->is_typed && !function->is_taken) {
            function->is_taken = true;
            VEC_PUSH(task, untyped, function);
            request(task, &search, function);
        }
        // A label that only a pointer leads to is not decoded yet, and may take further addresses.
        if (i + 1 == search.taken.count && graph->decoder)
            decoder_run(task, graph->decoder, &search.taken);
    }
    connect_pointers(task, graph, &untyped, &constructors);
}
