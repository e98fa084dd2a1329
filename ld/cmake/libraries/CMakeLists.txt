# For scripts/release: builds the libraries that a release contains, from Debian's source packages.
#
# Every platform gets the same versions, since another zlib or zstd may compress to other bytes. And
# nobody ships what is needed: archives that can go into a shared library, for an old glibc and for
# Windows. Only the parts that we use are compiled, in a fraction of the time of their own builds.
cmake_minimum_required(VERSION 3.21)
project(libraries LANGUAGES C)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
add_compile_options(-O2 -w -ffunction-sections -fdata-sections)

# Finds the folder of a source package, and installs its licence.
function(use_package package)
    file(GLOB licence ${SOURCES}/${package}-*/debian/copyright)
    install(FILES ${licence} DESTINATION licenses RENAME ${package}.txt)
    string(REPLACE /debian/copyright "" folder "${licence}")
    set(from ${folder} PARENT_SCOPE)
endfunction()

function(add_archive name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;HEADERS;INCLUDE;DEFINE")
    foreach(list arg_SOURCES arg_HEADERS arg_INCLUDE)
        list(TRANSFORM ${list} PREPEND ${from}/)
    endforeach()
    file(GLOB sources ${arg_SOURCES})
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC ${arg_INCLUDE})
    target_compile_definitions(${name} PRIVATE ${arg_DEFINE})
    install(TARGETS ${name} DESTINATION lib)
    install(FILES ${arg_HEADERS} DESTINATION include)
endfunction()

use_package(zlib)
add_archive(z SOURCES adler32.c compress.c crc32.c deflate.c inf*.c trees.c uncompr.c zutil.c
    HEADERS zlib.h zconf.h INCLUDE .)

use_package(libzstd)
add_archive(zstd SOURCES lib/common/*.c lib/compress/*.c lib/decompress/*.c
    HEADERS lib/zstd.h lib/zstd_errors.h DEFINE ZSTD_DISABLE_ASM XXH_PRIVATE_API)

use_package(libyaml)
add_archive(yaml SOURCES src/api.c src/parser.c src/reader.c src/scanner.c
    HEADERS include/yaml.h INCLUDE include
    DEFINE YAML_DECLARE_STATIC YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=0 YAML_VERSION_PATCH=0
        YAML_VERSION_STRING="")

use_package(libiberty)
add_archive(iberty SOURCES libiberty/cp-demangle.c
    HEADERS include/demangle.h include/libiberty.h include/ansidecl.h INCLUDE include
    DEFINE HAVE_STDLIB_H HAVE_STRING_H HAVE_LIMITS_H HAVE_DECL_BASENAME)

if(NOT WIN32)
    use_package(elfutils)
    file(CONFIGURE OUTPUT elf/config.h CONTENT "#include <eu-config.h>\n")
    add_archive(elf SOURCES libelf/*.c HEADERS libelf/libelf.h libelf/gelf.h INCLUDE libelf lib
        DEFINE _GNU_SOURCE HAVE_CONFIG_H HAVE_ERROR_H HAVE_MREMAP HAVE_VISIBILITY HAVE_DECL_MEMPCPY
            HAVE_DECL_MEMRCHR HAVE_DECL_RAWMEMCHR HAVE_DECL_POWEROF2 HAVE_DECL_REALLOCARRAY)
    target_include_directories(elf PRIVATE ${PROJECT_BINARY_DIR}/elf)
    target_link_libraries(elf PRIVATE z)
endif()

# These two are used as headers alone.
install(FILES /usr/include/xxhash.h /usr/include/msgpack.h DESTINATION include)
install(DIRECTORY /usr/include/msgpack DESTINATION include)
install(FILES /usr/share/doc/libxxhash-dev/copyright DESTINATION licenses RENAME xxhash.txt)
install(FILES /usr/share/doc/libmsgpack-dev/copyright DESTINATION licenses RENAME msgpack-c.txt)
