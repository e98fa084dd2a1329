// The part of LLVM's C API that the worker uses, bound at run time so that the build needs no LLVM.
// The names and numbers are those of the headers in llvm-c/, without the prefix. They have stayed
// the same from LLVM 13 on.
#pragma once

#include "lto/worker/worker.h"

typedef struct LlvmBuffer LlvmBuffer;
typedef struct LlvmComdat LlvmComdat;
typedef struct LlvmContext LlvmContext;
typedef struct LlvmMachine LlvmMachine;
typedef struct LlvmModule LlvmModule;
typedef struct LlvmType LlvmType;
typedef struct LlvmValue LlvmValue;

enum {
    LINKAGE_EXTERNAL,
    LINKAGE_AVAILABLE_EXTERNALLY,
    LINKAGE_ONCE_ANY,
    LINKAGE_ONCE_ODR,
    LINKAGE_WEAK_ANY = 5,
    LINKAGE_WEAK_ODR,
    LINKAGE_APPENDING,
    LINKAGE_INTERNAL,
    LINKAGE_PRIVATE,
    LINKAGE_EXTERNAL_WEAK = 12,
    LINKAGE_COMMON = 14,
};
enum { VISIBILITY_DEFAULT, VISIBILITY_HIDDEN, VISIBILITY_PROTECTED };
enum { UNNAMED_ADDRESS_NO, UNNAMED_ADDRESS_LOCAL, UNNAMED_ADDRESS_GLOBAL };
enum { COMDAT_NO_DEDUPLICATE = 3 };
enum { TYPE_FUNCTION = 9 };
enum { EMIT_ASSEMBLY, EMIT_OBJECT };

