find_program(PYTHON python3 REQUIRED)

# CTest names the tests that it skipped. This file adds the reasons, at the end of the run.
set(skips ${PROJECT_BINARY_DIR}/skipped.txt)
file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake
    "set(CTEST_CUSTOM_PRE_TEST [[truncate -s 0 \"${skips}\"]])\n"
    "set(CTEST_CUSTOM_POST_TEST [[sort -t: -k2 \"${skips}\"]])\n")
set(GOLDEN ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/tools/golden.py --build ${PROJECT_BINARY_DIR}
    --skips ${skips})

# The arguments after the name go to golden.py.
function(add_golden_test name)
    add_test(NAME ${name} COMMAND ${GOLDEN} ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# Each .test file, in whatever folder, is a CTest that is named by its path.
file(GLOB_RECURSE golden_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.test)
list(TRANSFORM golden_tests REPLACE "\\.test$" "")
if(NOT AMDGPU_LD_INSTALL)
    list(FILTER golden_tests EXCLUDE REGEX "^install/")
endif()
foreach(name ${golden_tests})
    add_golden_test(${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test)
    if(name MATCHES "^install/") # Installing writes a manifest into the build folder.
        set_tests_properties(${name} PROPERTIES RESOURCE_LOCK install)
    endif()
endforeach()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
    get_filename_component(folder ${suite} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
