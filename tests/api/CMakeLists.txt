foreach(topic handles hooks)
    add_executable(api-${topic} ${topic}.c)
    target_link_libraries(api-${topic} PRIVATE test-program)
    add_test(NAME api/${topic} COMMAND api-${topic})
endforeach()

add_test(NAME api/layers COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/layers.py)

# Sanitizers add names, globals and libraries of their own.
if(NOT AMDGPU_LD_SANITIZE)
    add_test(NAME api/library COMMAND ${GOLDEN} ${CMAKE_CURRENT_SOURCE_DIR})
endif()
