// Warns of a kernel that a runtime would not find, or could not launch as it is described.
#include "amdgpu/launchable.h"

#include "amdgpu/call_graph.h"
#include "amdgpu/occupancy.h"

#include <inttypes.h>

static const char *hiding_remedy(const Link *link, const Symbol *symbol) {
    if (symbol_visibility(symbol) == STV_HIDDEN || symbol_visibility(symbol) == STV_INTERNAL)
        return "give the kernel default or protected visibility";
    if (symbol_becomes_local(symbol))
        return "list both the kernel and its .kd in the version script, or do not exclude its "
               "archive";
    return link->config->shared ? "export it" : "link with -shared or --export-dynamic";
}

static bool is_visible(const Link *link, const Symbol *symbol) {
    return !symbol_becomes_local(symbol) &&
           (!config_is_pic(link->config) || symbol_has(symbol, SYMBOL_EXPORTED));
}

// Returns whether a runtime can find it.
static bool check_exports(Task *task, const Link *link, const Kernel *kernel) {
    if (!is_visible(link, kernel->global)) {
        diag_warn(task, MSG_HIDDEN_DESCRIPTOR,
                  "%s: '%s' is not exported, so %s cannot find the kernel",
                  file_label(task, kernel->file), link_name_label(task, link, kernel->global->name),
                  symbol_becomes_local(kernel->global) ? "ROCr" : "HIP");
        diag_note(task, "%s", hiding_remedy(link, kernel->global));
        return false;
    }
    const Symbol *entry = symbol_table_find(&link->symbols, kernel_name(kernel));
    if (entry && entry->kind == SYMBOL_DEFINED && !is_visible(link, entry)) {
        diag_warn(task, MSG_HIDDEN_KERNEL,
                  "%s: '%s' is not exported beside its descriptor, so HIP and LLVM offload do not "
                  "list the kernel",
                  file_label(task, kernel->file), kernel_label(task, link, kernel));
        diag_note(task, "%s", hiding_remedy(link, entry));
    }
    return true;
}

// Code does not refer to its descriptor, so --gc-sections takes one that is not exported itself.
static void check_left_out(Task *task, const Link *link, const Kernel *kernel) {
    const Symbol *entry = symbol_table_find(&link->symbols, kernel_name(kernel));
    if (!entry || entry->kind != SYMBOL_DEFINED || !section_has_address(entry->section) ||
        !is_visible(link, entry))
        return;
    diag_warn(task, MSG_HIDDEN_DESCRIPTOR,
              "%s: kernel '%s' is in the output but '%s' is not, so no loader can launch it",
              file_label(task, kernel->file), kernel_label(task, link, kernel),
              link_name_label(task, link, kernel->global->name));
    diag_note(task, "%s",
              section_state(kernel->section) == SECTION_UNREACHED
                  ? hiding_remedy(link, kernel->global)
                  : text_printf(task, "do not discard %s", kernel->section->name));
}

// `part` may be null, or left out.
static void check_loaded(Task *task, const Link *link, const Kernel *kernel, const char *what,
                         const Section *part) {
    const OutputSection *output = part ? section_placed(part)->output : NULL;
    if (!output || (output->load && output->type != SHT_NOBITS))
        return;
    diag_warn(task, MSG_UNLOADED_KERNEL,
              "%s: the %s of '%s' is in section %s, whose bytes are not loaded",
              file_label(task, kernel->file), what, kernel_label(task, link, kernel), output->name);
    diag_note(task, "put that section in a PT_LOAD, without (NOLOAD) or (INFO)");
}

static void check_alignment(Task *task, const Link *link, const Kernel *kernel) {
    uint64_t address = section_address(kernel->section, kernel->offset);
    if (address % DESCRIPTOR_ALIGN) {
        diag_warn(task, MSG_MISALIGNED_DESCRIPTOR,
                  "%s: the descriptor of '%s' is at %#" PRIx64
                  ", but the hardware needs a multiple of %d",
                  file_label(task, kernel->file), kernel_label(task, link, kernel), address,
                  DESCRIPTOR_ALIGN);
        diag_note(task, "put .p2align 6 before it");
    }
    if (!kernel->code || !section_keeps(kernel->code, kernel->code_offset))
        return;
    address = section_address(kernel->code, kernel->code_offset);
    if (address % KERNEL_ENTRY_ALIGN) {
        diag_warn(task, MSG_MISALIGNED_ENTRY,
                  "%s: kernel '%s' starts at %#" PRIx64 ", but the hardware needs a multiple of %d",
                  file_label(task, kernel->file), kernel_label(task, link, kernel), address,
                  KERNEL_ENTRY_ALIGN);
        diag_note(task, "put .p2align 8 before it");
    }
}

