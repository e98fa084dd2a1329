// Reads the code objects in finished files: bare, in bundles and offload binaries, or inside the
// host's programs, libraries, objects and archives.
#pragma once

#include "amdgpu/report.h"
#include "base/glob.h"

typedef enum {
    BYTES_CODE,
    BYTES_DATA,
    BYTES_METADATA,
    BYTES_SYMBOLS,
    BYTES_DWARF,
    BYTES_BITCODE,
    BYTES_OTHER, // Headers, relocations and padding.
    BYTES_KIND_COUNT,
} BytesKind;

// One code object, or one module of bitcode.
typedef struct {
    const char *target;
    ObjectFigures *figures; // Null for bitcode.
    bool is_linked;
    const char *linker; // As .comment names it, or null.
    uint64_t bytes[BYTES_KIND_COUNT];
} Finding;

typedef VEC(Finding) FindingVec;

typedef struct {
    GlobVec targets; // If there are any, the rest are passed by.
    bool check;      // Warn of what check_code_object finds.
    bool with_arguments, with_linkers, no_demangle;
    const char *extract_to; // A folder that exists, or null.
    // Called after each piece of work, from any thread.
    void (*progress)(void *user, size_t done, size_t total);
    void *user;
} InspectOptions;

// Whether a pattern matches the target id, or its processor alone.
bool inspect_takes_target(const InspectOptions *options, const char *target);

// `inputs` are paths and memory. What is damaged gets an error, and the rest is still read. The
// findings are in the order of the inputs, and borrow nothing from them.
FindingVec inspect_inputs(Task *task, const InspectOptions *options, const InputSpec *inputs,
                          size_t count);
