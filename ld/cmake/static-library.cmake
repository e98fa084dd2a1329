# The static library is one prelinked object, so that names such as `eval` stay its own. That step
# runs the compiler, with the flags that the user gave for compiling: they choose the target.
include(CheckLinkerFlag)

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
separate_arguments(prelink_flags NATIVE_COMMAND
    "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}}")
if(CMAKE_SYSROOT)
    list(APPEND prelink_flags --sysroot=${CMAKE_SYSROOT})
endif()
if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILER_ID MATCHES Clang)
    list(APPEND prelink_flags --target=${CMAKE_C_COMPILER_TARGET})
endif()
# Of the flags for linking, only those that choose the linker suit a partial link.
separate_arguments(linker_choice NATIVE_COMMAND "${CMAKE_EXE_LINKER_FLAGS}")
list(FILTER linker_choice INCLUDE REGEX "^(-fuse-ld=|--ld-path=|-B.)")
list(APPEND prelink_flags ${linker_choice})
# Under -flto, GCC would keep its own code, in which objcopy cannot hide a name. And clang would
# link a sanitizer's or the profiler's runtime in.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 9)
    list(APPEND prelink_flags -flinker-output=nolto-rel)
endif()
list(FILTER prelink_flags EXCLUDE REGEX "^(-fsanitize=|--coverage|-fprofile-.*generate)")
# What only the commands use is dropped, and with it their calls that a library must not make.
check_linker_flag(C LINKER:--gc-keep-exported AMDGPU_LD_HAS_KEEP_EXPORTED)
if(AMDGPU_LD_HAS_KEEP_EXPORTED)
    list(APPEND prelink_flags -Wl,--gc-sections,--gc-keep-exported)
endif()

set(prelinked ${CMAKE_CURRENT_BINARY_DIR}/amdgpu-ld.o)
add_custom_command(OUTPUT ${prelinked}
    COMMAND ${CMAKE_C_COMPILER} ${prelink_flags} -r -nostdlib -o ${prelinked} ${library_objects}
        ${AMDGPU_LD_IBERTY_ARCHIVE}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=amdgpu_*
        --strip-unneeded-symbol=getenv --strip-unneeded-symbol=sigaction ${prelinked}
    DEPENDS amdgpu-ld-objects amdgpu-ld-base-objects amdgpu-relocs ${library_objects}
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(amdgpu-ld-static STATIC ${prelinked})
target_include_directories(amdgpu-ld-static PUBLIC ${public_headers})
set_target_properties(amdgpu-ld-static PROPERTIES OUTPUT_NAME amdgpu-ld LINKER_LANGUAGE C)

# Once it is installed, amdgpu-ld-config.cmake finds these anew.
set(static_needs ${used_libraries})
list(REMOVE_ITEM static_needs iberty xxhash msgpack)
foreach(name ${static_needs})
    target_link_libraries(amdgpu-ld-static INTERFACE $<BUILD_INTERFACE:amdgpu-ld-uses-${name}>)
endforeach()
target_link_libraries(amdgpu-ld-static INTERFACE pthread)
