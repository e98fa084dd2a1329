// The link, as a list of passes.
#pragma once

#include "driver/messages.h"
#include "model/link.h"

// Returns whether the link succeeded.
bool run_passes(Task *task, Link *link, MessageSink *sink);
