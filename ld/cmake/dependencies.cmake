# Finds the libraries that the build needs, wherever CMAKE_PREFIX_PATH and the toolchain lead, and
# names all that are missing at once. Each becomes the target amdgpu-ld-uses-NAME. For the commands
# there is also amdgpu-ld-command-uses-NAME, which is the archive if they are static.
include(CheckCSourceCompiles)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

set(missing "")
set(archives "")

# `library` is empty for one that is used as a header alone.
function(use_library name header library package)
    string(TOUPPER AMDGPU_LD_${name} cached)
    find_path(${cached}_INCLUDE_DIR ${header} PATH_SUFFIXES lib${name})
    set(archive "")
    if(library)
        find_library(${cached}_LIBRARY NAMES ${library} lib${library} NAMES_PER_DIR)
        cmake_path(GET ${cached}_LIBRARY PARENT_PATH beside)
        find_library(${cached}_ARCHIVE lib${library}.a HINTS ${beside})
        set(archive ${${cached}_ARCHIVE})
    endif()
    if(NOT ${cached}_INCLUDE_DIR OR (library AND NOT ${cached}_LIBRARY))
        set(missing "${missing}  ${name}, with ${header} (Debian: ${package})\n" PARENT_SCOPE)
    endif()
    set(archives ${archives} ${archive} PARENT_SCOPE)

    foreach(target amdgpu-ld-uses-${name} amdgpu-ld-command-uses-${name})
        add_library(${target} INTERFACE)
        target_include_directories(${target} SYSTEM INTERFACE ${${cached}_INCLUDE_DIR})
    endforeach()
    target_link_libraries(amdgpu-ld-uses-${name} INTERFACE ${${cached}_LIBRARY})
    target_link_libraries(amdgpu-ld-command-uses-${name} INTERFACE
        $<IF:$<TARGET_EXISTS:amdgpu-ld-static-commands>,${archive},${${cached}_LIBRARY}>)
endfunction()

# In the order of a static link.
set(used_libraries z zstd iberty xxhash msgpack)
if(AMDGPU_LD_LIBELF)
    use_library(elf gelf.h elf "libelf-dev; or configure with -DAMDGPU_LD_LIBELF=OFF")
    list(PREPEND used_libraries elf)
endif()
use_library(z zlib.h z zlib1g-dev)
use_library(zstd zstd.h zstd libzstd-dev)
use_library(iberty demangle.h iberty libiberty-dev)
use_library(xxhash xxhash.h "" libxxhash-dev)
use_library(msgpack msgpack.h "" libmsgpack-dev)
use_library(yaml yaml.h yaml libyaml-dev)
if(missing)
    message(FATAL_ERROR "amdgpu-ld cannot find these libraries:\n${missing}"
        "Install them, or add the folder that they are installed under to CMAKE_PREFIX_PATH.")
endif()

# Many distributions keep archives in packages of their own, or have none.
if(AMDGPU_LD_STATIC_COMMAND)
    unset(AMDGPU_LD_LINKS_STATICALLY CACHE)
    if(NOT archives MATCHES "[A-Z_]+-NOTFOUND")
        set(CMAKE_REQUIRED_QUIET ON)
        set(CMAKE_REQUIRED_LINK_OPTIONS -static)
        set(CMAKE_REQUIRED_LIBRARIES ${archives} Threads::Threads)
        check_c_source_compiles("int main(void) { return 0; }" AMDGPU_LD_LINKS_STATICALLY)
    endif()
    if(AMDGPU_LD_LINKS_STATICALLY)
        add_library(amdgpu-ld-static-commands INTERFACE)
    else()
        message(STATUS "amdgpu-ld: the commands will use shared libraries, and start more slowly, "
            "since the C library or one of these has no archive: ${archives}")
    endif()
endif()
