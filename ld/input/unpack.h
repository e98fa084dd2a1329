// Replaces the containers among the inputs by the objects and bitcode that they hold.
#pragma once

#include "input/fit.h"
#include "model/link.h"

typedef VEC(WantedTarget) WantedVec;

// InputFile.unpacked: what a container holds for the targets of a link.
typedef struct Unpacked {
    ImageVec *by_target;
    const char *offered; // The targets that it has code for, if it lacks a wanted one.
    bool has_code;       // For AMDGPU, and not yet linked.
    bool has_finished_code;
    HostNeeds host;
} Unpacked;

// From --mcpu, else the first plain object, else -plugin-opt=mcpu=.
WantedTarget wanted_target(Task *task, const Link *link);

// The pass of an ordinary link, which has one target.
void unpack_containers(Task *task, Link *link);

// Its two halves, for the device link. The first reads each container once, for all the targets,
// and reports those that lack one.
void unpack_for_targets(Task *task, Link *link, const WantedVec *targets);
// The second appends the container's images for one target as inputs, which are not yet parsed.
void unpack_add_images(Task *task, InputVec *inputs, const InputFile *container, size_t target);

// Parses, in parallel, the objects that are neither parsed nor covered by an index.
void parse_remaining_objects(Task *task, Link *link);
