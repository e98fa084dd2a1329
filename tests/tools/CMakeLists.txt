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

# It is loaded into programs that have no sanitizer. <linux/kfd_ioctl.h> wants only integer types
# from <drm/drm.h>, which few systems install.
file(CONFIGURE OUTPUT include/drm/drm.h CONTENT "#include <linux/types.h>\n")
add_library(mock-gpu MODULE gpu/mock_gpu.c)
set_target_properties(mock-gpu PROPERTIES C_VISIBILITY_PRESET default)
target_include_directories(mock-gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_compile_options(mock-gpu PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(mock-gpu PRIVATE -fno-sanitize=all)
target_link_libraries(mock-gpu PRIVATE pthread ${CMAKE_DL_LIBS})
