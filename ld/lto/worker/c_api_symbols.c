// Lists a module's symbols through LLVM's C API, and applies the link's resolutions to them.
//
// The C API knows nothing of linkers: it merges modules by rules of its own. But it can change a
// global's linkage, and that is enough. Before the merge, each definition that has lost becomes a
// declaration, so that the merge has no choice left. Afterwards, each winner that nothing outside
// the bitcode names becomes internal.
#include "lto/worker/c_api.h"

#include <dlfcn.h>

// Module.state: sets of names, which count only if the link loads the module.
typedef struct {
    TextVec pinned;      // The module says that it must stay, or its assembly uses it.
    TextVec need_export; // Not an inline function or the like, of which every user has a copy.
} Demands;

static bool is_symbol(LlvmValue *global) {
    int linkage = llvm.GetLinkage(global);
    return linkage != LINKAGE_INTERNAL && linkage != LINKAGE_PRIVATE &&
           !text_after(llvm_name(global), "llvm.");
}

static BitcodeKind kind_of(LlvmValue *global) {
    switch (llvm.GetLinkage(global)) {
    case LINKAGE_EXTERNAL:
        return llvm.IsDeclaration(global) ? BITCODE_UNDEFINED : BITCODE_DEFINED;
    case LINKAGE_AVAILABLE_EXTERNALLY:
        return BITCODE_UNDEFINED;
    case LINKAGE_EXTERNAL_WEAK:
        return BITCODE_WEAK_UNDEFINED;
    case LINKAGE_COMMON:
        return BITCODE_COMMON;
    default:
        return BITCODE_WEAK;
    }
}

// Every user has its own copy, and none can tell the copies apart by their addresses.
static bool can_go_unexported(LlvmValue *global) {
    int address = llvm.GetUnnamedAddress(global);
    bool is_mutable = llvm.IsAGlobalVariable(global) && !llvm.IsGlobalConstant(global);
    return llvm.GetLinkage(global) == LINKAGE_ONCE_ODR &&
           (address == UNNAMED_ADDRESS_GLOBAL || (address == UNNAMED_ADDRESS_LOCAL && !is_mutable));
}

// An alias belongs to the COMDAT of what it stands for. A ring of aliases is left to the verifier.
static LlvmComdat *comdat_through_aliases(LlvmValue *global) {
    enum { LONGEST_CHAIN = 64 };
    for (int i = 0; i < LONGEST_CHAIN && llvm.IsAGlobalAlias(global); i++)
        global = llvm_without_casts(llvm.AliasGetAliasee(global));
    return llvm.IsAFunction(global) || llvm.IsAGlobalVariable(global) ? llvm.GetComdat(global)
                                                                      : NULL;
}

// A StrMap can be keyed by the bytes of a pointer.
static Str pointer_key(const void *address_of_pointer) {
    return (Str){address_of_pointer, sizeof(void *)};
}

static void **pointer_slot(Task *task, StrMap *map, const void *pointer) {
    const void **key = NEW(task, const void *);
    *key = pointer;
    return strmap_slot(task, map, pointer_key(key));
}

// The C API cannot tell a COMDAT's name, but can look one up, and nearly all are named after a
// member. The members of any other are resolved one by one, as plain weak symbols.
static StrMap name_comdats(Task *task, LlvmModule *parsed, ValueVec globals) {
    StrMap names = {0};
    VEC_EACH (global, globals) {
        LlvmComdat *comdat = comdat_through_aliases(*global);
        if (comdat && llvm.GetComdatSelectionKind(comdat) != COMDAT_NO_DEDUPLICATE &&
            llvm.GetOrInsertComdat(parsed, llvm_name(*global)) == comdat) {
            char *name = arena_copy(task, str_of(llvm_name(*global)));
            *pointer_slot(task, &names, comdat) = name;
        }
    }
    return names;
}

static void pin_list(Task *task, Demands *demands, LlvmValue *list) {
    LlvmValue *array = list ? llvm.GetInitializer(list) : NULL;
    for (int i = 0; array && i < llvm.GetNumOperands(array); i++) {
        LlvmValue *global = llvm_without_casts(llvm.GetOperand(array, (unsigned)i));
        VEC_PUSH(task, demands->pinned, arena_copy(task, str_of(llvm_name(global))));
    }
}

