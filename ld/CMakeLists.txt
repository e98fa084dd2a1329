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
target_sources(amdgpu-ld-base-objects PRIVATE system/linux.c)
add_library(amdgpu-ld-base STATIC)
target_link_libraries(amdgpu-ld-base PUBLIC amdgpu-ld-base-objects ${system_libraries})

# A folder includes only from those before it.
add_layer(amdgpu-ld-objects decode model script input symbols sections amdgpu synthetic scan layout output driver)

# For the commands, and for tests that reach inside.
add_library(amdgpu-ld-internal STATIC)
target_link_libraries(amdgpu-ld-internal PUBLIC amdgpu-ld-objects amdgpu-ld-base)

set(library_objects $<TARGET_OBJECTS:amdgpu-ld-objects> $<TARGET_OBJECTS:amdgpu-ld-base-objects>
    $<TARGET_OBJECTS:amdgpu-relocs>)
set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

add_library(amdgpu-ld-shared SHARED ${library_objects})
target_include_directories(amdgpu-ld-shared PUBLIC ${public_headers})
target_link_libraries(amdgpu-ld-shared PRIVATE ${system_libraries})
target_link_options(amdgpu-ld-shared PRIVATE
    LINKER:--gc-sections LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(amdgpu-ld-shared PROPERTIES OUTPUT_NAME amdgpu-ld LINKER_LANGUAGE C
    VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# The static library is one prelinked object, so that names such as `eval` stay its own. What only
# the commands use is dropped.
set(prelinked ${CMAKE_CURRENT_BINARY_DIR}/amdgpu-ld.o)
add_custom_command(OUTPUT ${prelinked}
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -Wl,--gc-sections,--gc-keep-exported
        -o ${prelinked} ${library_objects} -liberty
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=amdgpu_*
        --strip-unneeded-symbol=getenv --strip-unneeded-symbol=sigaction ${prelinked}
    DEPENDS amdgpu-ld-objects amdgpu-ld-base-objects amdgpu-relocs ${library_objects}
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(amdgpu-ld-static STATIC ${prelinked})
target_include_directories(amdgpu-ld-static PUBLIC ${public_headers})
target_link_libraries(amdgpu-ld-static INTERFACE elf z zstd pthread)
set_target_properties(amdgpu-ld-static PROPERTIES OUTPUT_NAME amdgpu-ld LINKER_LANGUAGE C)

add_executable(amdgpu-ld cli/main.c cli/command.c)
target_link_libraries(amdgpu-ld PRIVATE amdgpu-ld-internal)
target_link_options(amdgpu-ld PRIVATE LINKER:--gc-sections $<$<BOOL:${AMDGPU_LD_STATIC_COMMAND}>:-static>)

# The same command with a host for LLVM, which has to be loaded at run time.
file(GLOB lto_sources CONFIGURE_DEPENDS lto/*.c)
add_executable(amdgpu-ld-lto ${lto_sources} cli/command.c)
set(lto_libraries elf z zstd)
if(AMDGPU_LD_STATIC_COMMAND)
    list(TRANSFORM lto_libraries REPLACE "^.+$" "-l:lib\\0.a")
endif()
target_link_libraries(amdgpu-ld-lto PRIVATE amdgpu-ld-objects amdgpu-ld-base-objects
    ${lto_libraries} iberty Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(amdgpu-ld-lto PRIVATE LINKER:--gc-sections)
add_dependencies(amdgpu-ld amdgpu-ld-lto)

add_subdirectory(as)
if(AMDGPU_LD_STATIC_COMMAND)
    target_link_options(amdgpu-as PRIVATE -static)
endif()

# The library for the wheel, which looks beside itself for libelf, and has libelf look there too.
add_library(amdgpu-ld-python MODULE ${library_objects})
target_link_libraries(amdgpu-ld-python PRIVATE ${system_libraries})
target_link_options(amdgpu-ld-python PRIVATE $<TARGET_PROPERTY:amdgpu-ld-shared,LINK_OPTIONS>
    LINKER:--disable-new-dtags -s)
set_target_properties(amdgpu-ld-python PROPERTIES OUTPUT_NAME amdgpu-ld LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python BUILD_RPATH "$ORIGIN")
add_dependencies(amdgpu-ld-python amdgpu-ld amdgpu-as)

add_subdirectory(cmake)
