// The table of contents of a link: its passes, in six phases and in the order in which they run.
// A pass reads what earlier ones left in the Link. Each row is one bar of --time-trace.
#include "driver/passes.h"

#include "amdgpu/passes.h"
#include "driver/device.h"
#include "input/bitcode.h"
#include "input/index.h"
#include "input/load.h"
#include "input/route.h"
#include "layout/passes.h"
#include "output/debug_relocs.h"
#include "output/eh_frame.h"
#include "output/reports.h"
#include "output/split_debug.h"
#include "output/write.h"
#include "scan/scan.h"
#include "sections/gc.h"
#include "sections/icf.h"
#include "sections/match.h"
#include "sections/merge.h"
#include "sections/split.h"
#include "symbols/define.h"
#include "symbols/duplicates.h"
#include "symbols/export.h"
#include "symbols/frozen.h"
#include "symbols/intern.h"
#include "symbols/just_symbols.h"
#include "symbols/lto.h"
#include "symbols/redirect.h"
#include "symbols/reserved.h"
#include "symbols/resolve.h"
#include "symbols/versions.h"
#include "synthetic/create.h"
#include "synthetic/got.h"
#include "system/system.h"

typedef enum {
    ALWAYS,
    FINAL_ONLY,
    PARTIAL_ONLY, // Under -r.
    TARGET_ONLY,  // In the link for one target of a device link.
    NOT_TARGET,
} When;

typedef void PassFn(Task *task, Link *link);

typedef struct {
    const char *name;
    PassFn *run;
    When when;
    PassFn *explain; // Still runs if the pass ends with errors.
} Pass;