// `in_ir` holds all the module's globals: for a symbol, 1 more than its index.
static void add_assembly_symbol(Task *task, Module *module, const StrMap *in_ir, const char *name,
                                const ElfSymbol *raw) {
    Demands *demands = module->state;
    VEC_PUSH(task, demands->pinned, name);
    bool is_weak = ELF64_ST_BIND(raw->st_info) == STB_WEAK;
    BitcodeSymbol symbol = {name, .visibility = ELF64_ST_VISIBILITY(raw->st_other)};
    symbol.kind = raw->st_shndx == SHN_UNDEF
                      ? (is_weak ? BITCODE_WEAK_UNDEFINED : BITCODE_UNDEFINED)
                  : raw->st_shndx == SHN_COMMON ? BITCODE_COMMON
                  : is_weak                     ? BITCODE_WEAK
                                                : BITCODE_DEFINED;
    const size_t *place = strmap_get(in_ir, str_of(name));
    if (!place)
        VEC_PUSH(task, module->symbols, symbol);
    else if (*place && !is_reference(&symbol))
        module->symbols.items[*place - 1].kind = symbol.kind;
}

static void ignore(void *diagnostic, void *user) {
    (void)diagnostic, (void)user;
}

// The C API does not list the symbols of assembly at file scope, so that is assembled by itself.
// Alone it may have errors, which the real compilation reports if they remain.
static void read_assembly(Task *task, Module *module, LlvmContext *context, LlvmModule *parsed,
                          const StrMap *in_ir) {
    size_t size = 0;
    const char *text = llvm.GetModuleInlineAsm(parsed, &size);
    if (!size || !text_after(llvm.GetTarget(parsed), "amdg")) // The link refuses host code.
        return;
    LlvmModule *alone = llvm_empty_module_like(context, parsed);
    llvm.AppendModuleInlineAsm(alone, text, size);
    llvm.ContextSetDiagnosticHandler(context, ignore, NULL);
    const char *object = llvm_emit(llvm_new_machine(task, alone), alone, EMIT_OBJECT).data;
    Elf64_Ehdr header;
    memcpy(&header, object, sizeof header);
    const ElfSection *sections = (const ElfSection *)(object + header.e_shoff);
    for (const ElfSection *table = sections; table < sections + header.e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB)
            continue;
        const ElfSymbol *symbols = (const ElfSymbol *)(object + table->sh_offset);
        const char *names = object + sections[table->sh_link].sh_offset;
        for (size_t i = table->sh_info; i < table->sh_size / sizeof *symbols; i++)
            add_assembly_symbol(task, module, in_ir, names + symbols[i].st_name, &symbols[i]);
    }
}

void c_api_read(Task *task, Module *module) {
    static const uint8_t visibilities[] = {STV_DEFAULT, STV_HIDDEN, STV_PROTECTED};
    Demands *demands = module->state = NEW(task, Demands);
    LlvmContext *context = llvm_new_context();
    LlvmModule *parsed = llvm_parse(context, module, true);
    ValueVec globals = llvm_globals(task, parsed);
    StrMap comdat_names = name_comdats(task, parsed, globals), in_ir = {0};
    size_t *places = NEW_ARRAY(task, size_t, globals.count);
    for (size_t i = 0; i < globals.count; i++) {
        LlvmValue *global = globals.items[i];
        const char *name = arena_copy(task, str_of(llvm_name(global)));
        *strmap_slot(task, &in_ir, str_of(name)) = &places[i];
        if (!is_symbol(global))
            continue;
        LlvmComdat *comdat = comdat_through_aliases(global);
        VEC_PUSH(task, module->symbols,
                 (BitcodeSymbol){name, strmap_get(&comdat_names, pointer_key(&comdat)),
                                 kind_of(global), visibilities[llvm.GetVisibility(global)]});
        places[i] = module->symbols.count;
        if (!can_go_unexported(global))
            VEC_PUSH(task, demands->need_export, name);
    }
    pin_list(task, demands, llvm.GetNamedGlobal(parsed, "llvm.used"));
    pin_list(task, demands, llvm.GetNamedGlobal(parsed, "llvm.compiler.used"));
    read_assembly(task, module, context, parsed, &in_ir);
    llvm.ContextDispose(context);
}

