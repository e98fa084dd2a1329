// The parts of the back end that works through LLVM's C API.
#pragma once

#include "lto/worker/llvm.h"

// Gives LLVM its own options. Fails for one that it does not know, or whose value is wrong.
void c_api_set_options(Task *task, TextVec options);

// Lists the module's symbols.
void c_api_read(Task *task, Module *module);

// Merges the loaded modules, leaving of each name only the definition that the link chose.
LlvmModule *c_api_merge(Task *task, LlvmContext *context);

// Makes internal what nothing outside the bitcode can refer to, so that it can be dropped.
void c_api_internalize(Task *task, LlvmModule *merged);

// Returns the object, or the assembly if an option asks for that.
Str c_api_generate(Task *task, LlvmContext *context, LlvmModule *module, LlvmMachine *machine);
