// The scripts and lists among the inputs.
#pragma once

#include "model/link.h"

typedef enum {
    TEXT_SCRIPT,
    TEXT_DEFSYM,
    TEXT_VERSIONS,
    TEXT_SYMBOL_LIST,
    TEXT_RETAINED,
    TEXT_SYMBOL_ORDER
} TextKind;

// Adds what the text says to link->script, and remembers it in link->texts.
void parse_text(Task *task, Link *link, TextKind kind, const Source *source);

// Gives one target of a device link its own trees of the texts that the outer link has read.
void read_scripts_again(Task *task, Link *link, const Link *outer);