// A function that can fail returns 1, or an error, if it has.
// clang-format off
#define LLVM_FUNCTIONS(X) \
    X(void, InitializeAMDGPUTargetInfo, (void)) \
    X(void, InitializeAMDGPUTarget, (void)) \
    X(void, InitializeAMDGPUTargetMC, (void)) \
    X(void, InitializeAMDGPUAsmPrinter, (void)) \
    X(void, InitializeAMDGPUAsmParser, (void)) \
    X(void, ParseCommandLineOptions, (int, const char *const *, const char *)) \
    X(void, InstallFatalErrorHandler, (void (*)(const char *))) \
    X(void, Shutdown, (void)) \
    X(LlvmContext *, ContextCreate, (void)) \
    X(void, ContextDispose, (LlvmContext *)) \
    X(void, ContextSetDiagnosticHandler, (LlvmContext *, void (*)(void *, void *), void *)) \
    X(char *, GetDiagInfoDescription, (void *)) \
    X(int, GetDiagInfoSeverity, (void *)) \
    X(char *, GetErrorMessage, (void *)) \
    X(void, DisposeMessage, (char *)) \
    X(LlvmBuffer *, CreateMemoryBufferWithMemoryRange, (const char *, size_t, const char *, int)) \
    X(const char *, GetBufferStart, (LlvmBuffer *)) \
    X(size_t, GetBufferSize, (LlvmBuffer *)) \
    X(int, GetBitcodeModuleInContext2, (LlvmContext *, LlvmBuffer *, LlvmModule **)) \
    X(int, ParseBitcodeInContext2, (LlvmContext *, LlvmBuffer *, LlvmModule **)) \
    X(LlvmBuffer *, WriteBitcodeToMemoryBuffer, (LlvmModule *)) \
    X(LlvmModule *, ModuleCreateWithNameInContext, (const char *, LlvmContext *)) \
    X(const char *, GetTarget, (LlvmModule *)) \
    X(void, SetTarget, (LlvmModule *, const char *)) \
    X(const char *, GetDataLayoutStr, (LlvmModule *)) \
    X(void, SetDataLayout, (LlvmModule *, const char *)) \
    X(const char *, GetModuleInlineAsm, (LlvmModule *, size_t *)) \
    X(void, AppendModuleInlineAsm, (LlvmModule *, const char *, size_t)) \
    X(int, LinkModules2, (LlvmModule *, LlvmModule *)) \
    X(int, VerifyModule, (LlvmModule *, int, char **)) \
    X(LlvmValue *, GetFirstFunction, (LlvmModule *)) \
    X(LlvmValue *, GetNextFunction, (LlvmValue *)) \
    X(LlvmValue *, GetFirstGlobal, (LlvmModule *)) \
    X(LlvmValue *, GetNextGlobal, (LlvmValue *)) \
    X(LlvmValue *, GetFirstGlobalAlias, (LlvmModule *)) \
    X(LlvmValue *, GetNextGlobalAlias, (LlvmValue *)) \
    X(LlvmValue *, GetNamedGlobal, (LlvmModule *, const char *)) \
    X(LlvmValue *, AddFunction, (LlvmModule *, const char *, LlvmType *)) \
    X(LlvmValue *, AddGlobalInAddressSpace, (LlvmModule *, LlvmType *, const char *, unsigned)) \
    X(LlvmValue *, IsAFunction, (LlvmValue *)) \
    X(LlvmValue *, IsAGlobalVariable, (LlvmValue *)) \
    X(LlvmValue *, IsAGlobalAlias, (LlvmValue *)) \
    X(LlvmValue *, IsAConstantExpr, (LlvmValue *)) \
    X(int, IsDeclaration, (LlvmValue *)) \
    X(int, IsGlobalConstant, (LlvmValue *)) \
    X(const char *, GetValueName2, (LlvmValue *, size_t *)) \
    X(void, SetValueName2, (LlvmValue *, const char *, size_t)) \
    X(int, GetLinkage, (LlvmValue *)) \
    X(void, SetLinkage, (LlvmValue *, int)) \
    X(int, GetVisibility, (LlvmValue *)) \
    X(void, SetVisibility, (LlvmValue *, int)) \
    X(int, GetUnnamedAddress, (LlvmValue *)) \
    X(void, SetUnnamedAddress, (LlvmValue *, int)) \
    X(unsigned, GetFunctionCallConv, (LlvmValue *)) \
    X(void, SetFunctionCallConv, (LlvmValue *, unsigned)) \
    X(const char *, GetSection, (LlvmValue *)) \
    X(LlvmValue *, GetInitializer, (LlvmValue *)) \
    X(int, GetNumOperands, (LlvmValue *)) \
    X(LlvmValue *, GetOperand, (LlvmValue *, unsigned)) \
    X(void *, GetFirstUse, (LlvmValue *)) \
    X(LlvmValue *, AliasGetAliasee, (LlvmValue *)) \
    X(void, AliasSetAliasee, (LlvmValue *, LlvmValue *)) \
    X(void, ReplaceAllUsesWith, (LlvmValue *, LlvmValue *)) \
    X(unsigned, GetNamedMetadataNumOperands, (LlvmModule *, const char *)) \
    X(void, GetNamedMetadataOperands, (LlvmModule *, const char *, LlvmValue **)) \
    X(const char *, GetMDString, (LlvmValue *, unsigned *)) \
    X(void *, ValueAsMetadata, (LlvmValue *)) \
    X(int, IsNull, (LlvmValue *)) \
    X(unsigned long long, ConstIntGetZExtValue, (LlvmValue *)) \
    X(LlvmValue *, ConstNamedStruct, (LlvmType *, LlvmValue **, unsigned)) \
    X(LlvmValue *, ConstArray, (LlvmType *, LlvmValue **, unsigned)) \
    X(void, SetInitializer, (LlvmValue *, LlvmValue *)) \
    X(LlvmValue *, ConstNull, (LlvmType *)) \
    X(LlvmType *, TypeOf, (LlvmValue *)) \
    X(LlvmType *, GlobalGetValueType, (LlvmValue *)) \
    X(int, GetTypeKind, (LlvmType *)) \
    X(LlvmType *, Int8TypeInContext, (LlvmContext *)) \
    X(unsigned, GetPointerAddressSpace, (LlvmType *)) \
    X(LlvmComdat *, GetOrInsertComdat, (LlvmModule *, const char *)) \
    X(LlvmComdat *, GetComdat, (LlvmValue *)) \
    X(void, SetComdat, (LlvmValue *, LlvmComdat *)) \
    X(int, GetComdatSelectionKind, (LlvmComdat *)) \
    X(void, SetComdatSelectionKind, (LlvmComdat *, int)) \
    X(int, GetTargetFromTriple, (const char *, void **, char **)) \
    X(LlvmMachine *, CreateTargetMachine, \
      (void *, const char *, const char *, const char *, int, int, int)) \
    X(void, SetTargetMachineAsmVerbosity, (LlvmMachine *, int)) \
    X(int, TargetMachineEmitToMemoryBuffer, \
      (LlvmMachine *, LlvmModule *, int, char **, LlvmBuffer **)) \
    X(void *, CreatePassBuilderOptions, (void)) \
    X(void, PassBuilderOptionsSetDebugLogging, (void *, int)) \
    X(void, PassBuilderOptionsSetLoopVectorization, (void *, int)) \
    X(void, PassBuilderOptionsSetSLPVectorization, (void *, int)) \
    X(void *, RunPasses, (LlvmModule *, const char *, LlvmMachine *, void *))
// clang-format on

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it makes a declaration.
#define DECLARE(Result, name, parameters) Result(*name) parameters;
    LLVM_FUNCTIONS(DECLARE)
#undef DECLARE
} Llvm;

extern Llvm llvm;

typedef VEC(LlvmValue *) ValueVec;

// Fills in `llvm`. Fails if the library lacks a function.
void llvm_bind(Task *task);

// Reports one of LLVM's errors and ends the process.
_Noreturn void llvm_fail(const char *text);

// A context whose errors and warnings go to the link.
LlvmContext *llvm_new_context(void);

// A lazy module has no function bodies yet, and serves only to list symbols.
LlvmModule *llvm_parse(LlvmContext *context, const Module *module, bool is_lazy);
LlvmModule *llvm_empty_module_like(LlvmContext *context, LlvmModule *model);

// The code generator for the module's triple and the link's options.
LlvmMachine *llvm_new_machine(Task *task, LlvmModule *module);
Str llvm_emit(LlvmMachine *machine, LlvmModule *module, int kind);
Str llvm_bytes(LlvmBuffer *buffer);

// The functions, variables and aliases, in that order.
ValueVec llvm_globals(Task *task, LlvmModule *module);
// The name of the global's symbol; valid until the global is renamed or removed.
const char *llvm_name(LlvmValue *global);
// Null for an alias, and for a global that is in none.
LlvmComdat *llvm_comdat(LlvmValue *global);
// The global that a constant points into.
LlvmValue *llvm_without_casts(LlvmValue *value);
