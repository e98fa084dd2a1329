# page.html becomes the items of an array.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.html)
file(READ page.html page HEX)
string(REGEX REPLACE "(..)" "0x\\1," page "${page}00")
file(CONFIGURE OUTPUT page.inc CONTENT "${page}\n")

add_command(amdgpu-inspect main.c options.c page.c views.c ../../cli/guard.c)
target_include_directories(amdgpu-inspect PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(amdgpu-inspect PRIVATE amdgpu-ld-internal)
