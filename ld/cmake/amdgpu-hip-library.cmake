# amdgpu_add_hip_library(name [STATIC | SHARED] SOURCES file... ARCH target-id...
#                        [COMPILE_OPTIONS option...] [LINK_OPTIONS option...])
#
# Adds the library `name`, whose HIP sources may call each other's device functions. Each is compiled
# once for the host and once for each ARCH, and amdgpu-ld makes of the results one more host object,
# which holds the device code. The compilations are separate commands, so that they run in parallel
# and each reports its own headers. The target's include folders, definitions and C++ standard apply.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

# Sets `result` to the flags that make clang write object code for the device, and not bitcode, and
# record in it what the linker needs to work out each kernel's stack.
function(_amdgpu_object_code_flags result)
    execute_process(COMMAND "${AMDGPU_COMPILER}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
    if(NOT banner MATCHES "clang version ([0-9]+)")
        message(FATAL_ERROR "AMDGPU_COMPILER must be a clang, but is ${AMDGPU_COMPILER}")
    elseif(CMAKE_MATCH_1 GREATER_EQUAL 23)
        set(${result} -fno-offload-lto -mllvm -amdgpu-enable-object-linking PARENT_SCOPE)
    else()
        set(${result} -Xclang -emit-obj -fstack-size-section PARENT_SCOPE)
    endif()
endfunction()

# Sets `result` to the flags that the target and the build type ask for.
function(_amdgpu_target_flags result name)
    set(flags -O2 "$<$<CONFIG:Debug,RelWithDebInfo>:-g>"
        "$<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-DNDEBUG>")
    set(properties CXX_STANDARD COMPILE_DEFINITIONS INCLUDE_DIRECTORIES)
    set(prefixes -std=c++ -D -I)
    foreach(property prefix IN ZIP_LISTS properties prefixes)
        set(values "$<TARGET_PROPERTY:${name},${property}>")
        list(APPEND flags "$<$<BOOL:${values}>:${prefix}$<JOIN:${values},$<SEMICOLON>${prefix}>>")
    endforeach()
    set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# `side` is "host" or a target id. Adds the object to the caller's list `objects`.
function(_amdgpu_compile_hip source stem side flags)
    string(REPLACE ":" "_" label "${side}") # Make cannot have a colon in a name.
    set(object "${stem}.${label}.o")
    _amdgpu_dependency_flags(track "${object}")
    cmake_path(GET source FILENAME file)
    add_custom_command(OUTPUT "${object}"
        COMMAND "${AMDGPU_COMPILER}" ${flags} ${track} -x hip -c "${source}" -o "${object}"
        DEPENDS "${source}" DEPFILE "${object}.d"
        COMMENT "Compiling ${file} for ${side}" VERBATIM COMMAND_EXPAND_LISTS)
    set(objects ${objects} "${object}" PARENT_SCOPE)
endfunction()

function(amdgpu_add_hip_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;SHARED" ""
        "SOURCES;ARCH;COMPILE_OPTIONS;LINK_OPTIONS")
    if(arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "amdgpu_add_hip_library(${name}): unexpected ${arg_UNPARSED_ARGUMENTS}")
    elseif(NOT arg_SOURCES OR NOT arg_ARCH)
        message(FATAL_ERROR "amdgpu_add_hip_library(${name}) needs SOURCES and ARCH")
    elseif(arg_STATIC AND arg_SHARED)
        message(FATAL_ERROR "amdgpu_add_hip_library(${name}) is either STATIC or SHARED")
    endif()
    list(REMOVE_DUPLICATES arg_ARCH)
    list(REMOVE_DUPLICATES arg_SOURCES)
    _amdgpu_find_compiler()

    # Under the old offload driver each unit refers to the device code by name, which brings that
    # out of a static library. Under the new one nothing would.
    _amdgpu_target_flags(common ${name})
    list(APPEND common -fPIC -fgpu-rdc --no-offload-new-driver)
    list(JOIN arg_ARCH "," targets)
    _amdgpu_object_code_flags(device)
    list(APPEND device --offload-device-only --no-gpu-bundle-output -ffunction-sections
        -fdata-sections)

    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.dir")
    file(MAKE_DIRECTORY "${folder}")
    get_property(has_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
    set(start "${folder}/")
    if(has_configurations)
        set(start "${folder}/$<CONFIG>.")
    endif()

    set(members "") # What the library is made of.
    set(objects "") # What the device link reads.
    foreach(source IN LISTS arg_SOURCES)
        get_source_file_property(language "${source}" LANGUAGE)
        if(NOT source MATCHES "\\.(hip|cu)$" AND NOT language STREQUAL "HIP")
            list(APPEND members "${source}")
            continue()
        endif()
        # The two sides agree on the names of a unit's static kernels and variables by its id.
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${CMAKE_SOURCE_DIR}" OUTPUT_VARIABLE path)
        string(MD5 id "${name} ${path}")
        string(SUBSTRING ${id} 0 12 id)
        cmake_path(GET source FILENAME file)
        set(stem "${start}${file}.${id}")

        # For the host alone, clang 19 does not pass -cuid on.
        set(flags ${common} --offload-host-only --offload-arch=${targets} -Xclang -cuid=${id})
        list(APPEND flags -cuid=${id} ${arg_COMPILE_OPTIONS})
        _amdgpu_compile_hip("${source}" "${stem}" host "${flags}")
        list(APPEND members "${stem}.host.o")
        foreach(arch IN LISTS arg_ARCH)
            set(flags ${common} ${device} --offload-arch=${arch} -cuid=${id} ${arg_COMPILE_OPTIONS})
            _amdgpu_compile_hip("${source}" "${stem}" ${arch} "${flags}")
        endforeach()
    endforeach()
    if(NOT objects)
        message(FATAL_ERROR "amdgpu_add_hip_library(${name}) has no HIP source: name them .hip or "
            ".cu, or set their LANGUAGE property to HIP")
    endif()

    # The list goes through a file, since a command has room for only some thousand paths.
    list(TRANSFORM objects REPLACE "([\"\\\\])" "\\\\\\1" OUTPUT_VARIABLE quoted)
    list(JOIN quoted "\"\n\"" quoted)
    file(GENERATE OUTPUT "${start}inputs.txt" CONTENT "\"${quoted}\"\n")
    set(link -shared --offload-arch=${targets} --oformat=hip-host --gc-sections)
    add_custom_command(OUTPUT "${start}device.o"
        COMMAND amdgpu-ld::amdgpu-ld ${link} "@${start}inputs.txt" ${arg_LINK_OPTIONS}
            "--dependency-file=${start}device.d" -o "${start}device.o"
        DEPENDS ${objects} "${start}inputs.txt" amdgpu-ld::amdgpu-ld
        DEPFILE "${start}device.d"
        COMMENT "Linking the device code of ${name}" VERBATIM COMMAND_EXPAND_LISTS)

    set(kind "")
    if(arg_STATIC)
        set(kind STATIC)
    elseif(arg_SHARED)
        set(kind SHARED)
    endif()
    add_library(${name} ${kind} ${members} "${start}device.o")
    if(CMAKE_CXX_COMPILER_LOADED)
        set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    else()
        set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
    endif()
endfunction()

cmake_policy(POP)
