// The output as a list of byte ranges, each of which can be made by itself.
#pragma once

#include "sections/relocate.h"

enum { CHUNK_SIZE = 256 << 10, COST_PER_OUTPUT_BYTE = 1 };

typedef enum { SLICE_BYTES, SLICE_FILL, SLICE_INPUT, SLICE_PART } SliceKind;

typedef struct {
    uint64_t offset, size;
    SliceKind kind;
    uint32_t fill; // SLICE_FILL: the pattern, turned to start at `offset`.
    union {
        const char *bytes;
        SectionRange input;
        struct {
            const Synthetic *made;
            size_t part;
        };
    };
} Slice;

typedef VEC(Slice) SliceVec;

// Neighbouring slices that one thread makes in one buffer. Zeros fill the gaps.
typedef struct {
    const Slice *first, *end;
    uint64_t offset, size;
} Chunk;

typedef VEC(Chunk) ChunkVec;

void slices_add_bytes(Task *task, SliceVec *slices, uint64_t offset, Str bytes);

// The contents of an output section that starts at `offset`.
void slices_add_output(Task *task, SliceVec *slices, const OutputSection *output, uint64_t offset);

// The slices must ascend. The result depends on them alone, not on the threads.
ChunkVec slices_chunk(Task *task, const SliceVec *slices);

void chunk_render(Task *task, const Link *link, const Chunk *chunk, char *to);

// Renders into `image`, the gaps and the rest up to `size` as zeros.
void chunks_render_all(Task *task, const Link *link, const ChunkVec *chunks, char *image,
                       uint64_t size);
