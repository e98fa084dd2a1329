// Binds LLVM's C API, and wraps the calls that take several steps.
#include "lto/worker/llvm.h"

enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_REMARK };
enum { RELOCATION_STATIC = 1, RELOCATION_PIC, CODE_MODEL_DEFAULT = 0 };

Llvm llvm;

void llvm_bind(Task *task) {
#define BIND(Result, name, parameters) llvm.name = worker_function(task, "LLVM" #name);
    LLVM_FUNCTIONS(BIND)
#undef BIND
}

void llvm_fail(const char *text) {
    worker_say(AMDGPU_LD_ERROR, text);
    worker_give_up();
}

// A handler gets every remark, whether or not an option asked for it, so remarks are left out.
static void say(void *diagnostic, void *user) {
    (void)user;
    int severity = llvm.GetDiagInfoSeverity(diagnostic);
    if (severity == SEVERITY_REMARK)
        return;
    char *text = llvm.GetDiagInfoDescription(diagnostic);
    if (severity == SEVERITY_ERROR)
        llvm_fail(text);
    worker_say(severity == SEVERITY_WARNING ? AMDGPU_LD_WARNING : AMDGPU_LD_TEXT, text);
    llvm.DisposeMessage(text);
}

LlvmContext *llvm_new_context(void) {
    LlvmContext *context = llvm.ContextCreate();
    llvm.ContextSetDiagnosticHandler(context, say, NULL);
    return context;
}

LlvmModule *llvm_parse(LlvmContext *context, const Module *module, bool is_lazy) {
    LlvmBuffer *buffer = llvm.CreateMemoryBufferWithMemoryRange(
        module->bytes.data, module->bytes.size, module->name, false);
    LlvmModule *parsed = NULL;
    if ((is_lazy ? llvm.GetBitcodeModuleInContext2 : llvm.ParseBitcodeInContext2)(context, buffer,
                                                                                  &parsed))
        llvm_fail("LLVM cannot read it");
    return parsed;
}

LlvmModule *llvm_empty_module_like(LlvmContext *context, LlvmModule *model) {
    LlvmModule *module = llvm.ModuleCreateWithNameInContext("ld-temp.o", context);
    llvm.SetTarget(module, llvm.GetTarget(model));
    llvm.SetDataLayout(module, llvm.GetDataLayoutStr(model));
    return module;
}

// Like ld.lld, it generates code at level 2 at least unless --lto-CGO says otherwise.
LlvmMachine *llvm_new_machine(Task *task, LlvmModule *module) {
    Settings *settings = &worker.settings;
    const char *triple = llvm.GetTarget(module);
    void *target = NULL;
    char *error = NULL;
    if (llvm.GetTargetFromTriple(triple, &target, &error))
        llvm_fail(error);
    int level = settings->codegen_level     ? settings->codegen_level[0] - '0'
                : settings->level[0] == '3' ? 3
                                            : 2;
    return llvm.CreateTargetMachine(
        target, triple, settings->processor, buffer_text(task, &settings->features), level,
        worker.output_kind == OUTPUT_EXECUTABLE ? RELOCATION_STATIC : RELOCATION_PIC,
        CODE_MODEL_DEFAULT);
}

Str llvm_bytes(LlvmBuffer *buffer) {
    return (Str){llvm.GetBufferStart(buffer), llvm.GetBufferSize(buffer)};
}

Str llvm_emit(LlvmMachine *machine, LlvmModule *module, int kind) {
    char *error = NULL;
    LlvmBuffer *buffer = NULL;
    if (llvm.TargetMachineEmitToMemoryBuffer(machine, module, kind, &error, &buffer))
        llvm_fail(error);
    return llvm_bytes(buffer);
}

ValueVec llvm_globals(Task *task, LlvmModule *module) {
    ValueVec globals = {0};
    for (LlvmValue *at = llvm.GetFirstFunction(module); at; at = llvm.GetNextFunction(at))
        VEC_PUSH(task, globals, at);
    for (LlvmValue *at = llvm.GetFirstGlobal(module); at; at = llvm.GetNextGlobal(at))
        VEC_PUSH(task, globals, at);
    for (LlvmValue *at = llvm.GetFirstGlobalAlias(module); at; at = llvm.GetNextGlobalAlias(at))
        VEC_PUSH(task, globals, at);
    return globals;
}

// A first byte of 1 tells LLVM to add no prefix, and is no part of the name.
const char *llvm_name(LlvmValue *global) {
    size_t size = 0;
    const char *name = llvm.GetValueName2(global, &size);
    return !size ? "" : name[0] == '\1' ? name + 1 : name;
}

LlvmComdat *llvm_comdat(LlvmValue *global) {
    return llvm.IsAGlobalAlias(global) ? NULL : llvm.GetComdat(global);
}

LlvmValue *llvm_without_casts(LlvmValue *value) {
    while (llvm.IsAConstantExpr(value))
        value = llvm.GetOperand(value, 0);
    return value;
}
