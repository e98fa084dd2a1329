// The passes of --split-debug, which moves the output's DWARF to a file of its own.
#pragma once

#include "model/link.h"

// Moves the debug sections from the layout's list to Link.debug_sections, before they are numbered.
void set_debug_aside(Task *task, Link *link);

// After write_image: makes the debug file, queues it for commit_output, and fills .gnu_debuglink.
void write_debug_file(Task *task, Link *link);
