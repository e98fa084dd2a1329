// The bytes of a file, or of one section, as a list of parts that can each be made alone.
#pragma once

#include "base/hash.h"
#include "output/relocate.h"

// Most parts have about this size or less, so that one stays in the cache until it is written out.
enum { PART_SIZE = 256 << 10, COST_PER_OUTPUT_BYTE = 1 };

typedef enum {
    PART_BYTES,
    PART_FILL,
    PART_SECTIONS, // Neighbouring sections, whole, with zeros between them.
    PART_RANGE,    // A range of one input section.
    PART_MADE,     // A part of a synthetic section.
} PartKind;

typedef struct {
    uint64_t offset, size;
    PartKind kind;
    uint32_t fill; // PART_FILL: the pattern, turned to start at `offset`.
    union {
        const char *bytes;
        struct {
            Section *const *items;
            size_t count;
        } sections;
        SectionRange range;
        struct {
            const Synthetic *section;
            size_t index;
        } made;
    };
} Part;

// Parts ascend, and zeros fill the gaps. They depend on the layout alone, and not on the threads.
typedef struct {
    const Link *link;
    VEC(Part) parts;
    XXH128_hash_t *hashes; // If not null, it receives the hash of each part as that is made.
} Contents;

void contents_add_bytes(Task *task, Contents *contents, uint64_t offset, Str bytes);

// Adds the contents of an output section that starts at `offset`.
void contents_add_output(Task *task, Contents *contents, const OutputSection *output,
                         uint64_t offset);

// Makes the bytes of one part at `to`.
void contents_render_part(Task *task, const Contents *contents, size_t index, char *to);

// Groups the parts into chunks, each a fair share of work for one thread. Returns the index of each
// chunk's first part, and then the count of parts.
IndexVec contents_chunks(Task *task, const Contents *contents);

// Makes all `size` bytes in the arena.
char *contents_render(Task *task, const Contents *contents, uint64_t size);
