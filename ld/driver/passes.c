// Data flows down this list: a pass reads what earlier ones made, and none calls another. A comment
// marks each order that matters.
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
    PARTIAL_ONLY,
    TARGET_ONLY, // In the link for one target of a device link.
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
    {"read inputs", read_inputs, NOT_TARGET},
    {"unpack containers", unpack_containers, NOT_TARGET},
    {"take inputs", take_inputs, TARGET_ONLY},
    {"add dependent libraries", add_dependent_libraries},
    {"read bitcode", read_bitcode},           // Has LLVM list its symbols.
    {"read symbol files", read_symbol_files}, // --just-symbols
    {"resolve symbols", resolve_symbols, .explain = report_inputs},
    {"report inputs", report_inputs}, // Early, since it explains links that go on to fail.
    {"report bitcode duplicates", report_bitcode_duplicates},
    {"compile bitcode", compile_bitcode},
    {"redirect references", redirect_references}, // For --wrap and default versions.
    {"index files", index_files},
    {"merge targets", merge_targets},
    {"report duplicates", report_duplicates}, // Later, since a clash of targets explains them.
    {"allocate commons", allocate_commons},
    {"create synthetic sections", create_synthetic},
    {"plan layout", plan_layout},
    {"match sections", match_sections}, // Decides which assignments run, and what KEEP keeps.
    {"declare script symbols", declare_script_symbols}, // They beat the linker's own.
    {"define reserved symbols", define_reserved_symbols, FINAL_ONLY},
    {"survey GPU inputs", survey_gpu_inputs},
    {"resolve predicates", resolve_predicates, FINAL_ONLY},
    {"prepare GPU data", prepare_gpu},
    {"bind script symbols", bind_script_symbols}, // Each becomes an alias, a constant or late.
    {"assign versions", assign_versions, FINAL_ONLY},
    {"export symbols", export_symbols},
    {"freeze symbols", freeze_symbols}, // No kind, section or export changes after this.
    {"split sections", split_sections},
    {"mark live", mark_live},
    {"fold sections", fold_sections, FINAL_ONLY},
    {"merge frames", merge_frames, FINAL_ONLY},
    {"find kernel entries", find_kernel_entries, FINAL_ONLY},
    {"read metadata", read_metadata}, // After marking: only live kernels are listed.
    {"find functions", find_functions, FINAL_ONLY},
    {"read resource records", read_resource_records, FINAL_ONLY},
    {"decode functions", decode_functions, FINAL_ONLY}, // Those that have no record.
    {"follow pointers", follow_pointers, FINAL_ONLY},
    {"infer calls", infer_calls, FINAL_ONLY},
    {"condense call graph", condense_call_graph, FINAL_ONLY},
    {"check wave sizes", check_wave_sizes, FINAL_ONLY},
    {"lay out LDS", lay_out_lds, FINAL_ONLY}, // After marking: dead code takes no LDS.
    {"propagate resources", propagate_resources, FINAL_ONLY},
    {"set budgets", set_budgets, FINAL_ONLY},
    {"merge metadata", merge_metadata},
    {"prune resource records", prune_info, PARTIAL_ONLY},
    {"gather sections", gather_sections},
    {"define section bounds", define_section_bounds, FINAL_ONLY}, // Of what marking left.
    {"classify late symbols", classify_late_symbols},             // Addresses, or constants.
    {"scan relocations", scan_relocations, FINAL_ONLY}, // After gathering: __start_ is defined.
    {"assign GOT", assign_got, FINAL_ONLY}, // A slot for each symbol that code loads from it.
    {"merge strings", merge_strings},       // One copy of each string and constant.
    {"size sections", size_sections},
    {"order sections", order_sections},
    {"set debug aside", set_debug_aside, FINAL_ONLY}, // --split-debug, before sections get numbers.
    {"size tables", size_tables},
    {"create segments", create_segments, FINAL_ONLY},
    {"assign addresses", assign_addresses},             // No loaded section grows after this.
    {"check cross references", check_cross_references}, // NOCROSSREFS
    {"rebase resource records", rebase_info, PARTIAL_ONLY},
    {"locate debug targets", locate_debug_targets, FINAL_ONLY}, // Addresses that DWARF refers to.
    {"compress debug sections", compress_debug},
    {"assign offsets", assign_offsets},
    {"check frozen symbols", check_frozen_symbols}, // Only in builds without NDEBUG.
    {"check loadable", check_loadable, FINAL_ONLY},
    {"report kernels", report_kernels},
    {"write image", write_image},
    {"write debug file", write_debug_file, FINAL_ONLY}, // What was set aside.
    {"write build id", write_build_id},                 // A hash of both files.
    {"write reports", write_reports},
    {"release inputs", release_inputs},
    {"report times", report_time_trace},
    {"commit output", commit_output, NOT_TARGET},
};

// Under --offload-arch these run instead, and "link targets" runs the list above for each target.
static const Pass device_passes[] = {
    {"choose targets", choose_targets},
    {"read inputs", read_inputs},
    {"report inputs", report_device_inputs},
    {"route inputs", route_inputs},
    {"check host objects", check_host_objects},
    {"link targets", link_targets},
    {"pack targets", pack_targets},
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
} Turn;

static void run_pass(Task *task, void *arg) {
    const Turn *turn = arg;
    Link *link = turn->link;
    if (!link->config->time_trace) {
        turn->pass->run(task, link);
        return;
    }
    uint64_t cpu = system_cpu_time_ns(), start = system_clock_ns();
    turn->pass->run(task, link);
    uint64_t end = system_clock_ns();
    VEC_PUSH(task, link->pass_times,
             (PassTime){turn->pass->name, start, end, system_cpu_time_ns() - cpu});
}

// A pass reports all it can. The next does not start then, since its errors would be echoes.
bool run_passes(Task *task, Link *link, MessageSink *sink) {
    bool is_device_link = link->config->offload_archs.count;
    const Pass *first = is_device_link ? device_passes : passes;
    const Pass *end = first + (is_device_link ? COUNT(device_passes) : COUNT(passes));
    for (const Pass *pass = first; pass < end && !link->is_finished; pass++) {
        if (is_skipped(link->config, pass->when))
            continue;
        bool finished = task_run(task, run_pass, &(Turn){link, pass});
        if (sink_deliver(sink, task) && finished)
            continue;
        if (finished && pass->explain) {
            task_run(task, run_pass, &(Turn){link, &(Pass){pass->name, pass->explain}});
            sink_deliver(sink, task);
        }
        return false;
    }
    return true;
}
