// Warns of an amdhsa output that a runtime would refuse, or would load and get wrong. The output is
// written as asked all the same. ROCr is the loader under HIP, OpenCL and LLVM offload.
#include "amdgpu/launchable.h"

#include <inttypes.h>

// The addresses that the loadable segments span.
typedef struct {
    uint64_t start, end;
} Image;

// The gaps between segments take device memory; this much is surely a mistake.
#define MAX_UNUSED_SPAN ((uint64_t)1 << 30)

static Image measure_image(Task *task, const Link *link) {
    Image image = {0};
    const Segment *last = NULL;
    uint64_t used = 0;
    bool is_in_order = true;
    VEC_EACH (it, link->layout.segments) {
        const Segment *segment = *it;
        if (segment->type != PT_LOAD)
            continue;
        image.start = last ? image.start : segment->address;
        is_in_order &= segment->address >= image.end;
        image.end = segment->address + segment->memory_size;
        used += segment->memory_size;
        last = segment;
    }
    if (!config_is_pic(link->config))
        return image;
    if (!is_in_order) {
        diag_warn(task, MSG_SEGMENT_ORDER,
                  "the loadable segments do not ascend, and ROCr sizes the image by the first and "
                  "the last");
        diag_note(task, "give the sections rising addresses");
    } else if (image.end - image.start - used >= MAX_UNUSED_SPAN) {
        diag_warn(task, MSG_SPARSE_IMAGE,
                  "the segments leave %" PRIu64
                  " MiB unused between them, and ROCr allocates that too",
                  (image.end - image.start - used) >> 20);
        diag_note(task, "place the sections closer together");
    }
    if (image.start) {
        diag_warn(task, MSG_IMAGE_BASE,
                  "the image base is %#" PRIx64
                  ", not 0, so ROCr would get every relative pointer wrong",
                  image.start);
        diag_note(task, "%s",
                  link->config->image_base.is_set
                      ? "link without --image-base"
                      : "start the first segment at address 0, with the ELF header in it");
    }
    return image;
}

static bool is_in_output(const Synthetic *table) {
    return table && section_is_live(&table->section) && table->section.size;
}

static void check_relocation_forms(Task *task, const Link *link) {
    if (link->config->dynamic_rel && is_in_output(link->synthetic.rela_dyn)) {
        diag_warn(
            task, MSG_DYNAMIC_REL,
            "-z rel writes dynamic relocations that ROCr skips, so pointers would be left wrong");
        diag_note(task, "link with -z rela");
    }
    if (is_in_output(link->synthetic.relr_dyn)) {
        diag_warn(task, MSG_DYNAMIC_RELR,
                  "--pack-dyn-relocs=relr writes RELR relocations, which ROCr skips, so pointers "
                  "would be left wrong");
        diag_note(task, "link with --pack-dyn-relocs=none");
    }
}

// Returns true the first time.
static bool first_mention(Task *task, StrMap *seen, Symbol *symbol) {
    void **slot = strmap_slot(task, seen, symbol_name(symbol));
    bool is_first = !*slot;
    *slot = symbol;
    return is_first;
}

static const char *mentioned_in(Task *task, const Symbol *symbol) {
    return symbol->file ? file_label(task, symbol->file) : "the command line";
}

// A reference takes the type of the definition in a shared input.
static const char *variable_remedy(Task *task, const Symbol *symbol) {
    if (symbol->kind != SYMBOL_SHARED)
        return "define it, or refer to it without a type";
    return text_printf(task,
                       "link in the object that defines it, or leave %s out of the link and let "
                       "the loader find the name",
                       file_label(task, symbol->provider));
}

static void check_variable(Task *task, const Link *link, StrMap *seen, Symbol *symbol) {
    bool is_absolute = symbol->kind == SYMBOL_ABSOLUTE;
    bool is_dropped = !is_absolute && link->config->gc_sections &&
                      !symbol_has(symbol, SYMBOL_USED | SYMBOL_EXPORTED);
    if (symbol->type != STT_OBJECT || (symbol_is_defined(symbol) && !is_absolute) ||
        symbol_becomes_local(symbol) || is_dropped || !first_mention(task, seen, symbol))
        return;
    diag_warn(task, MSG_SECTIONLESS_OBJECT,
              "%s: '%s' has the type OBJECT but is %s, which crashes ROCr",
              mentioned_in(task, symbol), link_name_label(task, link, symbol->name),
              is_absolute ? "absolute" : "not defined in the output");
    diag_note(task, "%s",
              is_absolute ? "make it hidden, or remove its .type" : variable_remedy(task, symbol));
}

