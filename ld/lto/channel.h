// The conversation between a link and its worker, the process that holds LLVM.
//
// The link sends frames, and the worker answers each request with any number of frames and then
// FRAME_DONE. Both programs come from one build, so numbers and structs travel as they are.
#pragma once

#include "base/arena.h"

#include <limits.h>

// The first argument that makes amdgpu-ld-lto a worker. Its standard input is then the channel.
#define WORKER_ARGUMENT "--lto-worker"

typedef enum {
    // Facts for a later request. They get no answer.
    FRAME_OPTION,      // An LTO option, in the spelling of LLVM's plugin.
    FRAME_OUTPUT,      // The output's path; the number is an OutputKind.
    FRAME_LIBLTO,      // The path of a libLTO, for options that the loaded library cannot do.
    FRAME_FILE_NAME,   // Of the next FRAME_READ.
    FRAME_RESOLUTIONS, // Of the loaded file with this number, in the order of loading.
    FRAME_SECTION,     // The link refers to __start_ or __stop_ of the section with this name.

    // Requests.
    FRAME_LOAD,    // A library's path. FRAME_DONE has LLVM's major number and version, if known.
    FRAME_START,   // FRAME_DONE has the name of the back end that suits the library and options.
    FRAME_READ,    // A bitcode file. FRAME_DONE has its symbols: see below.
    FRAME_COMPILE, // The number of FRAME_DONE is 1 if the worker has written the final product.

    // Answers.
    FRAME_ERROR, // The lines of a message; the number is its MessageId.
    FRAME_WARNING,
    FRAME_OBJECT,
    FRAME_DONE,
} FrameKind;

// A symbol travels as a byte for its BitcodeKind, a byte for its visibility, its name and its
// COMDAT's name. Each name ends in a NUL, and the second may be empty.

// The numbers are those of the plugin interface.
typedef enum { OUTPUT_RELOCATABLE, OUTPUT_EXECUTABLE, OUTPUT_SHARED, OUTPUT_PIE } OutputKind;

typedef struct {
    FrameKind kind;
    uint32_t number;
    Str bytes; // When received, it is aligned for any record, and followed by a NUL.
} Frame;

// Both return false if the other side has gone.
bool channel_send(int channel, Frame frame);
bool channel_receive(Task *task, int channel, Frame *frame);

// Finds the program `name` in the folder of the running one. Returns false and sets errno if that
// folder is unknown.
bool program_beside(char path[PATH_MAX], const char *name);
