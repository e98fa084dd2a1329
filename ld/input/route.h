// The inputs of a device link, which are read once and shared by the links of its targets.
#pragma once

#include "container/parts.h"
#include "input/unpack.h"

// Link.device, in the outer link and in that of each target.
typedef struct DeviceLink {
    const Link *outer;  // It has read the inputs, and does not change while the targets are linked.
    WantedVec targets;  // In the order of the bundle.
    bool *has_own_code; // By target: a plain object is for its very processor.
    FileParts output;
    ImageVec images; // By target, once it is linked.
} DeviceLink;

// A pass of the outer link: reads --offload-arch.
void choose_targets(Task *task, Link *link);
// A pass of the outer link: unpacks the containers, and reports inputs that suit no target.
void route_inputs(Task *task, Link *link);
// The first pass of a target's link, in place of read_inputs.
void take_inputs(Task *task, Link *link);
// After a target's link: warns of kernels that only the objects of its generic family have.
void report_family_kernels(Task *task, const Link *link);
