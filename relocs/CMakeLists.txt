# Freestanding: a loader can take this folder and include/amdgpu-ld/relocs.h alone.
add_library(amdgpu-relocs STATIC table.c apply.c)
target_include_directories(amdgpu-relocs PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/../include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(amdgpu-relocs PRIVATE -ffreestanding)
set_target_properties(amdgpu-relocs PROPERTIES POSITION_INDEPENDENT_CODE ON)
