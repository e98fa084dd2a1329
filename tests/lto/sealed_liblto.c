// Stands for a libLTO that has LLVM linked into it, and so offers nothing of LLVM's C API. Each
// function is that of LLVM 22's libLTO.
#include <dlfcn.h>

static void *real_library;

__attribute__((constructor)) static void load_real_library(void) {
    real_library = dlopen("/usr/lib/llvm-22/lib/libLTO.so.22.1", RTLD_LAZY | RTLD_LOCAL);
}

typedef void Function(void);

#define FORWARD(name)                                                                              \
    __attribute__((used)) static Function *find_##name(void) {                                     \
        return (Function *)dlsym(real_library, "lto_" #name);                                      \
    }                                                                                              \
    void lto_##name(void) __attribute__((ifunc("find_" #name)));

FORWARD(codegen_add_module)
FORWARD(codegen_add_must_preserve_symbol)
FORWARD(codegen_compile)
FORWARD(codegen_create)
FORWARD(codegen_create_in_local_context)
FORWARD(codegen_set_cpu)
FORWARD(codegen_set_diagnostic_handler)
FORWARD(codegen_set_pic_model)
FORWARD(get_error_message)
FORWARD(module_create_in_codegen_context)
FORWARD(module_get_num_symbols)
FORWARD(module_get_symbol_attribute)
FORWARD(module_get_symbol_name)
FORWARD(set_debug_options)
