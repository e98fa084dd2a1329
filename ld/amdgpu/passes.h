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

// Follows each descriptor to its kernel's code, and sees whose callees the compiler had to guess.
void find_kernel_entries(Task *task, Link *link);

// Finds each live kernel's entry in the metadata, and reads its figures. Also under -r.
void read_metadata(Task *task, Link *link);

// Starts the call graph, if the link needs one: where the functions of each object begin.
void find_functions(Task *task, Link *link);

// Adds what .amdgpu.info says of the live functions.
void read_resource_records(Task *task, Link *link);

// Adds what the machine code says of the functions without records that a kernel's budget depends
// on.
void decode_functions(Task *task, Link *link);

// Adds where calls through pointers can lead, which may take decoding the rest.
void follow_pointers(Task *task, Link *link);

// For LDS or a report: adds the calls and LDS uses that relocations show of the remaining code.
void infer_calls(Task *task, Link *link);

// Names the functions that only a label marks, and finds the cycles. The graph is complete now.
void condense_call_graph(Task *task, Link *link);

// Warns of a function with a record that kernels of both wave sizes call.
void check_wave_sizes(Task *task, Link *link);

// Gives each LDS symbol its offset as its value, and each kernel its size.
void lay_out_lds(Task *task, Link *link);

// Adds up what each function needs with all its callees.
void propagate_resources(Task *task, Link *link);

// Writes those needs into the kernels' descriptors, and reports what could not be proved.
void set_budgets(Task *task, Link *link);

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