static const Pass passes[] = {
    // ==== Read: find out which files take part, and for which processor.

    // Open the files and scripts of the command line, and check their headers.
    {"read inputs", read_inputs, NOT_TARGET},
    // Replace each bundle or offload binary by its entry for this target.
    {"unpack containers", unpack_containers, NOT_TARGET},
    // In a device link, the outer link has done both already.
    {"take inputs", take_inputs, TARGET_ONLY},
    // Add the libraries that .deplibs sections name.
    {"add dependent libraries", add_dependent_libraries},
    // Have LLVM list the symbols of each bitcode file.
    {"read bitcode", read_bitcode},
    // Take the addresses that --just-symbols gives.
    {"read symbol files", read_symbol_files},
    // Choose a definition for each name, loading archive members as they are needed.
    {"intern names", intern_inputs}, // Finds the one Symbol of each global name.
    {"resolve symbols", resolve_symbols, .explain = report_inputs},
    // Answer --trace and --why-extract now, since they explain links that go on to fail.
    {"report inputs", report_inputs},
    // LLVM cannot compile a name that is defined twice.
    {"report bitcode duplicates", report_bitcode_duplicates},
    // Replace the bitcode by the objects that LLVM makes of it.
    {"compile bitcode", compile_bitcode},
    // Apply --wrap and default versions to what relocations refer to.
    {"redirect references", redirect_references},
    // Number the sections, and cut the files into ranges for parallel loops.
    {"index files", index_files},
    // Find the one target that suits every object.
    {"merge targets", merge_targets},
    // This comes after the targets, since a clash of those explains duplicates.
    {"report duplicates", report_duplicates},

    // ==== Bind: add the symbols that no input defines, and settle what every symbol means.

    // Give each common symbol a section.
    {"allocate commons", allocate_commons},
    // Make the linker's own sections, still empty, so that a script can place them.
    {"create synthetic sections", create_synthetic},
    // Turn the script's commands into statements and output sections.
    {"plan layout", plan_layout},
    // Apply the script's rules. This decides what KEEP keeps, and which assignments run.
    {"match sections", match_sections},
    // Take over the names that a script assigns, which beat the linker's own.
    {"declare script symbols", declare_script_symbols},
    // Define names such as _end, where something uses them.
    {"define reserved symbols", define_reserved_symbols, FINAL_ONLY},
    // Find the kernels, metadata notes, resource records and predicates.
    {"survey GPU inputs", survey_gpu_inputs},
    // Answer the questions that code asks about the processor.
    {"resolve predicates", resolve_predicates, FINAL_ONLY},
    // Make the section for the merged metadata, and define __lds_end.
    {"prepare GPU data", prepare_gpu},
    // Make each script symbol an alias, a constant, or "known after layout".
    {"bind script symbols", bind_script_symbols},
    // Apply the version script.
    {"assign versions", assign_versions, FINAL_ONLY},
    // Decide which symbols the loader sees, and which it may replace.
    {"export symbols", export_symbols},
    // From here on, no symbol's kind, section or export changes.
    {"freeze symbols", freeze_symbols},

    // ==== Prune: drop what the output does not need.

    // Inflate compressed sections, and cut strings and unwind tables into pieces.
    {"split sections", split_sections},
    // Follow references from the roots, for --gc-sections.
    {"mark live", mark_live},
    // Keep one of each set of identical sections, for --icf.
    {"fold sections", fold_sections, FINAL_ONLY},
    // Keep the unwind records of live code, and one copy of each CIE.
    {"merge frames", merge_frames, FINAL_ONLY},

    // ==== Analyse: work out what each live kernel needs of the GPU.

    // Follow each descriptor to its kernel's code.
    {"find kernel entries", find_kernel_entries, FINAL_ONLY},
    // Give each live kernel its entry in the notes.
    {"read metadata", read_metadata},
    // Start a call graph, if anything needs one, and index the symbols of code.
    {"find functions", find_functions, FINAL_ONLY},
    // Take needs and calls from .amdgpu.info, where the compiler wrote it.
    {"read resource records", read_resource_records, FINAL_ONLY},
    // Take them from the machine code of the other functions that kernels reach.
    {"decode functions", decode_functions, FINAL_ONLY},
    // Join indirect calls to the functions whose addresses are taken.
    {"follow pointers", follow_pointers, FINAL_ONLY},
    // For code that was not decoded, take calls and uses of LDS from relocations.
    {"infer calls", infer_calls, FINAL_ONLY},
    // Find the cycles, and order the functions with callees first.
    {"condense call graph", condense_call_graph, FINAL_ONLY},
    // Warn of calls between wave32 and wave64 code.
    {"check wave sizes", check_wave_sizes, FINAL_ONLY},
    // Give each LDS variable an offset. Dead code takes no LDS.
    {"lay out LDS", lay_out_lds, FINAL_ONLY},
    // Carry registers and stack from callees up to callers.
    {"propagate resources", propagate_resources, FINAL_ONLY},
    // Write the totals into the descriptors, and say what could not be proved.
    {"set budgets", set_budgets, FINAL_ONLY},
    // Replace the notes by one that lists the live kernels with their new figures.
    {"merge metadata", merge_metadata},
    // Under -r, drop the records of definitions that lost or died.
    {"prune resource records", prune_info, PARTIAL_ONLY},

    // ==== Lay out: give everything a size, an address and a file offset.

    // Put each live section into an output section.
    {"gather sections", gather_sections},
    {"sort sections", sort_members}, // Within each output section.
    {"group mergeable sections", group_mergeable_sections},
    // Define __start_NAME and __stop_NAME for the sections that are left.
    {"define section bounds", define_section_bounds, FINAL_ONLY},
    // Tell which of the symbols that await the layout are addresses, and which constants.
    {"classify late symbols", classify_late_symbols},
    // Find undefined symbols, and what needs the GOT or the loader.
    {"scan relocations", scan_relocations, FINAL_ONLY},
    // Give a slot to each symbol that code loads from the GOT.
    {"assign GOT", assign_got, FINAL_ONLY},
    // Keep one copy of each string and constant.
    {"merge strings", merge_strings},
    // Size the linker's loaded sections, such as the dynamic tables.
    {"size sections", size_sections},
    // Drop the empty output sections, and put the others in order.
    {"order sections", order_sections},
    // Take DWARF out for --split-debug, before sections get their numbers.
    {"set debug aside", set_debug_aside, FINAL_ONLY},
    // Number the sections, and size the symbol and string tables.
    {"size tables", size_tables},
    // Group the output sections into program headers.
    {"create segments", create_segments, FINAL_ONLY},
    // Run the script until its values settle. No loaded section grows after this.
    {"assign addresses", assign_addresses},
    // Enforce NOCROSSREFS.
    {"check cross references", check_cross_references},
    // Under -r, make the records refer to the joined string table.
    {"rebase resource records", rebase_info, PARTIAL_ONLY},
    // Work out, once each, the addresses that DWARF refers to.
    {"locate debug targets", locate_debug_targets, FINAL_ONLY},
    // Compress DWARF, whose size in the file is known only then.
    {"compress debug sections", compress_debug},
    // Place the sections in the file.
    {"assign offsets", assign_offsets},

    // ==== Write: nothing appears on disk before the last pass.

    // A build without NDEBUG checks that the bind phase had the last word.
    {"check frozen symbols", check_frozen_symbols},
    // Warn of what a loader would refuse or get wrong.
    {"check loadable", check_loadable, FINAL_ONLY},
    // Make the reports of each kernel's figures, and compare them with --baseline.
    {"report kernels", report_kernels},
    // Copy and relocate every section.
    {"write image", write_image},
    // Write the DWARF that was set aside.
    {"write debug file", write_debug_file, FINAL_ONLY},
    // Hash both files, and store the result in them.
    {"write build id", write_build_id},
    // Make the map, the dependency file and the other reports.
    {"write reports", write_reports},
    // Let go of the inputs.
    {"release inputs", release_inputs},
    // Make the report of --time-trace.
    {"report times", report_time_trace},
    // Put the reports and the output in place.
    {"commit output", commit_output, NOT_TARGET},
};

