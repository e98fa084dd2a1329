// The likely cause of an undefined symbol.
#pragma once

#include "explain/near_miss.h"

// What has been found out about the link so far. Set `link`, and zero the rest.
typedef struct {
    const Link *link;
    bool has_sections, has_hip_units;
    StrMap sections; // By name, of those that __start_ and __stop_ can name.
    size_t hip_units;
} Causes;

// Adds notes to the latest message. `user` is the first file that refers to the symbol. Returns
// false if no cause is known.
bool causes_note(Task *task, Causes *causes, const Symbol *symbol, const InputFile *user,
                 const NearMiss *miss);
