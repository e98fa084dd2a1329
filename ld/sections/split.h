// Cutting sections into the pieces that live and die singly.
#pragma once

#include "model/link.h"

// Inflates compressed sections, and sets the pieces of mergeable and .eh_frame sections.
void split_sections(Task *task, Link *link);
