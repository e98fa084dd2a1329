// Offload bundles, plain and compressed: one object or bitcode file per target.
#pragma once

#include "model/link.h"

typedef struct {
    TargetId id;
    const char *origin; // For messages: an option or a file. Null if nothing names a target.
} WantedTarget;

// From --mcpu, else the first plain object, else -plugin-opt=mcpu=.
WantedTarget bundle_wanted_target(Task *task, const Link *link);

// Turns each bundle among the inputs into its entry for that target. Leaves input->file null for an
// archive member that has none.
void bundle_open_inputs(Task *task, Link *link);
