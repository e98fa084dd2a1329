# With a block for each allocation, whatever the rest of the build has.
add_library(split-arena OBJECT ${PROJECT_SOURCE_DIR}/ld/base/arena.c)
target_compile_definitions(split-arena PRIVATE AMDGPU_LD_SPLIT_ALLOCATIONS)
target_link_libraries(split-arena PRIVATE amdgpu-ld-base)

add_executable(starve-cases starve_cases.c)
target_link_libraries(starve-cases PRIVATE split-arena fuzz-harness)
add_test(NAME faults/allocation-sites COMMAND starve-cases ${PROJECT_BINARY_DIR}/tests/fuzz/seeds)
set_tests_properties(faults/allocation-sites PROPERTIES FIXTURES_REQUIRED seeds)

add_executable(starve-link starve_link.c)
target_link_libraries(starve-link PRIVATE split-arena amdgpu-ld-internal)
if(NOT AMDGPU_LD_SANITIZE)
    target_compile_definitions(starve-link PRIVATE STARVE_MALLOC)
endif()

add_executable(print-options print_options.c)
target_link_libraries(print-options PRIVATE amdgpu-ld-internal)

add_executable(print-messages print_messages.c)
target_link_libraries(print-messages PRIVATE amdgpu-ld-internal)
