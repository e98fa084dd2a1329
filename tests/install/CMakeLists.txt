# Sanitizers need their own runtime in every program that uses the library.
if(AMDGPU_LD_SANITIZE OR NOT AMDGPU_LD_INSTALL)
    return()
endif()

# The arguments after the name are what the test needs.
function(add_install_test name)
    add_test(NAME install/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/requires ${ARGN} --
        ${GOLDEN} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test)
    # Installing writes a manifest into the build folder.
    set_tests_properties(install/${name} PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK install)
endfunction()

set(llvm /usr/lib/llvm-22)
add_install_test(names man)
add_install_test(c pkg-config)
add_install_test(cmake make ninja)
add_install_test(python ${PYTHON})
add_install_test(packages dpkg-shlibdeps file)
add_install_test(clang clang-22 ${llvm}/lib/LLVMgold.so ninja)
add_install_test(offload clang-22 ${llvm}/bin/clang-linker-wrapper ${llvm}/lib/libomptarget.so)
add_install_test(gcc /usr/amdgcn-amdhsa/bin/as)
add_install_test(separate clang-23)
# Debian has no clang 23, so a CI machine without micromamba skips it.
set_tests_properties(install/separate PROPERTIES ENVIRONMENT CI=)
