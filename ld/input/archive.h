// Archives: GNU, BSD and thin.
#pragma once

#include "model/link.h"

typedef struct {
    const InputFile *file;
    InputVec *members; // Set by archive_open_all. Those of a thin archive have a path but no bytes.
} Archive;

typedef VEC(Archive) ArchiveVec;

void archive_open_all(Task *task, ArchiveVec archives);
