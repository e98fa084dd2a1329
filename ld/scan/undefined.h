// References that nothing in the link satisfies.
#pragma once

#include "model/link.h"

// What a reference to this undefined symbol calls for; never POLICY_DEFAULT.
Policy undefined_policy(const Link *link, const Symbol *symbol);

// One message per symbol, with its first few references; then those of shared inputs.
void undefined_report(Task *task, const Link *link, const DynRelocLists *references);

void undefined_report_discarded(Task *task, const Link *link, DynReloc reference,
                                const Section *home);
