// What amdgpu-inspect shows of its findings, which it groups by target.
#pragma once

#include "inspect/command/options.h"

typedef struct {
    const char *target;
    size_t object_count;
    uint64_t bytes[BYTES_KIND_COUNT];
    VEC(const KernelFigures *) kernels;
} TargetGroup;

typedef VEC(TargetGroup) GroupVec;

// Both hold only the kernels that the request takes, in its order.
ObjectFiguresVec view_objects(Task *task, const Request *request, const FindingVec *findings);
GroupVec view_groups(Task *task, const Request *request, const FindingVec *findings);

void view_print_tables(Printer *printer, const Request *request, const GroupVec *groups);
void view_print_linkers(Printer *printer, const FindingVec *findings);
void view_print_sizes(Printer *printer, const GroupVec *groups);
void view_print_page(Printer *printer, const Request *request, const GroupVec *groups);
