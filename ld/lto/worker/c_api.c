// The back end for a toolchain that has only libLLVM, as ROCm's and Rust's do. It merges all the
// bitcode, thin too, into one module, and runs ld.lld's pipeline on that, on one thread.
#include "lto/worker/c_api.h"

#include "base/outfile.h"

enum { VERIFIER_RETURNS_STATUS = 2 };

static void start(Task *task) {
    llvm_bind(task);
    llvm.InitializeAMDGPUTargetInfo();
    llvm.InitializeAMDGPUTarget();
    llvm.InitializeAMDGPUTargetMC();
    llvm.InitializeAMDGPUAsmPrinter();
    llvm.InitializeAMDGPUAsmParser();
    c_api_set_options(task, worker.settings.for_llvm);
    llvm.InstallFatalErrorHandler(llvm_fail);
}

static void save_stage(Task *task, LlvmModule *module, Stage stage) {
    if (worker.settings.saved_stages & 1U << stage)
        outfile_save(task,
                     text_printf(task, "%s.0.%u.%s.bc", worker.output, stage, stage_names[stage]),
                     llvm_bytes(llvm.WriteBitcodeToMemoryBuffer(module)));
}

static void optimise(Task *task, LlvmModule *module, LlvmMachine *machine) {
    const Settings *settings = &worker.settings;
    char *complaint = NULL;
    if (!settings->skips_verifying &&
        llvm.VerifyModule(module, VERIFIER_RETURNS_STATUS, &complaint))
        llvm_fail(complaint);
    void *options = llvm.CreatePassBuilderOptions();
    llvm.PassBuilderOptionsSetDebugLogging(options, settings->traces_passes);
    llvm.PassBuilderOptionsSetLoopVectorization(options, settings->level[0] > '1');
    llvm.PassBuilderOptionsSetSLPVectorization(options, settings->level[0] > '1');
    if (settings->alias_analyses) {
        void (*set_analyses)(void *, const char *) = // From LLVM 20 on.
            worker_function(task, "LLVMPassBuilderOptionsSetAAPipeline");
        set_analyses(options, settings->alias_analyses);
    }
    const char *passes =
        settings->passes ? settings->passes : text_printf(task, "lto<O%s>", settings->level);
    void *error = llvm.RunPasses(module, passes, machine, options);
    if (error)
        llvm_fail(llvm.GetErrorMessage(error));
}

// Only LLVM's own handler knows which remarks the options ask for. It prints them, and exits after
// an error.
static void leave_remarks_to_llvm(LlvmContext *context) {
    VEC_EACH (option, worker.settings.for_llvm)
        if (text_after(*option, "-pass-remarks"))
            llvm.ContextSetDiagnosticHandler(context, NULL, NULL);
}

static void compile(Task *task) {
    LlvmContext *context = llvm_new_context();
    LlvmModule *module = c_api_merge(task, context);
    save_stage(task, module, STAGE_PREOPT);
    c_api_internalize(task, module);
    save_stage(task, module, STAGE_INTERNALIZE);

    leave_remarks_to_llvm(context);
    LlvmMachine *machine = llvm_new_machine(task, module);
    optimise(task, module, machine);
    save_stage(task, module, STAGE_OPT);
    save_stage(task, module, STAGE_PRECODEGEN);
    worker_add_product(task, worker.settings.product == PRODUCT_BITCODE
                                 ? llvm_bytes(llvm.WriteBitcodeToMemoryBuffer(module))
                                 : c_api_generate(task, context, module, machine));
    llvm.Shutdown(); // It prints what -stats and -time-passes ask for.
}

const Backend c_api_backend = {"LLVMRunPasses", "its C API", start, c_api_read, compile};
