// .note.gnu.build-id, and .gnu_debuglink, which names a file by that id.
#pragma once

#include "model/link.h"

#define DEBUG_FILE_SUFFIX ".debug"

// --split-debug needs an id, whatever --build-id says.
static inline BuildId build_id_kind(const Config *config) {
    return config->build_id == BUILD_ID_NONE && config->split_debug ? BUILD_ID_SHA1
                                                                    : config->build_id;
}

// Gives both sections their sizes. What depends on the output's bytes is zero for now.
void size_build_id(Task *task, Link *link);

// Whether the id is a hash of the output, for which the writer must fill Link.part_hashes.
static inline bool build_id_is_computed(const Config *config) {
    return build_id_kind(config) != BUILD_ID_NONE && config->build_id != BUILD_ID_HEX;
}

// Once the output is made.
Str build_id_of(Task *task, const Link *link);
// Where the id lies in its output section.
uint64_t build_id_offset(const Link *link);