// The body stays behind as an internal global without a name. The merge leaves that out, unless an
// alias that has won stands for it.
static LlvmValue *replace_by_declaration(Task *task, LlvmModule *parsed, LlvmValue *global,
                                         ValueVec aliases) {
    size_t size = 0;
    const char *own = llvm.GetValueName2(global, &size);
    const char *name = arena_copy(task, (Str){own, size});
    llvm.SetValueName2(global, "", 0);
    LlvmType *type = llvm.GlobalGetValueType(global);
    LlvmValue *declaration =
        llvm.GetTypeKind(type) == TYPE_FUNCTION
            ? llvm.AddFunction(parsed, name, type)
            : llvm.AddGlobalInAddressSpace(parsed, type, name,
                                           llvm.GetPointerAddressSpace(llvm.TypeOf(global)));
    if (llvm.IsAFunction(global))
        llvm.SetFunctionCallConv(declaration, llvm.GetFunctionCallConv(global));
    llvm.SetUnnamedAddress(declaration, llvm.GetUnnamedAddress(global));
    llvm.ReplaceAllUsesWith(global, declaration);
    llvm.SetLinkage(global, LINKAGE_INTERNAL);
    VEC_EACH (alias, aliases)
        llvm.AliasSetAliasee(*alias, global);
    return declaration;
}

// The merge drops an inline function that nothing uses yet, so a winner becomes weak. LLVM does
// not inline a plain weak function, since another may take its place.
static void keep_winner(LlvmValue *global, Resolution resolution) {
    int linkage = llvm.GetLinkage(global);
    if (linkage == LINKAGE_ONCE_ANY || (resolution.is_redirected && linkage != LINKAGE_COMMON))
        llvm.SetLinkage(global, LINKAGE_WEAK_ANY);
    else if (linkage == LINKAGE_ONCE_ODR)
        llvm.SetLinkage(global, LINKAGE_WEAK_ODR);
}

// Returns the global that now has the name. An inline function that has lost to an object's copy
// means the same, so it can still be inlined.
static LlvmValue *withdraw_loser(Task *task, LlvmModule *parsed, LlvmValue *global,
                                 Resolution resolution, ValueVec aliases) {
    int linkage = llvm.GetLinkage(global);
    if (linkage == LINKAGE_COMMON && resolution.kind == RESOLVED_IN_BITCODE)
        return global; // The merge takes the largest.
    if ((linkage != LINKAGE_ONCE_ODR && linkage != LINKAGE_WEAK_ODR) || resolution.is_redirected ||
        resolution.kind == RESOLVED_IN_BITCODE || aliases.count || llvm.IsAGlobalAlias(global))
        return replace_by_declaration(task, parsed, global, aliases);
    llvm.SetLinkage(global, LINKAGE_AVAILABLE_EXTERNALLY);
    return global;
}

// Code can address a name directly if nothing can take its place at load time. The C API cannot
// say so, but a hidden visibility implies it, and it stays when the visibility changes back.
static void mark_if_final(LlvmValue *global, Resolution resolution) {
    bool is_executable =
        worker.output_kind == OUTPUT_EXECUTABLE || worker.output_kind == OUTPUT_PIE;
    if (resolution.kind == RESOLVED_NOWHERE || resolution.kind == RESOLVED_IN_SHARED ||
        (!is_executable && resolution.visibility == STV_DEFAULT))
        return;
    int visibility = llvm.GetVisibility(global);
    llvm.SetVisibility(global, VISIBILITY_HIDDEN);
    llvm.SetVisibility(global, visibility);
}

// By a pointer to a global, the ValueVec of the aliases that stand for it.
static StrMap find_aliases(Task *task, LlvmModule *parsed) {
    StrMap aliases = {0};
    for (LlvmValue *at = llvm.GetFirstGlobalAlias(parsed); at; at = llvm.GetNextGlobalAlias(at)) {
        void **slot = pointer_slot(task, &aliases, llvm.AliasGetAliasee(at));
        if (!*slot)
            *slot = NEW(task, ValueVec);
        VEC_PUSH(task, *(ValueVec *)*slot, at);
    }
    return aliases;
}

