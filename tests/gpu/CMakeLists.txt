# The graph and packing code needs only the base layer, so it is built in.
add_executable(gpu-test main.c graph_test.c packing_test.c target_test.c
    ${PROJECT_SOURCE_DIR}/ld/amdgpu/graph.c ${PROJECT_SOURCE_DIR}/ld/amdgpu/packing.c)
target_link_libraries(gpu-test PRIVATE amdgpu-ld-base cmocka)
add_test(NAME unit/gpu COMMAND gpu-test)
