add_library(faulty-plugin MODULE faulty_plugin.c)
set_target_properties(faulty-plugin PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)

add_library(sealed-liblto MODULE sealed_liblto.c)
target_link_libraries(sealed-liblto PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(sealed-liblto PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
