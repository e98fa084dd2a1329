option(AMDGPU_LD_FUZZER "Build the libFuzzer program, for scripts/fuzz" OFF)

set(wrap_reads LINKER:--wrap=file_read,--wrap=file_try_read,--wrap=file_read_or_offer)

add_library(fuzz-harness OBJECT case.c files.c grammar.c mutate.c run.c targets.c)
target_include_directories(fuzz-harness PUBLIC .)
target_link_libraries(fuzz-harness PUBLIC amdgpu-as-lib amdgpu-ld-internal)
target_link_options(fuzz-harness PUBLIC ${wrap_reads}
    LINKER:--wrap=file_exists,--wrap=file_read_at,--wrap=file_read_again
    LINKER:--wrap=file_make_directories)

add_executable(fuzz-replay replay.c)
target_link_libraries(fuzz-replay PRIVATE fuzz-harness)

if(AMDGPU_LD_FUZZER)
    # The harness's own branches would only distract the fuzzer.
    target_compile_options(fuzz-harness PRIVATE -fno-sanitize=fuzzer-no-link)
    add_executable(fuzzer fuzzer.c)
    target_link_libraries(fuzzer PRIVATE fuzz-harness)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

foreach(program ld as)
    get_target_property(folder amdgpu-${program} SOURCE_DIR)
    get_target_property(sources amdgpu-${program} SOURCES)
    get_target_property(libraries amdgpu-${program} LINK_LIBRARIES)
    list(TRANSFORM sources PREPEND ${folder}/)
    add_executable(fuzz-record-${program} record.c ${sources})
    target_compile_definitions(fuzz-record-${program} PRIVATE RECORDED_PROGRAM="amdgpu-${program}")
    target_link_libraries(fuzz-record-${program} PRIVATE ${libraries})
    target_link_options(fuzz-record-${program} PRIVATE ${wrap_reads} LINKER:--wrap=main)
endforeach()

set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
add_test(NAME fuzz/seeds
    COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py ${PROJECT_BINARY_DIR} ${seeds})
add_test(NAME fuzz/damage COMMAND fuzz-replay --damage 0 2000 ${seeds})
set_tests_properties(fuzz/seeds PROPERTIES FIXTURES_SETUP seeds)
set_tests_properties(fuzz/damage PROPERTIES FIXTURES_REQUIRED seeds)
