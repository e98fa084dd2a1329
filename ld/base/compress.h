// zlib and zstd, for debug sections and offload bundles.
#pragma once

#include "base/arena.h"

// Numbered as in Elf64_Chdr.
typedef enum { CODEC_NONE, CODEC_ZLIB, CODEC_ZSTD } Codec;

// `size` is what the container claims. Fails with a message that starts with `what` if the claim
// is beyond the limits or the data does not bear it out.
Str decompress(Task *task, Codec codec, Str packed, uint64_t size, const char *what);
// The same, into the task's scratch buffer.
Str decompress_to_scratch(Task *task, Codec codec, Str packed, uint64_t size, const char *what);
// The size of the stream with which `packed` starts. If that is damaged, the size of `packed`.
size_t compressed_stream_size(Task *task, Codec codec, Str packed);

// Independent blocks can be compressed in parallel. Joined in order they are one zstd stream, or
// the body of one zlib stream. A `level` of 0 picks a fast one.
Str compress_block(Task *task, Codec codec, int level, Str plain, bool is_last);
