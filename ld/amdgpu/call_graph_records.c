// Puts the compiler's resource records (.amdgpu.info) into the call graph.
#include "amdgpu/call_graph.h"
#include "amdgpu/info.h"

// A function that some unit only declares, and gives a type without arguments.
typedef struct {
    const InputFile *file;
    const Function *function, *type;
} Declaration;

typedef VEC(Declaration) DeclarationVec;

// A scope describes the object's own code, even if the name went to another definition. Then
// nothing calls that code, unless through an alias.
static Function *own_body(Task *task, CallGraph *graph, const InputFile *file, Reloc reference) {
    uint64_t offset = file->elf_symbols[reference.symbol].st_value + (uint64_t)reference.addend;
    return call_graph_node_at(task, graph,
                              (CodePlace){file_symbol_section(file, reference.symbol), offset});
}

static Function *callee_of(Task *task, const Link *link, const InputFile *file, Reloc reference) {
    return call_graph_callee(task, link, file, reference.symbol, (uint64_t)reference.addend);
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
    CallSite site = {WHOLE_FRAME}; // A record does not tell a tail call from another.
    body->source = SOURCE_RECORD;
    if (record->kind == INFO_FLAGS) {
        body->flags |= record->number & (USES_VCC | USES_FLAT_SCRATCH | USES_DYNAMIC_STACK);
    } else if (record->kind == INFO_CALL) {
        call_graph_add_call(task, graph, body, callee_of(task, link, file, record->reference),
                            site);
    } else if (record->kind == INFO_INDIRECT_CALL) {
        Function *type = call_graph_type(task, graph, record->type);
        type->is_called = true;
        call_graph_add_call(task, graph, body, type, site);
    } else if (record->kind == INFO_USE) {
        add_lds_use(task, link, body, record->reference.symbol);
    } else {
        uint32_t *need = &body->needs[needs[record->kind]];
        *need = (uint32_t)max_u64(*need, record->number);
    }
}

static void add_typed_function(Task *task, const Link *link, const InputFile *file, Reloc scope,
                               Str type_id, DeclarationVec *declarations) {
    CallGraph *graph = link->gpu->graph;
    Function *type = call_graph_type(task, graph, type_id);
    Function *function = callee_of(task, link, file, scope);
    if (!function)
        return;
    function->is_typed = type->is_typed = true;
    call_graph_add_call(task, graph, type, function, (CallSite){0});
    if (type_id.size == 1 && file->elf_symbols[scope.symbol].st_shndx == SHN_UNDEF &&
        !text_after(file_symbol_name(file, scope.symbol), "_Z"))
        VEC_PUSH(task, *declarations, (Declaration){file, function, type});
}

static void read_records(Task *task, const Link *link, InfoSections sections,
                         DeclarationVec *declarations) {
    const InputFile *file = sections.records->file;
    InfoReader reader = info_start(task, sections);
    Reloc scope = {0};
    Function *body = NULL;
    for (InfoRecord record; info_next(task, &reader, &record);) {
        if (record.kind == INFO_FUNCTION) {
            scope = record.reference;
            body = own_body(task, link->gpu->graph, file, scope);
        } else if (record.kind == INFO_TYPE) {
            add_typed_function(task, link, file, scope, record.type, declarations);
        } else if (body && record.kind > INFO_FUNCTION && record.kind < INFO_TYPE) {
            apply_record(task, link, body, &record);
        }
    }
}

// In C, `int f();` says nothing of the arguments, but is recorded as if there were none. A type id
// starts with the result. So the declaration is suspect if no call has its type, and some call has
// its result. A call that matches no function at all needs no warning, since it reaches them all.
static void check_prototypes(Task *task, const Link *link, const DeclarationVec *declarations) {
    if (!declarations->count)
        return;
    bool is_result_of_call[UINT8_MAX + 1] = {0};
    VEC_EACH (it, link->gpu->graph->functions)
        if ((*it)->kind == NODE_TYPE && (*it)->is_called && (*it)->is_typed)
            is_result_of_call[(uint8_t)(*it)->name[0]] = true;
    VEC_EACH (it, *declarations) {
        if (it->type->is_called || !is_result_of_call[(uint8_t)it->type->name[0]])
            continue;
        diag_warn(task, MSG_UNPROVED_BUDGET,
                  "%s: the address of '%s' is taken as a function without arguments, which no "
                  "indirect call matches, so no kernel's budget allows for it",
                  file_label(task, it->file), call_graph_label(task, link, it->function));
        diag_note(task, "if it does have arguments, declare it with a prototype");
    }
}

void read_resource_records(Task *task, Link *link) {
    DeclarationVec declarations = {0};
    VEC_EACH (info, link->gpu->infos)
        read_records(task, link, *info, &declarations);
    check_prototypes(task, link, &declarations);
}
