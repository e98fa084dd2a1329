# What other projects see: the same targets and function from add_subdirectory and FetchContent as
# from find_package, and the installed tree. Every path in that tree is relative, so it can be moved.
set(exported amdgpu-ld amdgpu-as amdgpu-ld-shared amdgpu-ld-static amdgpu-relocs)
add_executable(amdgpu-ld::amdgpu-ld ALIAS amdgpu-ld)
add_executable(amdgpu-ld::amdgpu-as ALIAS amdgpu-as)
foreach(target amdgpu-ld-shared amdgpu-ld-static amdgpu-relocs)
    string(REGEX REPLACE ".*-" "" name ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    add_library(amdgpu-ld::${name} ALIAS ${target})
endforeach()
include(amdgpu-code-object.cmake)

if(NOT AMDGPU_LD_INSTALL)
    return()
endif()

install(TARGETS ${exported} EXPORT amdgpu-ld)
install(TARGETS amdgpu-ld-lto)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/amdgpu-ld TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scripts/ldscripts
    DESTINATION ${CMAKE_INSTALL_DATADIR}/amdgpu-ld)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

# The names that compilers look for. `ld` has a folder of its own, or a host GCC would take it.
function(install_alias name folder)
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE from)
    file(RELATIVE_PATH target ${from} ${CMAKE_INSTALL_FULL_BINDIR}/amdgpu-ld)
    file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder})
endfunction()
install_alias(ld.amdgpu ${CMAKE_INSTALL_BINDIR})
install_alias(ld.lld ${CMAKE_INSTALL_LIBEXECDIR}/amdgpu-ld)
install_alias(lld ${CMAKE_INSTALL_LIBEXECDIR}/amdgpu-ld)
install_alias(ld ${CMAKE_INSTALL_LIBEXECDIR}/amdgpu-ld/gcc)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/amdgpu-ld)
write_basic_package_version_file(amdgpu-ld-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT amdgpu-ld NAMESPACE amdgpu-ld:: FILE amdgpu-ld-targets.cmake
    DESTINATION ${package_folder})
install(FILES amdgpu-ld-config.cmake amdgpu-code-object.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/amdgpu-ld-config-version.cmake DESTINATION ${package_folder})

foreach(folder BINDIR INCLUDEDIR)
    file(RELATIVE_PATH to_${folder} ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_${folder}})
endforeach()
configure_file(amdgpu-ld.pc.in amdgpu-ld.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/amdgpu-ld.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A man page is a command's own --help, so the commands have to run here.
if(NOT CMAKE_CROSSCOMPILING)
    foreach(command amdgpu-ld amdgpu-as)
        add_custom_command(OUTPUT ${command}.1
            COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${command}> -DPAGE=${command}.1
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
