// The one walk over all sections and global symbols, which finds the few that concern the GPU:
// descriptors, notes, resource records and predicates. It reads the files' own records, which lie
// in order, and touches a Symbol only for a find.
#include "amdgpu/gpu.h"

#include <stdlib.h>

typedef struct {
    const Link *link;
    Gpu *finds; // One for each batch.
    size_t batch_count;
} Survey;

enum { RANGES_PER_BATCH = 32 };

static void survey_sections(Task *task, const FileRange *range, Gpu *finds) {
    RANGE_EACH_SECTION(section, range) {
        if (section->type == SHT_NOTE)
            VEC_PUSH(task, finds->notes, section);
        else if (section->type == SHT_PROGBITS && !(section->flags & SHF_ALLOC) &&
                 text_equal(section->name, ".amdgpu.info"))
            VEC_PUSH(task, finds->infos, (InfoSections){section});
    }
}

static void survey_descriptor(Task *task, InputFile *file, uint32_t index, Gpu *finds) {
    Section *section = file_symbol_section(file, index);
    uint64_t offset = file->elf_symbols[index].st_value;
    if (!section || !section->data || section->kind != SECTION_PLAIN ||
        !(section->flags & SHF_ALLOC) || !range_fits(offset, DESCRIPTOR_SIZE, section->size) ||
        !str_ends_with(str_of(file_symbol_name(file, index)), STR(DESCRIPTOR_SUFFIX)))
        return;
    Symbol *global = file_own_global(file, index);
    if (global)
        VEC_PUSH(task, finds->kernels, (Kernel){file, index, global, section, offset});
}

// No loader finds a local descriptor, so the locals, which may be millions, are passed over.
static void survey_symbols(Task *task, const FileRange *range, Gpu *finds) {
    InputFile *file = range->file;
    if (file->kind != FILE_OBJECT)
        return;
    finds->has_lds |= file->has_lds;
    for (uint32_t i = (uint32_t)max_u64(range->first, file->first_global); i < range->end; i++) {
        const ElfSymbol *raw = &file->elf_symbols[i];
        bool is_object = ELF64_ST_TYPE(raw->st_info) == STT_OBJECT;
        if (raw->st_shndx == SHN_UNDEF && file->has_amdgpu_references &&
            name_is_predicate(file_symbol_name(file, i)))
            VEC_PUSH(task, finds->predicates, file_global(file, i));
        else if (is_object && (raw->st_shndx == SHN_UNDEF || raw->st_shndx == SHN_ABS))
            VEC_PUSH(task, finds->oddities, file_global(file, i));
        else if (is_object && raw->st_size == DESCRIPTOR_SIZE)
            survey_descriptor(task, file, i, finds);
    }
}

static int compare_places(const void *left, const void *right) {
    const Kernel *a = *(Kernel *const *)left, *b = *(Kernel *const *)right;
    if (a->section != b->section)
        return compare_u64(a->section->ordinal, b->section->ordinal);
    return compare_u64(a->offset, b->offset);
}

// `kernels` are all in one section, by offset.
static void find_entries_in(Task *task, Kernel **kernels, size_t count) {
    Section *section = kernels[0]->section;
    for (size_t i = 0; i < count; i++) {
        Kernel *kernel = kernels[i];
        kernel->code_offset =
            kernel->offset + load64(kernel_descriptor(kernel) + DESCRIPTOR_ENTRY_AT);
        if (section->flags & SHF_EXECINSTR && kernel->code_offset < section->size)
            kernel->code = section;
    }
    for (size_t i = 0; i < section->reloc_count; i++) {
        const ElfReloc *raw = section_raw_reloc(section, i);
        Kernel place = {.section = section, .offset = raw->r_offset - DESCRIPTOR_ENTRY_AT};
        Kernel *key = &place, **match = NULL;
        if (raw->r_type == R_AMDGPU_REL64)
            match = (Kernel **)bsearch(&key, kernels, count, sizeof *kernels, compare_places);
        if (!match)
            continue;
        Reloc reloc = section_reloc(task, section, i);
        Referent entry = referent_of(section->file, reloc.symbol);
        while (match > kernels && match[-1]->offset == place.offset) // Aliases.
            match--;
        for (; match < kernels + count && (*match)->offset == place.offset; match++) {
            (*match)->code = entry.section;
            (*match)->code_offset = entry.value + (uint64_t)reloc.addend - DESCRIPTOR_ENTRY_AT;
        }
    }
}

