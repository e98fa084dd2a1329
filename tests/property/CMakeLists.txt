add_executable(property properties.c meaning.c)
target_link_libraries(property PRIVATE test-program)
add_test(NAME property COMMAND property)
