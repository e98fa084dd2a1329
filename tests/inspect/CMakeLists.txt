add_executable(inspect-library library.c)
target_link_libraries(inspect-library PRIVATE amdgpu-ld-shared)
