foreach(suite cases encodings inputs)
    add_executable(as-${suite} ${suite}.c harness.c)
    target_link_libraries(as-${suite} PRIVATE amdgpu-as-lib cmocka)
    add_test(NAME as/${suite} COMMAND as-${suite} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

add_test(NAME as/command COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/command.sh
    $<TARGET_FILE:amdgpu-as> ${PROJECT_SOURCE_DIR}/docs/example/kernel.s)
