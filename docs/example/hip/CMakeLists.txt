cmake_minimum_required(VERSION 3.21)
project(amplify C)
find_package(amdgpu-ld REQUIRED)
find_library(HIP_RUNTIME amdhip64 HINTS $ENV{ROCM_PATH}/lib /opt/rocm/lib REQUIRED)

amdgpu_add_hip_library(amplify SHARED SOURCES amplify.hip gain.hip ARCH gfx90a gfx1100
    COMPILE_OPTIONS -nogpuinc -nogpulib LINK_OPTIONS --offload-compress)
target_link_libraries(amplify PRIVATE ${HIP_RUNTIME})

add_executable(program main.c)
target_link_libraries(program PRIVATE amplify)
