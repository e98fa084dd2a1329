// The passes of the device link that come after its inputs are read.
#pragma once

#include "model/link.h"

// Writes the archive of --reproduce, which is one for all targets.
void report_device_inputs(Task *task, Link *link);
// Under --oformat=hip-host, reports the host objects whose kernels cannot be registered.
void check_host_objects(Task *task, Link *link);
// Runs an ordinary link for each target, and takes over their images, messages and reports.
void link_targets(Task *task, Link *link);
// Makes the bundle, compresses it and wraps it in a host object, as the options say.
void pack_targets(Task *task, Link *link);
// As write_image, and queues the dependency file.
void write_device_output(Task *task, Link *link);