static void check_metadata(Task *task, const Link *link, const Kernel *kernel) {
    static const struct {
        DescriptorField field;
        Figure figure;
        const char *name;
    } sizes[] = {{KD_LDS_SIZE, FIGURE_LDS, "LDS"}, {KD_STACK_SIZE, FIGURE_STACK, "stack"}};
    if (!kernel->is_listed) {
        // A program with no metadata at all is meant for a loader that needs none.
        if (link->gpu->has_metadata) {
            diag_warn(
                task, MSG_MISSING_METADATA,
                "%s: kernel '%s' has no entry in the output's metadata, so HIP cannot find it",
                file_label(task, kernel->file), kernel_label(task, link, kernel));
            diag_note(task, "describe it in an .amdgpu_metadata block, and do not discard .note");
        }
        return;
    }
    for (size_t i = 0; i < COUNT(sizes); i++) {
        uint32_t size = descriptor_get(kernel_descriptor(kernel), sizes[i].field);
        if (kernel->figures[sizes[i].figure] < size) {
            diag_warn(task, MSG_METADATA_MISMATCH,
                      "%s: kernel '%s' has %u bytes of %s in its descriptor, but HIP allocates the "
                      "%" PRIu64 " of its metadata",
                      file_label(task, kernel->file), kernel_label(task, link, kernel), size,
                      sizes[i].name, kernel->figures[sizes[i].figure]);
            diag_note(task, "make the two agree");
        }
    }
}

// The compiler saw to it that the kernel alone fits, but not with its callees.
static void check_workgroup(Task *task, const Link *link, const Kernel *kernel) {
    Occupancy occupancy = occupancy_of(link->gpu->processor, kernel);
    uint64_t fitting =
        (uint64_t)occupancy.waves_by[LIMIT_VGPRS] * occupancy.simds * occupancy.wave_size;
    if (kernel->figures[FIGURE_WORKGROUP_SIZE] <= fitting)
        return;
    diag_warn(task, MSG_WORKGROUP_TOO_LARGE,
              "kernel '%s' promises work-groups of %" PRIu64 ", but with its %" PRIu64
              " VGPRs only %" PRIu64 " work-items "
              "fit; a larger launch fails",
              kernel_label(task, link, kernel), kernel->figures[FIGURE_WORKGROUP_SIZE],
              kernel->figures[FIGURE_VGPRS], fitting);
    diag_note(
        task,
        "lower its launch bounds; --print-kernels names the function that takes the registers");
}

static void check_loose_lds(Task *task, const Link *link, const Kernel *kernel) {
    const Gpu *gpu = link->gpu;
    uint32_t size = descriptor_get(kernel_descriptor(kernel), KD_LDS_SIZE);
    if (size >= gpu->loose_lds_size ||
        !call_graph_totals(gpu->graph, kernel->function)->peaks[NEED_LARGEST_VARIABLE].value)
        return;
    diag_warn(task, MSG_UNSIZED_LDS,
              "%s: kernel '%s' asks ROCr for %u bytes of LDS, but uses variables that the linker "
              "laid out in %" PRIu64,
              file_label(task, kernel->file), kernel_label(task, link, kernel), size,
              gpu->loose_lds_size);
    diag_note(task, "give it a resource record, with -mllvm -amdgpu-enable-object-linking or "
                    ".amdgpu_info, and the linker sets the size");
}

static void check_kernel(Task *task, void *arg, size_t item) {
    const Link *link = arg;
    const Kernel *kernel = &link->gpu->kernels.items[item];
    if (!kernel_is_live(kernel)) {
        check_left_out(task, link, kernel);
        return;
    }
    if (!check_exports(task, link, kernel))
        return;
    check_loaded(task, link, kernel, "descriptor", kernel->section);
    check_loaded(task, link, kernel, "code", kernel->code);
    check_alignment(task, link, kernel);
    check_metadata(task, link, kernel);
    if (kernel_has_record(kernel))
        check_workgroup(task, link, kernel);
    else if (kernel->function)
        check_loose_lds(task, link, kernel);
}

void check_launchable(Task *task, Link *link) {
    size_t count = link->gpu->kernels.count;
    parallel_for(task, count, 300 * count, check_kernel, link);
}
