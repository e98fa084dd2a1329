# These read ELF through libelf and share no code with the linker, so a mistake cannot cancel out.
add_library(test-image STATIC image.c)
target_include_directories(test-image PUBLIC .)
target_link_libraries(test-image PUBLIC elf z zstd)

file(GLOB dump_sources CONFIGURE_DEPENDS dump/*.c)
find_library(MSGPACK_LIBRARY NAMES msgpack-c msgpackc REQUIRED)
add_executable(dump ${dump_sources})
target_link_libraries(dump PRIVATE test-image ${MSGPACK_LIBRARY})

add_executable(poke poke.c)
target_link_libraries(poke PRIVATE test-image)

add_library(test-program STATIC program/generate.c program/object.c program/linking.c)
target_link_libraries(test-program PUBLIC test-image amdgpu-ld-static cmocka)
