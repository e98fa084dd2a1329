cmake_minimum_required(VERSION 3.21)
project(amdgpu-ld VERSION 0.1.0 LANGUAGES C
    DESCRIPTION "A fast static linker for AMDGPU objects")

option(AMDGPU_LD_STATIC_COMMAND "Link amdgpu-ld statically, which halves its start-up time" ON)
include(CMakeDependentOption)
cmake_dependent_option(AMDGPU_LD_LIBELF "Use libelf, to read and write host objects" ON
    "NOT WIN32" OFF)
option(AMDGPU_LD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(AMDGPU_LD_INSTALL "Add the rules that install and package it" ${PROJECT_IS_TOP_LEVEL})
option(AMDGPU_LD_WERROR "Treat compiler warnings as errors" OFF)
option(AMDGPU_LD_SPLIT_ALLOCATIONS "Give each allocation its own block, for fault injection" OFF)
set(AMDGPU_LD_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
include(GNUInstallDirs)

add_compile_definitions(_GNU_SOURCE)
add_compile_options($<$<CONFIG:>:-O2>) # Inside a project that has no build type.
add_compile_options(-fsigned-char) # As on x86-64, so that no output depends on the host.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(AMDGPU_LD_SANITIZE)
    add_compile_options(-fsanitize=${AMDGPU_LD_SANITIZE} -fno-sanitize-recover=all -g)
    add_link_options(-fsanitize=${AMDGPU_LD_SANITIZE})
    set(AMDGPU_LD_STATIC_COMMAND OFF)
endif()
if(AMDGPU_LD_SPLIT_ALLOCATIONS OR AMDGPU_LD_SANITIZE MATCHES address)
    add_compile_definitions(AMDGPU_LD_SPLIT_ALLOCATIONS)
endif()

# The product is held to stricter warnings than its tests.
get_directory_property(common_options COMPILE_OPTIONS)
add_compile_options(-Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
    $<$<BOOL:${AMDGPU_LD_WERROR}>:-Werror>)
add_subdirectory(relocs)
add_subdirectory(ld)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${common_options}")

if(AMDGPU_LD_INSTALL AND PROJECT_IS_TOP_LEVEL AND NOT WIN32)
    include(ld/cmake/packages.cmake)
endif()

if(AMDGPU_LD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
