// References that mean another symbol than they name.
#pragma once

#include "model/link.h"

// For --wrap, and for references to a default version by its full name.
void redirect_references(Task *task, Link *link);
