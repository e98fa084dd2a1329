// The passes that know the GPU, in the order in which they run. All but the first keep their
// results in Link.gpu.
#pragma once

#include "model/link.h"

// Sets Link.target from the objects and --mcpu. Also under -r.
void merge_targets(Task *task, Link *link);

// Makes Link.gpu, with the inputs' kernels, notes and resource records. Also under -r.
void survey_gpu_inputs(Task *task, Link *link);

// Defines the feature predicates that are still undefined.
void resolve_predicates(Task *task, Link *link);

// Makes the section for the merged note, and defines __lds_end. Also under -r.
void prepare_gpu(Task *task, Link *link);

// Follows each descriptor to its kernel's code.
void find_kernel_entries(Task *task, Link *link);

// Starts the call graph, if the link needs one, with what .amdgpu.info says of the live functions.
void read_resource_records(Task *task, Link *link);

// Gives the graph's functions their names and sizes. For LDS or a report, it adds all the others.
void find_functions(Task *task, Link *link);

// For LDS or a report: adds the calls and LDS uses that relocations show.
void infer_calls(Task *task, Link *link);

// Finds the graph's cycles. No function or call is added after this.
void condense_call_graph(Task *task, Link *link);

// Warns of a function that kernels of both wave sizes call.
void check_wave_sizes(Task *task, Link *link);

// Gives each LDS symbol its offset as its value, and each kernel its size.
void lay_out_lds(Task *task, Link *link);

// Writes what each kernel and all its callees need into its descriptor.
void propagate_resources(Task *task, Link *link);

// Replaces the metadata notes by one that lists the live kernels. Also under -r.
void merge_metadata(Task *task, Link *link);

// Only under -r, after mark_live and before sizes are known: takes the records of definitions that
// lost or died out of .amdgpu.info.
void prune_info(Task *task, Link *link);

// Only under -r, after layout: makes string offsets in .amdgpu.info count from the joined table.
void rebase_info(Task *task, Link *link);

// Warns of what a loader would refuse or get wrong in an amdhsa output.
void check_loadable(Task *task, Link *link);

// --print-kernels, --kernel-report and --call-graph.
void report_kernels(Task *task, Link *link);
