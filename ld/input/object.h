// Relocatable objects.
#pragma once

#include "model/config.h"
#include "model/file.h"

// Validates the file and sets its sections, groups and symbols; later passes trust the indices.
void object_parse(Task *task, const Config *config, InputFile *file);

// Adds the names that an unparsed object defines, in its order, as an archive's index would list
// them. Returns false if a name has a version, which an index cannot stand for.
bool object_defined_names(Task *task, const InputFile *file, StrVec *names);