// Under --offload-arch these run instead, and "link targets" runs the list above for each target.
static const Pass device_passes[] = {
    // Parse the list of targets.
    {"choose targets", choose_targets},
    // Open each file once for all targets.
    {"read inputs", read_inputs},
    // Answer --trace and the like for the files as they were given.
    {"report inputs", report_device_inputs},
    // Unpack the containers, and give each object to the targets that it suits.
    {"route inputs", route_inputs},
    // Find out how the host objects register their kernels.
    {"check host objects", check_host_objects},
    // Run the links, side by side.
    {"link targets", link_targets},
    // Bundle the code objects, then compress and wrap the bundle as the options ask.
    {"pack targets", pack_targets},
    // From here on, the passes do what those of a plain link do.
    {"write image", write_device_output},
    {"release inputs", release_inputs},
    {"report times", report_time_trace},
    {"commit output", commit_output},
};

static bool is_skipped(const Config *config, When when) {
    return when == (config->relocatable ? FINAL_ONLY : PARTIAL_ONLY) ||
           when == (config->offload_target ? NOT_TARGET : TARGET_ONLY);
}

typedef struct {
    Link *link;
    const Pass *pass;
} PassCall;

static void run_pass(Task *task, void *arg) {
    const PassCall *call = arg;
    Link *link = call->link;
    if (!link->config->time_trace) {
        call->pass->run(task, link);
        return;
    }
    uint64_t cpu = system_cpu_time_ns(), start = system_clock_ns();
    call->pass->run(task, link);
    uint64_t end = system_clock_ns();
    VEC_PUSH(task, link->pass_times,
             (PassTime){call->pass->name, start, end, system_cpu_time_ns() - cpu});
}

// A pass reports all it can. The next does not start then, since its errors would be echoes.
bool run_passes(Task *task, Link *link, MessageSink *sink) {
    bool is_device_link = link->config->offload_archs.count;
    const Pass *first = is_device_link ? device_passes : passes;
    const Pass *end = first + (is_device_link ? COUNT(device_passes) : COUNT(passes));
    for (const Pass *pass = first; pass < end && !link->is_finished; pass++) {
        if (is_skipped(link->config, pass->when))
            continue;
        bool finished = task_run(task, run_pass, &(PassCall){link, pass});
        if (sink_deliver(sink, task) && finished)
            continue;
        if (finished && pass->explain) {
            task_run(task, run_pass, &(PassCall){link, &(Pass){pass->name, pass->explain}});
            sink_deliver(sink, task);
        }
        return false;
    }
    return true;
}
