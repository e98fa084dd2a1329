// Relocatable objects.
#pragma once

#include "model/config.h"
#include "model/file.h"

// Validates the file and sets its sections, groups and symbols; later passes trust the indices.
void object_parse(Task *task, const Config *config, InputFile *file);
