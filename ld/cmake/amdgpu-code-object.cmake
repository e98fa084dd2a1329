# amdgpu_add_code_object(name SOURCES file... ARCH target-id... [LINKER_SCRIPT file]
#                        [COMPILE_OPTIONS option...] [LINK_OPTIONS option...])
#
# Adds the target `name`, which builds name.ARCH.hsaco in the current binary folder for each ARCH,
# and lists those files in its property AMDGPU_CODE_OBJECTS. <ARCH> in an argument stands for each
# in turn. The linker reports the files that it read, so a change to any of them links again.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

function(_amdgpu_assemble source object arch)
    string(REPLACE ":" ";" modes "${arch}")
    list(POP_FRONT modes processor)
    list(TRANSFORM modes REPLACE "^(.*)([+-])$" "-mattr=\\2\\1")
    cmake_path(GET source PARENT_PATH folder)
    add_custom_command(OUTPUT "${object}"
        COMMAND amdgpu-ld::amdgpu-as -mcpu=${processor} ${modes} -I "${folder}" "${source}"
            -o "${object}"
        DEPENDS "${source}" amdgpu-ld::amdgpu-as VERBATIM)
endfunction()

function(_amdgpu_find_compiler)
    if(CMAKE_HIP_COMPILER_ID STREQUAL "Clang")
        set(AMDGPU_COMPILER "${CMAKE_HIP_COMPILER}" CACHE FILEPATH "The clang for AMDGPU code")
    endif()
    find_program(AMDGPU_COMPILER NAMES clang amdclang PATHS /opt/rocm/llvm/bin REQUIRED
        DOC "The clang for AMDGPU code")
endfunction()

# Sets `result` to the flags that list an object's headers in OBJECT.d. They bypass clang's driver,
# which drops -MD and -MF when it compiles HIP for the device.
function(_amdgpu_dependency_flags result object)
    string(REGEX REPLACE "([ #])" "\\\\\\1" rule "${object}")
    set(${result} -Xclang -dependency-file -Xclang "${object}.d" -Xclang -MT -Xclang "${rule}"
        -Xclang -sys-header-deps PARENT_SCOPE)
endfunction()

function(_amdgpu_compile source object arch options)
    _amdgpu_find_compiler()
    set(target --target=amdgcn-amd-amdhsa -mcpu=${arch})
    set(track -MD -MF "${object}.d")
    set(depfile DEPFILE "${object}.d")
    if(source MATCHES "\\.hip$")
        set(target --offload-arch=${arch} --offload-device-only --no-gpu-bundle-output -fgpu-rdc)
        _amdgpu_dependency_flags(track "${object}")
    elseif(source MATCHES "\\.ll$")
        list(APPEND target -nogpulib)
        set(track "")
        set(depfile "")
    elseif(NOT source MATCHES "\\.cl$")
        list(APPEND target -nogpulib)
    endif()
    add_custom_command(OUTPUT "${object}"
        COMMAND "${AMDGPU_COMPILER}" ${target} -O2 ${options} ${track} -c "${source}" -o "${object}"
        DEPENDS "${source}" ${depfile} VERBATIM COMMAND_EXPAND_LISTS)
endfunction()

# Sets `result` to what the linker gets for a source: an object, or else the file itself.
function(_amdgpu_link_input result source folder arch options)
    if(TARGET "${source}")
        set(source "$<TARGET_FILE:${source}>")
    endif()
    if(source MATCHES "^\\$<")
        set(${result} "${source}" PARENT_SCOPE)
        return()
    endif()
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME file)
    cmake_path(GET source PARENT_PATH parent)
    string(MD5 distinction "${parent}")
    string(SUBSTRING ${distinction} 0 8 distinction)
    set(object "${folder}/${file}.${distinction}.o")
    if(file MATCHES "\\.s$")
        _amdgpu_assemble("${source}" "${object}" ${arch})
    elseif(file MATCHES "\\.(S|c|cc|cpp|cxx|cl|hip|ll)$")
        _amdgpu_compile("${source}" "${object}" ${arch} "${options}")
    else()
        set(object "${source}")
    endif()
    set(${result} "${object}" PARENT_SCOPE)
endfunction()

# Sets `result` to the option that leads the linker to the compiler's LLVM, for its bitcode. The
# linker finds those under /usr by itself.
function(_amdgpu_plugin_option result)
    set(${result} "" PARENT_SCOPE)
    if(EXISTS "${AMDGPU_COMPILER}")
        file(REAL_PATH "${AMDGPU_COMPILER}" compiler)
        cmake_path(GET compiler PARENT_PATH folder)
        if(NOT folder MATCHES "^/usr/")
            set(${result} "--plugin=${folder}/../lib/LLVMgold.so" PARENT_SCOPE)
        endif()
    endif()
endfunction()

function(amdgpu_add_code_object name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" LINKER_SCRIPT
        "SOURCES;ARCH;COMPILE_OPTIONS;LINK_OPTIONS")
    if(arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "amdgpu_add_code_object(${name}): unexpected ${arg_UNPARSED_ARGUMENTS}")
    elseif(NOT arg_SOURCES OR NOT arg_ARCH)
        message(FATAL_ERROR "amdgpu_add_code_object(${name}) needs SOURCES and ARCH")
    endif()
    list(REMOVE_DUPLICATES arg_ARCH)
    list(REMOVE_DUPLICATES arg_SOURCES)

    set(outputs "")
    foreach(arch IN LISTS arg_ARCH)
        string(REPLACE ":" "_" label "${arch}") # Make cannot have a colon in a name.
        foreach(part SOURCES LINKER_SCRIPT COMPILE_OPTIONS LINK_OPTIONS)
            string(REPLACE "<ARCH>" "${label}" ${part} "${arg_${part}}")
        endforeach()
        set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.dir/${label}")
        file(MAKE_DIRECTORY "${folder}")

        set(inputs "")
        foreach(source IN LISTS SOURCES)
            _amdgpu_link_input(input "${source}" "${folder}" ${arch} "${COMPILE_OPTIONS}")
            list(APPEND inputs "${input}")
        endforeach()
        set(script "")
        if(LINKER_SCRIPT)
            cmake_path(ABSOLUTE_PATH LINKER_SCRIPT NORMALIZE)
            cmake_path(GET LINKER_SCRIPT PARENT_PATH script_folder)
            set(script "-L${script_folder}" -T "${LINKER_SCRIPT}")
        endif()
        set(kind -shared --no-undefined)
        if(LINK_OPTIONS MATCHES "(^|;)(--?pie|--?no-pie|-r|--relocatable)(;|$)")
            set(kind "")
        endif()

        _amdgpu_plugin_option(plugin)

        set(output "${CMAKE_CURRENT_BINARY_DIR}/${name}.${label}.hsaco")
        add_custom_command(OUTPUT "${output}"
            COMMAND amdgpu-ld::amdgpu-ld ${kind} --mcpu=${arch} ${plugin} ${script} ${inputs}
                ${LINK_OPTIONS} "--dependency-file=${folder}/link.d" -o "${output}"
            DEPENDS ${inputs} ${LINKER_SCRIPT} amdgpu-ld::amdgpu-ld
            DEPFILE "${folder}/link.d"
            COMMENT "Linking AMDGPU code object ${name}.${label}.hsaco"
            VERBATIM COMMAND_EXPAND_LISTS)
        list(APPEND outputs "${output}")
    endforeach()
    add_custom_target(${name} ALL DEPENDS ${outputs})
    set_target_properties(${name} PROPERTIES AMDGPU_CODE_OBJECTS "${outputs}")
endfunction()

cmake_policy(POP)
