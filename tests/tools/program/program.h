// Seeded random programs, as a model that knows the right answer and as objects to link.
#pragma once

#include "amdgpu-ld/ld.h"
#include "image.h"

enum { MAX_FILES = 6, MAX_NODES = 600, MAX_REFS = 4, NONE = -1 };

typedef enum { EXECUTABLE, HIGH_EXECUTABLE, PIE, SHARED, OUTPUT_KINDS } OutputKind;
typedef enum { CODE, READ_ONLY, DATA, STRING } NodeKind;

// A way to refer to something: one relocation type, or a low and a high half.
typedef struct {
    enum { ADDRESS, DISTANCE, SLOT, BRANCH } form;
    uint32_t type, high_type;
    unsigned bytes;
} Way;

typedef struct {
    const Way *way;
    int target; // A node. If that has a name, the reference is to the name.
    int addend;
    bool by_section;
} Ref;

// One definition, marked by the local symbol "n<index>". All but strings have a section to
// themselves: padding, then an 8-byte tag, then 8 bytes for each reference.
typedef struct {
    NodeKind kind;
    int file;
    int name; // The global "g<name>", which is the index of its first node; or NONE.
    uint8_t binding, visibility;
    bool is_comdat;
    unsigned padding, align;
    const char *text;
    Ref refs[MAX_REFS];
    int ref_count;
} Node;

// Node 0 defines g0, the entry.
typedef struct {
    OutputKind kind;
    int file_count, node_count;
    Node nodes[MAX_NODES];
} Program;

typedef struct {
    char *bytes;
    size_t size;
} Blob;

typedef struct {
    Blob items[MAX_FILES];
    int count;
} Objects;

// The caller frees it.
Program *program_generate(unsigned seed);
// The node that a reference to `node` must reach.
int program_winner(const Program *program, int node);

static inline uint64_t node_tag(int node) {
    return 0x7a67000000000000 + (uint64_t)node;
}

Objects program_objects(const Program *program, bool explicit_addends);
void objects_free(Objects objects);

// `options` is split at spaces.
void add_options(amdgpu_ld *ld, const char *options);
// Adds the options for the program's kind of output, and the objects.
void add_program(amdgpu_ld *ld, const Program *program, Objects objects);
// A handle that prints its errors.
amdgpu_ld *new_linker(void);
// Links, copies the image and frees the handle. A failure fails the test.
Blob finish_link(amdgpu_ld *ld);
Blob link_program(const Program *program, Objects objects, const char *options);
// Frees `actual`.
void assert_same_bytes(Blob actual, Blob expected);
