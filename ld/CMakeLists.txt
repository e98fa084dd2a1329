find_package(Threads REQUIRED)

# Folders are globbed, so a new pass is one new file.
function(add_layer target)
    list(TRANSFORM ARGN APPEND "/*.c")
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    add_library(${target} OBJECT ${sources})
    target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_definitions(${target} PUBLIC AMDGPU_LD_VERSION="${PROJECT_VERSION}")
    target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
    target_link_libraries(${target} PUBLIC amdgpu-relocs)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

set(system_libraries elf z zstd iberty Threads::Threads)

# What the linker and the assembler share.
add_layer(amdgpu-ld-base-objects base target)
add_library(amdgpu-ld-base STATIC)
target_link_libraries(amdgpu-ld-base PUBLIC amdgpu-ld-base-objects ${system_libraries})

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/as/CMakeLists.txt)
    add_subdirectory(as)
endif()
