cmake_minimum_required(VERSION 3.21)
project(example C)
find_package(amdgpu-ld REQUIRED)

amdgpu_add_code_object(squares SOURCES kernel.s square.s ARCH gfx1100)

add_executable(jit jit.c)
target_link_libraries(jit PRIVATE amdgpu-ld::static)
