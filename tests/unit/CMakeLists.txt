# One program for each file. symbol_table.c is the only module of the linker proper that they need.
file(GLOB units CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(TRANSFORM units REPLACE "\\.c$" "")
foreach(unit ${units})
    add_executable(unit-${unit} ${unit}.c)
    target_link_libraries(unit-${unit} PRIVATE amdgpu-ld-base cmocka)
    add_test(NAME unit/${unit} COMMAND unit-${unit})
endforeach()
target_sources(unit-symbol_table PRIVATE ${PROJECT_SOURCE_DIR}/ld/model/symbol_table.c)
