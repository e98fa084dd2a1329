# What other projects see: the same targets and functions from add_subdirectory and FetchContent as
# from find_package, and the installed tree. Every path in that tree is relative, so it can be moved.

# Of these, some are not built for every platform.
set(exported "")
set(commands "")
set(components "")
foreach(target amdgpu-ld amdgpu-as amdgpu-inspect amdgpu-ld-shared amdgpu-ld-static amdgpu-relocs)
    if(NOT TARGET ${target})
        continue()
    endif()
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE)
        set(name ${target})
        add_executable(amdgpu-ld::${name} ALIAS ${target})
        list(APPEND commands ${target})
    else()
        string(REGEX REPLACE ".*-" "" name ${target})
        set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
        add_library(amdgpu-ld::${name} ALIAS ${target})
    endif()
    list(APPEND exported ${target})
    string(APPEND components " ${name}")
endforeach()
string(STRIP "${components}" components)

# Each amdgpu-*.cmake defines a function for users.
file(GLOB functions CONFIGURE_DEPENDS amdgpu-*.cmake)
foreach(file ${functions})
    include(${file})
endforeach()

if(NOT AMDGPU_LD_INSTALL)
    return()
endif()

install(TARGETS ${exported} EXPORT amdgpu-ld)
if(TARGET amdgpu-ld-lto)
    install(TARGETS amdgpu-ld-lto)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/amdgpu-ld TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scripts/ldscripts
    DESTINATION ${CMAKE_INSTALL_DATADIR}/amdgpu-ld)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

# The names that compilers look for. `ld` has a folder of its own, or a host GCC would take it.
function(install_alias name folder)
    if(WIN32) # Few users may make links there.
        install(PROGRAMS $<TARGET_FILE:amdgpu-ld> DESTINATION ${folder} RENAME ${name}.exe)
        return()
    endif()
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE from)
    file(RELATIVE_PATH target ${from} ${CMAKE_INSTALL_FULL_BINDIR}/amdgpu-ld)
    string(MAKE_C_IDENTIFIER ${folder} aliases)
    set(aliases ${CMAKE_CURRENT_BINARY_DIR}/${aliases})
    file(MAKE_DIRECTORY ${aliases})
    file(CREATE_LINK ${target} ${aliases}/${name} SYMBOLIC)
    install(FILES ${aliases}/${name} DESTINATION ${folder})
endfunction()
install_alias(ld.amdgpu ${CMAKE_INSTALL_BINDIR})
install_alias(ld.lld ${CMAKE_INSTALL_LIBEXECDIR}/amdgpu-ld)
install_alias(lld ${CMAKE_INSTALL_LIBEXECDIR}/amdgpu-ld)
install_alias(ld ${CMAKE_INSTALL_LIBEXECDIR}/amdgpu-ld/gcc)
# With these, libexec/amdgpu-ld passes for a ROCm toolkit, for programs that look for ld.lld in one.
install_alias(ld.lld ${CMAKE_INSTALL_LIBEXECDIR}/amdgpu-ld/bin)
install_alias(ld.lld ${CMAKE_INSTALL_LIBEXECDIR}/amdgpu-ld/llvm/bin)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/amdgpu-ld)
write_basic_package_version_file(amdgpu-ld-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT amdgpu-ld NAMESPACE amdgpu-ld:: FILE amdgpu-ld-targets.cmake
    DESTINATION ${package_folder})
configure_file(amdgpu-ld-config.cmake.in amdgpu-ld-config.cmake @ONLY)
install(FILES ${functions} ${CMAKE_CURRENT_BINARY_DIR}/amdgpu-ld-config.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/amdgpu-ld-config-version.cmake DESTINATION ${package_folder})

foreach(folder BINDIR INCLUDEDIR)
    file(RELATIVE_PATH to_${folder} ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_${folder}})
endforeach()
list(TRANSFORM static_needs PREPEND -l OUTPUT_VARIABLE private_libraries)
list(JOIN private_libraries " " private_libraries)
configure_file(amdgpu-ld.pc.in amdgpu-ld.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/amdgpu-ld.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A man page is a command's own --help, so the commands have to run here.
if(NOT WIN32 AND (NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR))
    foreach(command ${commands})
        set(program ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${command}>)
        add_custom_command(OUTPUT ${command}.1
            COMMAND ${CMAKE_COMMAND} "-DPROGRAM=${program}" -DPAGE=${command}.1
                -DVERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_SOURCE_DIR}/man-page.cmake
            DEPENDS ${command} man-page.cmake VERBATIM)
        list(APPEND pages ${CMAKE_CURRENT_BINARY_DIR}/${command}.1)
    endforeach()
    add_custom_target(amdgpu-ld-man ALL DEPENDS ${pages})
    foreach(name ld.amdgpu amdgpu-ld-lto)
        file(CONFIGURE OUTPUT ${name}.1 CONTENT ".so man1/amdgpu-ld.1\n")
        list(APPEND pages ${CMAKE_CURRENT_BINARY_DIR}/${name}.1)
    endforeach()
    install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
