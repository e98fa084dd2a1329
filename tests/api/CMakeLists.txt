foreach(topic handles hooks prepared)
    add_executable(api-${topic} ${topic}.c)
    target_link_libraries(api-${topic} PRIVATE test-program)
    add_test(NAME api/${topic} COMMAND api-${topic})
endforeach()

add_test(NAME api/layers COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/layers.py)
