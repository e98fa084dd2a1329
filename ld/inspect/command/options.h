// The command line of amdgpu-inspect.
#pragma once

#include "inspect/inspect.h"

typedef struct {
    InspectOptions reading;
    VEC(InputSpec) inputs;

    // What to do. With none of these or --check or --extract, it prints the tables.
    bool table, summary, json, sizes, help, version;
    const char *html;
    TextVec baselines;

    // Which kernels, and in what order.
    GlobVec kernels;
    VEC(const Column *) sort_keys;
    bool reverse;
    uint64_t top; // 0 for all.

    uint64_t threads; // 0 for as many as there are cores.
    TextVec silenced_warnings;
} Request;

// Reports each argument that is wrong.
void request_parse(Task *task, Request *request, char **arguments);
Buffer request_help(Task *task);

bool request_takes_kernel(const Request *request, const char *name, const char *label);
