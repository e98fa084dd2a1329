// The x86-64 object that --oformat=hip-host makes of a bundle.
#pragma once

#include "container/container.h"
#include "container/parts.h"

// `needs` joins those of all the host objects, and may repeat names.
FileParts hip_object_write(Task *task, const FileParts *bundle, const HostNeeds *needs);
