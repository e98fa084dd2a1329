// The passes of the one layout engine, in the order in which they run.
#pragma once

#include "model/link.h"

// Turns the script into statements, output sections, matches and regions.
void plan_layout(Task *task, Link *link);

// Makes the symbols of the assignments that will run count as defined. After match_sections, which
// leaves out the assignments of /DISCARD/ and of sections whose constraint fails.
void declare_script_symbols(Task *task, Link *link);

// Makes each of them an alias, a constant or late. After every other definition.
void bind_script_symbols(Task *task, Link *link);

// Puts each live section into an output section.
void gather_sections(Task *task, Link *link);

// Orders the members of each output section: by the script's SORT keywords, --sort-section,
// --symbol-ordering-file and constructor priority.
void sort_members(Task *task, Link *link);

// Replaces the sections of strings and constants by the ones that they will be merged into.
void group_mergeable_sections(Task *task, Link *link);

// Finds out which late symbols are addresses and which are constants, as the scan must know.
void classify_late_symbols(Task *task, Link *link);

// Sizes the build id and the dynamic tables.
void size_sections(Task *task, Link *link);

// Drops empty output sections, and orders the rest: sets `sections`.
void order_sections(Task *task, Link *link);

// Sizes what depends on that list: .dynamic, kept relocations, groups, .symtab and .shstrtab.
void size_tables(Task *task, Link *link);

// Sets `segments`, each with its sections.
void create_segments(Task *task, Link *link);

// Sets addresses, sizes, script symbols and the entry point.
void assign_addresses(Task *task, Link *link);

// Reports the relocations that NOCROSSREFS forbids.
void check_cross_references(Task *task, Link *link);

// Sets file offsets, and completes the segments.
void assign_offsets(Task *task, Link *link);
