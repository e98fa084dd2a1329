find_program(PYTHON python3 REQUIRED)
set(GOLDEN ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/tools/golden.py --build ${PROJECT_BINARY_DIR})

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
    get_filename_component(folder ${suite} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
