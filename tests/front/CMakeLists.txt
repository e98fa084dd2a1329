# Unit tests of the parsers, which need nothing of the link itself.
set(source ${PROJECT_SOURCE_DIR}/ld)
file(GLOB script_sources CONFIGURE_DEPENDS ${source}/script/*.c)
set(options_sources actions.c args.c help.c option_table.c options.c response.c)
list(TRANSFORM options_sources PREPEND ${source}/driver/)

foreach(unit glob_index options script)
    add_executable(unit-${unit} ${unit}.c ${${unit}_sources})
    target_link_libraries(unit-${unit} PRIVATE amdgpu-ld-base cmocka)
    add_test(NAME unit/${unit} COMMAND unit-${unit})
endforeach()
target_compile_definitions(unit-options PRIVATE PROJECT_DIR="${PROJECT_SOURCE_DIR}")
