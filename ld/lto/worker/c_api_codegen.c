// Generates code as ld.lld's LTO does.
//
// ld.lld sets three options of the code generator that the C API cannot reach. The module is
// changed here so that it comes out the same without them.
#include "lto/worker/c_api.h"

enum { ADDRESS_SPACE_GDS = 2, ADDRESS_SPACE_LDS = 3 };
enum { DEFAULT_PRIORITY = 65535 };

// --gc-sections needs a section for each definition. A member of a COMDAT always gets one, and a
// COMDAT that is never deduplicated has no other effect.
static void give_own_section(LlvmModule *module, LlvmValue *global) {
    if (llvm.IsAGlobalAlias(global) || llvm.IsDeclaration(global) || llvm.GetComdat(global))
        return;
    const char *name = llvm_name(global), *section = llvm.GetSection(global);
    int linkage = llvm.GetLinkage(global);
    unsigned space = llvm.GetPointerAddressSpace(llvm.TypeOf(global));
    if (text_after(name, "llvm.") || (section && *section) || linkage == LINKAGE_COMMON ||
        linkage == LINKAGE_AVAILABLE_EXTERNALLY || space == ADDRESS_SPACE_LDS ||
        space == ADDRESS_SPACE_GDS)
        return;
    LlvmComdat *comdat = llvm.GetOrInsertComdat(module, name);
    llvm.SetComdatSelectionKind(comdat, COMDAT_NO_DEDUPLICATE);
    llvm.SetComdat(global, comdat);
}

// Null if assembly cannot spell it.
static const char *assembly_name(Task *task, LlvmValue *global) {
    const char *name = llvm_name(global);
    return strpbrk(name, "\"\\\n")
               ? NULL
               : text_printf(task, "\"%s%s\"",
                             llvm.GetLinkage(global) == LINKAGE_PRIVATE ? ".L" : "", name);
}

// --icf=safe needs the list of the symbols whose addresses matter. Without one, they all do.
static void list_significant_addresses(Task *task, LlvmModule *module, ValueVec globals) {
    Buffer text = {0};
    buffer_add_text(task, &text, ".addrsig\n");
    VEC_EACH (global, globals) {
        if (!llvm.GetFirstUse(*global) || llvm.GetUnnamedAddress(*global) != UNNAMED_ADDRESS_NO ||
            text_after(llvm_name(*global), "llvm."))
            continue;
        const char *name = assembly_name(task, *global);
        if (!name)
            return;
        buffer_printf(task, &text, ".addrsig_sym %s\n", name);
    }
    llvm.AppendModuleInlineAsm(module, text.items, text.count);
}

// An entry of llvm.global_ctors is a priority, a function, and a variable or null.
static void add_array_entry(Task *task, LlvmModule *module, const char *array, LlvmValue *entry) {
    LlvmValue *function = llvm_without_casts(llvm.GetOperand(entry, 1));
    LlvmValue *variable = llvm_without_casts(llvm.GetOperand(entry, 2));
    if (llvm.IsNull(function) || (!llvm.IsNull(variable) && llvm.IsDeclaration(variable)))
        return;
    const char *name = assembly_name(task, function);
    if (!name)
        diag_fail(task, MSG_LTO_UNAVAILABLE, "a constructor called %s needs LLVMgold.so",
                  llvm_name(function));
    unsigned long long priority = llvm.ConstIntGetZExtValue(llvm.GetOperand(entry, 0));
    const char *text = text_printf(
        task, ".pushsection .%s%s,\"aw\",@%s\n.p2align 3\n.quad %s\n.popsection\n", array,
        priority == DEFAULT_PRIORITY ? "" : text_printf(task, ".%llu", priority), array, name);
    llvm.AppendModuleInlineAsm(module, text, strlen(text));
}

// LLVM would put constructors in the old .ctors, though the kernel that it makes to run them walks
// .init_array. So they are written there in assembly. The list must stay for that kernel to be
// made, but LLVM writes no entry whose variable is defined elsewhere.
static void write_function_array(Task *task, LlvmContext *context, LlvmModule *module,
                                 const char *list_name, const char *array) {
    LlvmValue *list = llvm.GetNamedGlobal(module, list_name);
    LlvmValue *old = list ? llvm.GetInitializer(list) : NULL;
    unsigned count = old ? (unsigned)llvm.GetNumOperands(old) : 0;
    if (!count)
        return;
    LlvmValue **entries = RAW_ARRAY(task, LlvmValue *, count), *elsewhere = NULL;
    for (unsigned i = 0; i < count; i++) {
        LlvmValue *entry = entries[i] = llvm.GetOperand(old, i);
        if (llvm.GetNumOperands(entry) != 3)
            continue; // It is all zeros.
        add_array_entry(task, module, array, entry);
        unsigned space = llvm.GetPointerAddressSpace(llvm.TypeOf(llvm.GetOperand(entry, 2)));
        if (!elsewhere)
            elsewhere = llvm.AddGlobalInAddressSpace(module, llvm.Int8TypeInContext(context),
                                                     "amdgpu.ld.elsewhere", space);
        LlvmValue *fields[] = {llvm.GetOperand(entry, 0), llvm.GetOperand(entry, 1), elsewhere};
        entries[i] = llvm.ConstNamedStruct(llvm.TypeOf(entry), fields, COUNT(fields));
    }
    llvm.SetInitializer(list, llvm.ConstArray(llvm.TypeOf(entries[0]), entries, count));
}

Str c_api_generate(Task *task, LlvmContext *context, LlvmModule *module, LlvmMachine *machine) {
    ValueVec globals = llvm_globals(task, module);
    VEC_EACH (global, globals) {
        if (!*llvm_name(*global)) // LLVM makes the name unique.
            llvm.SetValueName2(*global, "__unnamed", strlen("__unnamed"));
        give_own_section(module, *global);
    }
    list_significant_addresses(task, module, globals);
    write_function_array(task, context, module, "llvm.global_ctors", "init_array");
    write_function_array(task, context, module, "llvm.global_dtors", "fini_array");
    bool is_assembly = worker.settings.product == PRODUCT_ASSEMBLY;
    llvm.SetTargetMachineAsmVerbosity(machine, is_assembly);
    return llvm_emit(machine, module, is_assembly ? EMIT_ASSEMBLY : EMIT_OBJECT);
}
