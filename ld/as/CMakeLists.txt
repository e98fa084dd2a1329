# Everything but main is a library, so that tests and fuzzers can assemble in memory.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(amdgpu-as-lib STATIC ${sources})
target_link_libraries(amdgpu-as-lib PUBLIC amdgpu-ld-base amdgpu-ld-command-uses-yaml m)

add_command(amdgpu-as main.c)
target_link_libraries(amdgpu-as PRIVATE amdgpu-as-lib)