// The symbols come in the order in which c_api_read met them.
static void apply_resolutions(Task *task, const Module *module, LlvmModule *parsed) {
    ValueVec globals = llvm_globals(task, parsed);
    StrMap aliases = find_aliases(task, parsed), lost_comdats = {0};
    size_t next = 0;
    VEC_EACH (each, globals) {
        LlvmValue *global = *each;
        if (!is_symbol(global))
            continue;
        Resolution resolution = module->resolutions[next++];
        BitcodeKind kind = kind_of(global);
        bool is_defined = kind != BITCODE_UNDEFINED && kind != BITCODE_WEAK_UNDEFINED;
        if (is_defined && resolution_prevails(resolution)) {
            keep_winner(global, resolution);
        } else if (is_defined) {
            const ValueVec *own = strmap_get(&aliases, pointer_key(&global));
            if (llvm_comdat(global))
                *pointer_slot(task, &lost_comdats, llvm_comdat(global)) = global;
            global = withdraw_loser(task, parsed, global, resolution, own ? *own : (ValueVec){0});
        }
        mark_if_final(global, resolution);
    }
    VEC_EACH (global, globals) {
        LlvmComdat *comdat = llvm_comdat(*global);
        if (comdat && strmap_get(&lost_comdats, pointer_key(&comdat)))
            llvm.SetComdat(*global, NULL);
    }
}

static StrMap find_internal_names(Task *task) {
    StrMap names = {0}, pinned = {0}, need_export = {0};
    VEC_EACH (module, worker.loaded) {
        const Demands *demands = (*module)->state;
        VEC_EACH (name, demands->pinned)
            set_add(task, &pinned, *name);
        VEC_EACH (name, demands->need_export)
            set_add(task, &need_export, *name);
    }
    VEC_EACH (module, worker.loaded) {
        for (size_t i = 0; i < (*module)->symbols.count; i++) {
            const char *name = (*module)->symbols.items[i].name;
            Resolution resolution = (*module)->resolutions[i];
            if (resolution.kind == PREVAILS_IN_BITCODE && !set_has(&pinned, name) &&
                !(resolution.is_exported && set_has(&need_export, name)))
                set_add(task, &names, name);
        }
    }
    return names;
}

// Thin and full bitcode disagree on this flag, which stops a merge. It says how the module was
// prepared for ThinLTO, so it means nothing here. Before LLVM 17 there is no way to change it.
static void clear_split_flag(Task *task, LlvmModule *parsed) {
    void (*replace)(LlvmValue *, unsigned, void *) =
        dlsym(worker.library, "LLVMReplaceMDNodeOperandWith");
    unsigned count = replace ? llvm.GetNamedMetadataNumOperands(parsed, "llvm.module.flags") : 0;
    LlvmValue **flags = RAW_ARRAY(task, LlvmValue *, count);
    if (count)
        llvm.GetNamedMetadataOperands(parsed, "llvm.module.flags", flags);
    for (unsigned i = 0; i < count; i++) { // Each is a triple: how to merge, a key and a value.
        unsigned size = 0;
        const char *key = llvm.GetNumOperands(flags[i]) == 3
                              ? llvm.GetMDString(llvm.GetOperand(flags[i], 1), &size)
                              : NULL;
        if (str_equal((Str){key, size}, STR("EnableSplitLTOUnit")))
            replace(
                flags[i], 2,
                llvm.ValueAsMetadata(llvm.ConstNull(llvm.TypeOf(llvm.GetOperand(flags[i], 2)))));
    }
}

LlvmModule *c_api_merge(Task *task, LlvmContext *context) {
    LlvmModule *merged = NULL;
    VEC_EACH (module, worker.loaded) {
        worker_set_subject(*module);
        LlvmModule *parsed = llvm_parse(context, *module, false);
        merged = merged ? merged : llvm_empty_module_like(context, parsed);
        apply_resolutions(task, *module, parsed);
        clear_split_flag(task, parsed);
        if (llvm.LinkModules2(merged, parsed))
            llvm_fail("LLVM cannot merge it with the others");
    }
    worker_set_subject(NULL);
    return merged;
}

void c_api_internalize(Task *task, LlvmModule *merged) {
    StrMap may_be_internal = find_internal_names(task);
    ValueVec globals = llvm_globals(task, merged);
    VEC_EACH (global, globals) {
        const char *section = llvm.GetSection(*global);
        if (is_symbol(*global) && !llvm.IsDeclaration(*global) &&
            set_has(&may_be_internal, llvm_name(*global)) &&
            !(section && set_has(&worker.walked_sections, section)))
            llvm.SetLinkage(*global, LINKAGE_INTERNAL);
    }
}
