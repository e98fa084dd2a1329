# For scripts/bench. It is no test: speed and memory are measured, never asserted.
add_executable(bench-probe EXCLUDE_FROM_ALL probe.c)
target_link_libraries(bench-probe PRIVATE amdgpu-ld-static)
