// .note.gnu.build-id.
#pragma once

#include "base/hash.h"
#include "model/link.h"

void size_build_id(Task *task, Link *link);

// Whether the id is a hash of the output, and so must be put in after the rest is written.
bool build_id_is_computed(const Link *link);

// From the hashes of the output's parts. Sets where in the file the returned bytes belong.
Str build_id_compute(Task *task, const Link *link, const XXH128_hash_t *parts, size_t count,
                     uint64_t *offset);
