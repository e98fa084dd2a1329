// Warns of an amdhsa code object that a runtime would refuse, or would load and get wrong. ROCr is
// the loader under HIP, OpenCL and LLVM offload. HIP also reads the file itself, for the metadata.
#include "amdgpu/loader_rules.h"

#include <inttypes.h>

// The gaps between segments take device memory; this much is surely a mistake.
#define MAX_UNUSED_SPAN ((uint64_t)1 << 30)

static uint64_t image_end(const ImageFacts *image) {
    const LoadSegment *last = image->segments.items + image->segments.count - 1;
    return last->address + last->size;
}

static void check_segments(Task *task, const Link *link, const ImageFacts *image) {
    uint64_t start = image->segments.items[0].address, end = 0, used = 0;
    bool is_in_order = true;
    VEC_EACH (segment, image->segments) {
        is_in_order &= segment->address >= end;
        end = segment->address + segment->size;
        used += segment->size;
    }
    if (!is_in_order) {
        diag_warn(task, MSG_SEGMENT_ORDER,
                  "the loadable segments do not ascend, and ROCr sizes the image by the first and "
                  "the last");
        diag_note(task, "give the sections rising addresses");
    } else if (end - start - used >= MAX_UNUSED_SPAN) {
        diag_warn(task, MSG_SPARSE_IMAGE,
                  "the segments leave %" PRIu64
                  " MiB unused between them, and ROCr allocates that too",
                  (end - start - used) >> 20);
        diag_note(task, "place the sections closer together");
    }
    if (start) {
        diag_warn(task, MSG_IMAGE_BASE,
                  "the image base is %#" PRIx64
                  ", not 0, so ROCr would get every relative pointer wrong",
                  start);
        diag_note(task, "%s",
                  link->config->image_base.is_set
                      ? "link without --image-base"
                      : "start the first segment at address 0, with the ELF header in it");
    }
}

static void check_relocation_forms(Task *task, const ImageFacts *image) {
    if (image->has_rel) {
        diag_warn(
            task, MSG_DYNAMIC_REL,
            "-z rel writes dynamic relocations that ROCr skips, so pointers would be left wrong");
        diag_note(task, "link with -z rela");
    }
    if (image->has_relr) {
        diag_warn(task, MSG_DYNAMIC_RELR,
                  "--pack-dyn-relocs=relr writes RELR relocations, which ROCr skips, so pointers "
                  "would be left wrong");
        diag_note(task, "link with --pack-dyn-relocs=none");
    }
}

// Compilers end .text with a guard, but not .text.*; whatever follows in the image serves too.
static void check_prefetch_room(Task *task, const Link *link, const ImageFacts *image) {
    const Design *design = link->gpu->processor->design;
    const Section *last = image->last_code;
    if (!last || !image->segments.count)
        return;
    uint64_t room = image_end(image) - image->last_code_end;
    uint64_t end = room < design->guard_size ? min_u64(last->size, design->guard_size) : 0;
    char *tail = arena_scratch(task, end);
    section_copy(task, last, last->size - end, end, tail);
    for (; end >= 4 && room < design->guard_size; end -= 4, room += 4)
        if (load32(tail + end - 4) != design->guard_word)
            break;
    if (room >= design->guard_size)
        return;
    diag_warn(task, MSG_PREFETCH_GUARD,
              "the image ends %" PRIu64
              " bytes after the code of %s, but %s prefetches up to %u and may fault",
              room, section_label(task, last), link->gpu->processor->name, design->guard_size);
    diag_note(task, "place data after the code, or end %s with . += %u in a script",
              image->last_code_output, design->guard_size);
}

// What matters only to a file that has something to launch.
static void check_file_form(Task *task, const ImageFacts *image) {
    if (!image->is_pic) {
        diag_warn(task, MSG_FIXED_ADDRESS,
                  "the output has kernels but is linked for a fixed address, which ROCr ignores; "
                  "HIP finds no kernel in it");
        diag_note(task, "link with -shared");
    } else if (!image->has_dynsym) {
        diag_warn(task, MSG_MISSING_TABLE,
                  "the output has no .dynsym, where HIP looks for kernels");
        diag_note(task, "do not discard it");
    }
    if (!image->has_symtab) {
        diag_warn(task, MSG_MISSING_TABLE,
                  "the output has no .symtab, where ROCr looks for kernels");
        diag_note(task, "do not discard it; -s makes it small");
    }
    if (image->has_static_relocations) {
        diag_warn(task, MSG_STATIC_RELOCATIONS,
                  "--emit-relocs keeps relocations that ROCr before 6.2 and tinygrad apply a "
                  "second time");
        diag_note(task, "link without it for those loaders");
    }
    if (image->section_count >= SHN_LORESERVE) {
        diag_warn(task, MSG_TOO_MANY_SECTIONS,
                  "the output has %zu sections, and ROCr can count only %u", image->section_count,
                  SHN_LORESERVE - 1);
        diag_note(task, "join them with a linker script");
    }
}

// Such a file serves a loader of its own, as GCC's or tinygrad, so this is only advice.
static void warn_of_no_metadata(Task *task, const Link *link, const Kernel *kernel) {
    diag_warn(task, MSG_NO_METADATA,
              "%s: there is no metadata for kernel '%s', or for any other, so HIP cannot find it",
              file_label(task, kernel->file), kernel_label(task, link, kernel));
    diag_note(task, "describe each kernel in an .amdgpu_metadata block");
}

