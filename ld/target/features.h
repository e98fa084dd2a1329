// LLVM's target features, for the predicates that ask about them.
#pragma once

#include "target/processors.h"

typedef struct Feature Feature;

// The name has '_' where LLVM's has '-'. Null if there is none.
const Feature *feature_by_name(Str name);
// `processor` is not generic: ask about each member instead.
bool feature_is_in(const Feature *feature, const Processor *processor);
