# Unit tests of the parsers, and of other parts that need little of the link itself.
set(source ${PROJECT_SOURCE_DIR}/ld)
file(GLOB script_sources CONFIGURE_DEPENDS ${source}/script/*.c)
set(options_sources actions.c args.c help.c option_table.c options.c response.c
    response_windows.c)
list(TRANSFORM options_sources PREPEND ${source}/driver/)

set(frozen_sources ${source}/symbols/frozen.c)

foreach(unit frozen glob_index options script)
    add_executable(unit-${unit} ${unit}.c ${${unit}_sources})
    target_link_libraries(unit-${unit} PRIVATE amdgpu-ld-base cmocka)
    add_test(NAME unit/${unit} COMMAND unit-${unit})
endforeach()
target_compile_options(unit-frozen PRIVATE -UNDEBUG)
target_compile_definitions(unit-options PRIVATE PROJECT_DIR="${PROJECT_SOURCE_DIR}")
