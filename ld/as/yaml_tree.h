// A YAML document as a tree of typed nodes.
#pragma once

#include "as/state.h"

typedef struct Node Node;
struct Node {
    enum {
        NODE_NEGATIVE,
        NODE_UNSIGNED,
        NODE_BOOL,
        NODE_FLOAT,
        NODE_STRING,
        NODE_LIST,
        NODE_MAP
    } kind;
    size_t line, column;
    uint64_t number;
    double real;
    Str text;
    VEC(Node) items; // In a map, keys and values take turns, sorted by key.
};

typedef struct {
    Assembler *as;
    Place start;
    Node root; // A map.
} Document;

// `text` stands at `start`.
Document document_read(Assembler *as, Place start, Str text);
_Noreturn void document_fail(const Document *document, const Node *node, const char *cause);
// Null if the map has no such key.
const Node *node_value(const Node *map, const char *key);
