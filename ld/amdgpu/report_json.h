// Reads JSON one value at a time, without building a tree: a saved report may be 100 MB.
#pragma once

#include "base/buffer.h"

// Each function fails, with the path, the line and the column, if it finds something else.
typedef struct {
    Task *task;
    const char *path;
    Str text;
    size_t at;
    bool is_at_start; // Of an object or an array, where no comma comes before the next item.
    Buffer unescaped;
} JsonReader;

JsonReader json_start(Task *task, const char *path, Str text);
// Checks that nothing but white space is left.
void json_finish(JsonReader *json);
_Noreturn void json_reject(const JsonReader *json, const char *cause);

// Goes into an object with '{', or into an array with '['.
void json_enter(JsonReader *json, char bracket);
// Each stops before the next value, or else goes past the closing bracket and returns false.
bool json_next_item(JsonReader *json);
bool json_next_key(JsonReader *json, Str *key);

// A key or a string lasts until the next is read.
Str json_string(JsonReader *json);
// A whole number that is not negative, or a boolean as 0 or 1. Returns false for null.
bool json_number(JsonReader *json, uint64_t *number);
void json_skip(JsonReader *json);
