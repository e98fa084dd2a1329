add_library(faulty-plugin MODULE faulty_plugin.c)
set_target_properties(faulty-plugin PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)