void loader_check_image(Task *task, const Link *link, const ImageFacts *image) {
    if (image->is_pic && image->segments.count)
        check_segments(task, link, image);
    check_relocation_forms(task, image);
    const Kernel *first = NULL;
    VEC_EACH (kernel, link->gpu->kernels)
        first = !first && kernel_is_live(kernel) ? kernel : first;
    if (!first)
        return;
    check_file_form(task, image);
    if (!link->gpu->has_metadata)
        warn_of_no_metadata(task, link, first);
    if (link->gpu->processor)
        check_prefetch_room(task, link, image);
}

void loader_check_symbol(Task *task, const Link *link, const SymbolFacts *symbol) {
    const char *name = link_name_label(task, link, symbol->name);
    if (symbol->type == STT_OBJECT) {
        diag_warn(task, MSG_SECTIONLESS_OBJECT,
                  "%s: '%s' has the type OBJECT but is %s, which crashes ROCr", symbol->origin,
                  name, symbol->is_absolute ? "absolute" : "not defined in the output");
        diag_note(task, "%s",
                  symbol->is_absolute ? "make it hidden, or remove its .type"
                  : symbol->remedy    ? symbol->remedy
                                      : "define it, or refer to it without a type");
    } else if (symbol->type == STT_FUNC) {
        diag_warn(task, MSG_UNDEFINED_FUNCTION,
                  "%s: function '%s' is not defined in the output, and ROCr would give it the load "
                  "address",
                  symbol->origin, name);
        diag_note(task,
                  "link the object that defines it; ROCr binds no calls between code objects");
    } else if (symbol->binding == STB_WEAK) {
        diag_warn(task, MSG_UNDEFINED_WEAK,
                  "%s: weak symbol '%s' is undefined, and ROCr refuses the file unless the host "
                  "defines it",
                  symbol->origin, name);
        diag_note(task,
                  "make it hidden, or link with -z nodynamic-undefined-weak, and it becomes 0");
    }
}

// Returns whether a runtime can find it.
static bool check_exports(Task *task, const Link *link, const Kernel *kernel,
                          const KernelFacts *facts) {
    if (facts->descriptor_name.exposure != EXPORTED) {
        diag_warn(task, MSG_HIDDEN_DESCRIPTOR,
                  "%s: '%s' is not exported, so %s cannot find the kernel",
                  file_label(task, kernel->file),
                  link_name_label(task, link, file_symbol_name(kernel->file, kernel->index)),
                  facts->descriptor_name.exposure == MADE_LOCAL ? "ROCr" : "HIP");
        diag_note(task, "%s", facts->descriptor_name.remedy);
        return false;
    }
    if (facts->entry_name.exposure != EXPORTED) {
        diag_warn(task, MSG_HIDDEN_KERNEL,
                  "%s: '%s' is not exported beside its descriptor, so HIP and LLVM offload do not "
                  "list the kernel",
                  file_label(task, kernel->file), kernel_label(task, link, kernel));
        diag_note(task, "%s", facts->entry_name.remedy);
    }
    return true;
}

static void check_loaded(Task *task, const Link *link, const Kernel *kernel, const char *what,
                         PartFacts part) {
    if (!part.unloaded_in)
        return;
    diag_warn(task, MSG_UNLOADED_KERNEL,
              "%s: the %s of '%s' is in section %s, whose bytes are not loaded",
              file_label(task, kernel->file), what, kernel_label(task, link, kernel),
              part.unloaded_in);
    diag_note(task, "put that section in a PT_LOAD, without (NOLOAD) or (INFO)");
}

static void check_alignment(Task *task, const Link *link, const Kernel *kernel,
                            const KernelFacts *facts) {
    uint64_t address = facts->descriptor.address;
    if (address % DESCRIPTOR_ALIGN) {
        diag_warn(task, MSG_MISALIGNED_DESCRIPTOR,
                  "%s: the descriptor of '%s' is at %#" PRIx64
                  ", but the hardware needs a multiple of %d",
                  file_label(task, kernel->file), kernel_label(task, link, kernel), address,
                  DESCRIPTOR_ALIGN);
        diag_note(task, "put .p2align 6 before it");
    }
    address = facts->code.address;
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
    if (!kernel_is_listed(kernel)) {
        // Where there is no metadata at all, one warning has said so.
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
    const Processor *processor = link->gpu->processor;
    const char *descriptor = kernel_descriptor(kernel);
    unsigned wave_size = descriptor_wave_size(descriptor, processor);
    unsigned simds = descriptor_is_cu_mode(descriptor, processor) ? 2 : 4;
    uint64_t fitting =
        (uint64_t)simds * wave_size *
        processor_waves_by_vgprs(processor, wave_size, descriptor_vgprs(descriptor, processor));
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

void loader_check_kernel(Task *task, const Link *link, const Kernel *kernel,
                         const KernelFacts *facts) {
    if (!check_exports(task, link, kernel, facts))
        return;
    check_loaded(task, link, kernel, "descriptor", facts->descriptor);
    check_loaded(task, link, kernel, "code", facts->code);
    check_alignment(task, link, kernel, facts);
    check_metadata(task, link, kernel);
    if (facts->may_exceed_workgroup)
        check_workgroup(task, link, kernel);
}
