add_library(faulty-plugin MODULE faulty_plugin.c)
set_target_properties(faulty-plugin PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)

add_test(NAME lto/alone COMMAND ${GOLDEN} ${CMAKE_CURRENT_SOURCE_DIR}/alone)

# LLVM is not built for sanitizers: it frees little, and they cannot see its locks.
if(NOT AMDGPU_LD_SANITIZE)
    add_test(NAME lto/llvm COMMAND ${PROJECT_SOURCE_DIR}/tests/install/requires
        clang-22 llvm-ar-22 clang-offload-bundler-22 /usr/lib/llvm-22/lib/LLVMgold.so --
        ${GOLDEN} ${CMAKE_CURRENT_SOURCE_DIR}/llvm)
    set_tests_properties(lto/llvm PROPERTIES SKIP_RETURN_CODE 77)
endif()
