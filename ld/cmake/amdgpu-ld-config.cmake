# Read by find_package(amdgpu-ld).
include("${CMAKE_CURRENT_LIST_DIR}/amdgpu-ld-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/amdgpu-code-object.cmake")
