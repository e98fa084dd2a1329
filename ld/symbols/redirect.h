// References that mean another symbol than they name.
#pragma once

#include "model/link.h"

// For --wrap, and for references to a default version by its full name.
void redirect_references(Task *task, Link *link);

// For a name in a script or an option: the definition that it is redirected to, or null.
const Symbol *redirect_find(const Link *link, const char *name);
