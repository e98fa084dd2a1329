// Clang's offload bundles, plain and compressed: one file for each target, under an id.
#pragma once

#include "container/parts.h"
#include "container/reader.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

// HIP looks for the list of entries in this many bytes at the start of a plain bundle.
enum { BUNDLE_LIST_ROOM = 4096 };

// Adds the package of the bundle with which `bytes` starts, and returns the bundle's size.
uint64_t bundle_read(const Reader *reader, Str bytes, bool is_finished);
ImageVec bundle_inflate(Task *task, const Package *package, InflateTo where, Container *container);

// Whether an entry's id names AMDGPU code. If so, sets its target id.
bool bundle_id_target(Str id, Str *target);

// A plain bundle of linked code objects, in the order given, as clang writes it for HIP.
FileParts bundle_write(Task *task, const ImageVec *images);
// The size of its list of entries, for which only the images' targets are needed.
uint64_t bundle_list_size(const ImageVec *images);
FileParts bundle_compress(Task *task, const FileParts *plain);
