add_executable(decode-dump dump.c)
target_link_libraries(decode-dump PRIVATE amdgpu-ld-internal elf)

# LLVM 22 judges through llvm-objdump. Only 23 knows gfx117x and gfx13.
foreach(version 22 23)
    add_test(NAME decode/opcodes-${version}
        COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/opcodes.py $<TARGET_FILE:decode-dump> ${version}
            ${skips})
    set_tests_properties(decode/opcodes-${version} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_executable(decode-random random.c)
target_link_libraries(decode-random PRIVATE amdgpu-ld-internal)
add_test(NAME decode/random COMMAND decode-random)
if(AMDGPU_LD_FUZZER)
    add_executable(decode-fuzzer random.c)
    target_compile_definitions(decode-fuzzer PRIVATE main=replay_main)
    target_link_libraries(decode-fuzzer PRIVATE amdgpu-ld-internal)
    target_link_options(decode-fuzzer PRIVATE -fsanitize=fuzzer)
endif()
