// Decides which of a container's images suit the target of a link.
#pragma once

#include "container/container.h"
#include "target/target_id.h"

typedef struct {
    TargetId id;
    const char *origin; // For messages: an option or a file. Null if nothing names a target.
    // The output will be labelled with this id, so code may not narrow a setting that is "any".
    bool is_exact;
} WantedTarget;

// 0 if code for `id` cannot be linked for the target. Otherwise the closer it fits, the higher.
unsigned fit_of(TargetId id, const WantedTarget *wanted);

// Adds the images that the link takes from a package. Fails if the choice is ambiguous.
void fit_choose(Task *task, const Package *package, const ImageVec *images,
                const WantedTarget *wanted, ImageVec *chosen);

// "gfx90a, gfx1100"
const char *fit_list_targets(Task *task, const ImageVec *images);
