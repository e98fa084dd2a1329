// Loading files, and the lazy files that they need, in command-line order.
#pragma once

#include "model/link.h"

// After intern_inputs. Sets objects, shared_objects, internal, roots, assignments, entry_name and
// is_dynamic.
void resolve_symbols(Task *task, Link *link);

// Loads one more object, whose names are interned, and whatever it needs.
void resolve_file(Task *task, Link *link, InputFile *file);

// Refers to a name on behalf of an option, which may load a lazy file.
Symbol *resolve_reference(Task *task, Link *link, const char *name, unsigned binding,
                          const char *option);
