// Adds source files and lines to a message, just before it is delivered.
#pragma once

#include "base/diag.h"
#include "base/strmap.h"

// What has been read of the inputs' DWARF. A zeroed one is empty.
typedef struct {
    StrMap by_file;
} Sources;

// The message's text, with "a.c:12 in " before each place whose source is known. It never fails.
const char *explain_sources(Task *task, Sources *sources, const Message *message);