static void check_import(Task *task, const Link *link, StrMap *seen, Symbol *symbol) {
    if (!symbol || symbol_is_defined(symbol))
        return;
    if (symbol->type == STT_OBJECT) {
        check_variable(task, link, seen, symbol);
    } else if (symbol->type == STT_FUNC && first_mention(task, seen, symbol)) {
        diag_warn(task, MSG_UNDEFINED_FUNCTION,
                  "%s: function '%s' is not defined in the output, and ROCr would give it the load "
                  "address",
                  mentioned_in(task, symbol), link_name_label(task, link, symbol->name));
        diag_note(task,
                  "link the object that defines it; ROCr binds no calls between code objects");
    } else if (symbol->binding == STB_WEAK && first_mention(task, seen, symbol)) {
        diag_warn(task, MSG_UNDEFINED_WEAK,
                  "%s: weak symbol '%s' is undefined, and ROCr refuses the file unless the host "
                  "defines it",
                  mentioned_in(task, symbol), link_name_label(task, link, symbol->name));
        diag_note(task,
                  "make it hidden, or link with -z nodynamic-undefined-weak, and it becomes 0");
    }
}

static void check_symbols(Task *task, const Link *link) {
    StrMap seen = {0};
    // Only a symbol that is left to the loader can be at fault, and most links have none.
    for (size_t i = 0; link->import_count && i < link->symbolic_relocs.count; i++)
        VEC_EACH (word, link->symbolic_relocs.items[i])
            check_import(task, link, &seen, word->global);
    if (config_is_pic(link->config))
        VEC_EACH (symbol, link->gpu->sectionless_objects)
            check_variable(task, link, &seen, *symbol);
}

static const Section *highest_code(const Link *link) {
    const OutputSection *highest = NULL;
    VEC_EACH (it, link->layout.sections)
        if (!(~(*it)->flags & (SHF_ALLOC | SHF_EXECINSTR)) && (*it)->size &&
            (!highest || (*it)->address > highest->address))
            highest = *it;
    const Section *last = NULL;
    if (!highest)
        return NULL;
    VEC_EACH (statement, highest->statements) {
        Section *const *members = (*statement)->members.items;
        size_t count = (*statement)->members.count;
        while (count && !(members[count - 1]->size && section_has_bytes(members[count - 1])))
            count--;
        last = count ? members[count - 1] : last;
    }
    return last;
}

// Compilers end .text with a guard, but not .text.*; whatever follows in the image serves too.
static void check_prefetch_room(Task *task, const Link *link, Image image) {
    const Design *design = link->gpu->processor->design;
    const Section *last = highest_code(link);
    if (!last)
        return;
    uint64_t room = image.end - section_address(last, last->size);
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
              last->output->name, design->guard_size);
}

// Runtimes look for the metadata in PT_NOTE segments, or in sections of the type SHT_NOTE.
static void check_note_place(Task *task, const Link *link) {
    const OutputSection *output =
        link->gpu->metadata_section ? link->gpu->metadata_section->output : NULL;
    if (!output || output->type == SHT_NOTE)
        return;
    diag_warn(task, MSG_MISSING_METADATA,
              "the metadata is in section %s, which is not a note, so runtimes may not find it",
              output->name);
    diag_note(task, "give notes an output section of their own: .note : { *(.note) }");
}

// What matters only to a file that has something to launch.
static void check_file_form(Task *task, const Link *link) {
    if (!config_is_pic(link->config)) {
        diag_warn(task, MSG_FIXED_ADDRESS,
                  "the output has kernels but is linked for a fixed address, which ROCr ignores; "
                  "HIP finds no kernel in it");
        diag_note(task, "link with -shared");
    } else if (!is_in_output(link->synthetic.dynsym)) {
        diag_warn(task, MSG_MISSING_TABLE,
                  "the output has no .dynsym, where HIP looks for kernels");
        diag_note(task, "do not discard it");
    }
    if (!is_in_output(link->synthetic.symtab)) {
        diag_warn(task, MSG_MISSING_TABLE,
                  "the output has no .symtab, where ROCr looks for kernels");
        diag_note(task, "do not discard it; -s makes it small");
    }
    if (link->config->emit_relocs) {
        diag_warn(task, MSG_STATIC_RELOCATIONS,
                  "--emit-relocs keeps relocations that ROCr before 6.2 and tinygrad apply a "
                  "second time");
        diag_note(task, "link without it for those loaders");
    }
    if (link->layout.sections.count + 1 >= SHN_LORESERVE) {
        diag_warn(task, MSG_TOO_MANY_SECTIONS,
                  "the output has %zu sections, and ROCr can count only %u",
                  link->layout.sections.count + 1, SHN_LORESERVE - 1);
        diag_note(task, "join them with a linker script");
    }
}

void check_loadable(Task *task, Link *link) {
    if (link->target.os_abi != ELFOSABI_AMDGPU_HSA || link->config->binary_output)
        return;
    Image image = measure_image(task, link);
    check_relocation_forms(task, link);
    check_symbols(task, link);

    bool has_kernels = false;
    VEC_EACH (kernel, link->gpu->kernels)
        has_kernels |= kernel_is_live(kernel);
    if (has_kernels) {
        check_file_form(task, link);
        check_note_place(task, link);
    }
    if (has_kernels && link->gpu->processor)
        check_prefetch_room(task, link, image);
    check_launchable(task, link);
}
