// The answers to "why?". They only read the model, and cost nothing unless asked for.
#pragma once

#include "model/link.h"

// A pass right after resolution, so that it helps even when the link then fails:
// -t, -y, --why-extract and --reproduce.
void report_inputs(Task *task, Link *link);

// A pass after write_image: --why-live, --print-gc-sections, -Map, --cref, --print-memory-usage
// and --dependency-file.
void write_reports(Task *task, Link *link);

// Queues the --time-trace file, if it is asked for, from the passes that have ended.
void report_time_trace(Task *task, Link *link);
