// Link-time optimisation: the loaded bitcode becomes objects, which take its place.
#pragma once

#include "model/link.h"

// Afterwards `objects` holds only ELF files, and they or `internal` own every symbol.
void compile_bitcode(Task *task, Link *link);
