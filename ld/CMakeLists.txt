include(cmake/dependencies.cmake)
list(TRANSFORM used_libraries PREPEND amdgpu-ld-uses- OUTPUT_VARIABLE libraries)
list(TRANSFORM used_libraries PREPEND amdgpu-ld-command-uses- OUTPUT_VARIABLE command_libraries)

# What differs between platforms is decided here, and in one file of system/.
if(WIN32)
    set(platform windows)
    # mingw-w64 has a printf of the GNU kind, and can lay structs out as Linux does.
    add_compile_definitions(__printf__=gnu_printf YAML_DECLARE_STATIC)
    add_compile_options(-mno-ms-bitfields)
    add_link_options(-static)
else()
    set(platform linux)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
    add_compile_options("SHELL:-include base/old_gcc.h")
endif()
# On Windows, GCC does not align the stack for the AVX registers that it spills (its bug 54412).
set(wide_vectors "")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT WIN32)
    set(wide_vectors "__attribute__((target(\"avx2\")))")
endif()

# Folders are globbed, so a new pass is one new file. Of X_libelf.c and X_none.c, one is built.
function(add_layer target)
    list(TRANSFORM ARGN APPEND "/*.c")
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    if(AMDGPU_LD_LIBELF)
        list(FILTER sources EXCLUDE REGEX "_none\\.c$")
    else()
        list(FILTER sources EXCLUDE REGEX "_libelf\\.c$")
    endif()
    add_library(${target} OBJECT ${sources})
    target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_definitions(${target} PUBLIC AMDGPU_LD_VERSION="${PROJECT_VERSION}"
        PRIVATE AMDGPU_LD_WIDE=${wide_vectors})
    target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
    target_link_libraries(${target} PUBLIC amdgpu-relocs PRIVATE ${command_libraries})
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    list(FILTER sources INCLUDE REGEX "_libelf\\.c$")
    set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS --include=gelf.h)
endfunction()

function(add_command target)
    add_executable(${target} ${ARGN})
    target_link_options(${target} PRIVATE LINKER:--gc-sections
        $<$<TARGET_EXISTS:amdgpu-ld-static-commands>:-static>)
endfunction()

# What the linker and the assembler share.
add_layer(amdgpu-ld-base-objects base target)
target_sources(amdgpu-ld-base-objects PRIVATE system/${platform}.c)
add_library(amdgpu-ld-base STATIC)
target_link_libraries(amdgpu-ld-base PUBLIC amdgpu-ld-base-objects ${command_libraries}
    Threads::Threads)

# A folder includes only from those before it.
add_layer(amdgpu-ld-objects decode container script model explain input symbols sections amdgpu
    synthetic scan layout output driver inspect)

# For the commands, and for tests that reach inside.
add_library(amdgpu-ld-internal STATIC)
target_link_libraries(amdgpu-ld-internal PUBLIC amdgpu-ld-objects amdgpu-ld-base)

set(library_objects $<TARGET_OBJECTS:amdgpu-ld-objects> $<TARGET_OBJECTS:amdgpu-ld-base-objects>
    $<TARGET_OBJECTS:amdgpu-relocs>)
set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

add_library(amdgpu-ld-shared SHARED ${library_objects})
target_include_directories(amdgpu-ld-shared PUBLIC ${public_headers})
target_link_libraries(amdgpu-ld-shared PRIVATE ${libraries} Threads::Threads)
target_link_options(amdgpu-ld-shared PRIVATE
    LINKER:--gc-sections LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(amdgpu-ld-shared PROPERTIES OUTPUT_NAME amdgpu-ld LINKER_LANGUAGE C
    VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

if(NOT WIN32)
    include(cmake/static-library.cmake)
endif()

if(WIN32)
    set(lto_folder lto/windows)
else()
    set(lto_folder lto)
endif()
file(GLOB command_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
    cli/*.c ${lto_folder}/*.c)
add_command(amdgpu-ld ${command_sources})
target_link_libraries(amdgpu-ld PRIVATE amdgpu-ld-internal)

# The process that holds LLVM for a link of bitcode. It loads LLVM, so it is never static.
if(NOT WIN32)
    file(GLOB worker_sources CONFIGURE_DEPENDS lto/worker/*.c)
    add_executable(amdgpu-ld-lto ${worker_sources} lto/channel.c)
    target_link_libraries(amdgpu-ld-lto PRIVATE amdgpu-ld-base ${CMAKE_DL_LIBS})
    target_link_options(amdgpu-ld-lto PRIVATE LINKER:--gc-sections LINKER:--as-needed)
    add_dependencies(amdgpu-ld amdgpu-ld-lto)
endif()

add_subdirectory(as)
add_subdirectory(inspect/command)

add_subdirectory(cmake)
