# One CTest for each folder of .test files.
file(GLOB areas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.test)
list(TRANSFORM areas REPLACE "/.*" "")
list(REMOVE_DUPLICATES areas)
foreach(area ${areas})
    add_test(NAME golden/${area} COMMAND ${GOLDEN} ${CMAKE_CURRENT_SOURCE_DIR}/${area})
endforeach()