static void find_entries(Task *task, Gpu *gpu) {
    size_t count = gpu->kernels.count;
    Kernel **sorted = RAW_ARRAY(task, Kernel *, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &gpu->kernels.items[i];
    vec_sort(sorted, count, sizeof *sorted, compare_places);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->section == sorted[first]->section)
            end++;
        find_entries_in(task, sorted + first, end - first);
    }
}

static void survey_batch(Task *task, void *arg, size_t batch) {
    const Survey *survey = arg;
    const FileRangeVec *sections = &survey->link->section_ranges,
                       *symbols = &survey->link->symbol_ranges;
    Gpu *finds = &survey->finds[batch];
    size_t count = survey->batch_count;
    for (size_t i = sections->count * batch / count; i < sections->count * (batch + 1) / count; i++)
        survey_sections(task, &sections->items[i], finds);
    for (size_t i = symbols->count * batch / count; i < symbols->count * (batch + 1) / count; i++)
        survey_symbols(task, &symbols->items[i], finds);
    find_entries(task, finds);
}

#define APPEND_ALL(task, to, from)                                                                 \
    VEC_EACH (item, from)                                                                          \
    VEC_PUSH(task, to, *item)

static void join_finds(Task *task, Gpu *gpu, const Gpu *finds, size_t count) {
    size_t kernel_count = 0;
    for (size_t i = 0; i < count; i++)
        kernel_count += finds[i].kernels.count;
    VEC_RESERVE(task, gpu->kernels, kernel_count);
    for (size_t i = 0; i < count; i++) {
        APPEND_ALL(task, gpu->kernels, finds[i].kernels);
        APPEND_ALL(task, gpu->notes, finds[i].notes);
        APPEND_ALL(task, gpu->infos, finds[i].infos);
        APPEND_ALL(task, gpu->predicates, finds[i].predicates);
        APPEND_ALL(task, gpu->oddities, finds[i].oddities);
        gpu->has_lds |= finds[i].has_lds;
    }
}

// Nothing links the two sections but their names. The table follows the records, near the end.
static const Section *find_strings(const InputFile *file) {
    for (size_t i = file->section_count; i-- > 0;)
        if (text_equal(file->sections[i].name, ".amdgpu.strtab"))
            return &file->sections[i];
    return NULL;
}

Gpu *gpu_survey(Task *task, Link *link) {
    if (link->gpu)
        return link->gpu;
    size_t count =
        max_u64(link->section_ranges.count, link->symbol_ranges.count) / RANGES_PER_BATCH + 1;
    Survey survey = {link, NEW_ARRAY(task, Gpu, count), count};
    parallel_for(task, count, 20 * (link->section_count + link->global_count), survey_batch,
                 &survey);
    Gpu *gpu = count == 1 ? survey.finds : NEW(task, Gpu);
    if (count > 1)
        join_finds(task, gpu, survey.finds, count);

    gpu->processor = target_processor(link->target);
    VEC_EACH (info, gpu->infos) {
        const InputFile *file = info->records->file;
        bool is_repeat = info > gpu->infos.items && info[-1].records->file == file;
        info->strings = is_repeat ? info[-1].strings : find_strings(file);
    }
    VEC_EACH (root, link->roots)
        if (name_is_predicate((*root)->name))
            VEC_PUSH(task, gpu->predicates, *root);
    return link->gpu = gpu;
}

static int compare_symbols(const void *left, const void *right) {
    const Kernel *a = left, *b = right;
    return a->file != b->file ? compare_u64(a->file->ordinal, b->file->ordinal)
                              : compare_u64(a->index, b->index);
}

Kernel *gpu_kernel_of(const Gpu *gpu, const Symbol *descriptor) {
    if (descriptor->kind != SYMBOL_DEFINED || descriptor->file->kind != FILE_OBJECT ||
        !gpu->kernels.count)
        return NULL;
    Kernel key = {descriptor->file, descriptor->index};
    return bsearch(&key, gpu->kernels.items, gpu->kernels.count, sizeof key, compare_symbols);
}

Str kernel_name(const Kernel *kernel) {
    const char *name = file_symbol_name(kernel->file, kernel->index);
    return (Str){name, strlen(name) - STR(DESCRIPTOR_SUFFIX).size};
}

const char *kernel_label(Task *task, const Link *link, const Kernel *kernel) {
    return link_name_label(task, link, arena_copy(task, kernel_name(kernel)));
}
