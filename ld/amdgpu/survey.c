// Finds the few sections and symbols of the inputs that concern the GPU: kernel descriptors, notes,
// resource records and predicates. It is one parallel walk over the files' own tables, which lie in
// order in memory, and it looks at a resolved Symbol only when it has found something.
#include "amdgpu/gpu.h"

#include <stdlib.h>

typedef struct {
    const Link *link;
    Gpu *finds; // One for each batch.
    size_t batch_count;
} Survey;

enum { RANGES_PER_BATCH = 32 };

static void survey_sections(Task *task, const FileRange *range, Gpu *finds) {
    RANGE_EACH_SECTION (section, range) {
        if (section->type == SHT_NOTE)
            VEC_PUSH(task, finds->notes, section);
        if (section->type != SHT_PROGBITS || section->flags & SHF_ALLOC || section->is_debug)
            continue;
        if (text_equal(section->name, ".amdgpu.info"))
            VEC_PUSH(task, finds->infos, (InfoSections){section});
        else if (text_equal(section->name, STACK_SIZES))
            VEC_PUSH(task, finds->stack_sizes, section);
    }
}

bool symbol_is_whole_descriptor(const InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    if (!is_descriptor_symbol(raw, file_symbol_name(file, index)))
        return false;
    const Section *section = file_symbol_section(file, index);
    return section && section_has_bytes(section) && section->kind == SECTION_PLAIN &&
           section->flags & SHF_ALLOC && range_fits(raw->st_value, DESCRIPTOR_SIZE, section->size);
}

Kernel kernel_at(Task *task, InputFile *file, uint32_t index, Symbol *global) {
    Section *section = file_symbol_section(file, index);
    uint64_t offset = file->elf_symbols[index].st_value;
    const char *descriptor = section_bytes(task, section).data + offset;
    return (Kernel){file, index, global, section, offset, .descriptor = descriptor};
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
            VEC_PUSH(task, finds->sectionless_objects, file_global(file, i));
        else if (is_object && symbol_is_whole_descriptor(file, i) && file_own_global(file, i))
            VEC_PUSH(task, finds->kernels, kernel_at(task, file, i, file_global(file, i)));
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
        APPEND_ALL(task, gpu->stack_sizes, finds[i].stack_sizes);
        APPEND_ALL(task, gpu->infos, finds[i].infos);
        APPEND_ALL(task, gpu->predicates, finds[i].predicates);
        APPEND_ALL(task, gpu->sectionless_objects, finds[i].sectionless_objects);
        gpu->has_lds |= finds[i].has_lds;
    }
}

// Only its name ties the string table to the records. Compilers put it near the end of the file.
static const Section *find_strings(const InputFile *file) {
    for (size_t i = file->section_count; i-- > 0;)
        if (text_equal(file->sections[i].name, ".amdgpu.strtab"))
            return &file->sections[i];
    return NULL;
}

void survey_gpu_inputs(Task *task, Link *link) {
    size_t count =
        max_u64(link->section_ranges.count, link->symbol_ranges.count) / RANGES_PER_BATCH + 1;
    Survey survey = {link, NEW_ARRAY(task, Gpu, count), count};
    parallel_for(task, count, 20 * (link->section_count + link->global_count), survey_batch,
                 &survey);
    Gpu *gpu = link->gpu = count == 1 ? survey.finds : NEW(task, Gpu);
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

bool kernel_is_compiled(const Kernel *kernel) {
    return kernel_is_listed(kernel) &&
           str_find(cursor_rest(&kernel->entry), STR(".sgpr_spill_count"));
}

Str kernel_name(const Kernel *kernel) {
    const char *name = file_symbol_name(kernel->file, kernel->index);
    return (Str){name, strlen(name) - STR(DESCRIPTOR_SUFFIX).size};
}

const char *kernel_label(Task *task, const Link *link, const Kernel *kernel) {
    return link_name_label(task, link, arena_copy(task, kernel_name(kernel)));
}
