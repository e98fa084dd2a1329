// The queue of functions to decode, for the pass that finds more of them behind pointers.
#pragma once

#include "amdgpu/call_graph.h"

typedef struct Decoder Decoder;
typedef VEC(CodePlace) CodePlaceVec;

// Queues a function, unless it is null or its needs have a source already. `link` is the first SGPR
// of its return address.
void decoder_request(Task *task, Decoder *decoder, Function *function, unsigned link);

// Decodes the queue and all that it calls. Appends the addresses of code that the functions decoded
// so far take, but for those that an earlier call gave.
void decoder_run(Task *task, Decoder *decoder, CodePlaceVec *taken);
