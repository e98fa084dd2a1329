// Follows each kernel descriptor to its code, and marks the kernels whose compiler had to guess at
// their callees. It looks only at descriptors, symbols and relocations, so a link without such
// kernels pays next to nothing for the decoder.
#include "amdgpu/gpu.h"

#include <stdlib.h>

enum { OLD_GUESSED_STACK = 16384 }; // Up to LLVM 14, a guess was marked only by adding this.

static int compare_places(const void *left, const void *right) {
    const Kernel *a = *(Kernel *const *)left, *b = *(Kernel *const *)right;
    if (a->section != b->section)
        return compare_u64(a->section->ordinal, b->section->ordinal);
    return compare_u64(a->offset, b->offset);
}

// A descriptor holds the distance to its kernel's code: as a relocation, or as a plain number if
// the two are in one section. `kernels` are those of one section, sorted by offset.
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
            bool is_late = entry.global && symbol_is_late(entry.global);
            (*match)->late_entry = is_late ? reloc.symbol : 0;
            (*match)->code = entry.section;
            (*match)->code_offset = entry.value + (uint64_t)reloc.addend - DESCRIPTOR_ENTRY_AT;
        }
    }
}

// Whether a reference to this symbol leads to code that the file's compiler may not have seen. A
// name that nothing defines, or that a script defines late, may be such code, and data with
// relocations may point to it.
static bool may_be_foreign_code(const InputFile *file, uint32_t index) {
    if (index < file->first_global)
        return false;
    const Symbol *symbol = file->targets[index - file->first_global];
    if (symbol_is_late(symbol))
        return symbol_has(symbol, SYMBOL_BY_SCRIPT);
    if (symbol->kind == SYMBOL_DEFINED)
        return symbol->section->file != file &&
               (symbol->section->flags & SHF_EXECINSTR || symbol->section->reloc_count);
    return !symbol_is_defined(symbol) && symbol->binding != STB_WEAK;
}

// The symbols are few and settle it for most files. But a kernel that several files define is
// foreign to all but one, and nothing calls it, so the relocations have the last word.
static bool refers_to_foreign_code(Task *task, const InputFile *file) {
    uint32_t index = file->first_global;
    while (index < file->symbol_count && !may_be_foreign_code(file, index))
        index++;
    for (size_t i = 0; index < file->symbol_count && i < file->section_count; i++) {
        const Section *section = &file->sections[i];
        bool is_loaded = section->flags & SHF_ALLOC && section_has_address(section);
        for (size_t j = 0; is_loaded && j < section->reloc_count; j++)
            if (may_be_foreign_code(file, section_reloc(task, section, j).symbol))
                return true;
    }
    return false;
}

static bool is_by_gcc(Task *task, const InputFile *file) {
    for (size_t i = file->section_count; i-- > 0;) {
        const Section *section = &file->sections[i];
        if (!(section->flags & SHF_ALLOC) && text_equal(section->name, ".comment")) {
            Str text = section_bytes(task, section);
            return str_find(text, STR("GCC: ")) && !str_find(text, STR("clang"));
        }
    }
    return false;
}

// Clang marks the stack as dynamic if a callee is external, weak, indirect or perhaps recursive.
// Hand-written code has no such mark, so a reference to another object's code counts too.
static void mark_guessed(Task *task, Kernel *kernels, size_t count) {
    bool are_all_marked = true;
    for (size_t i = 0; i < count; i++) {
        const char *descriptor = kernel_descriptor(&kernels[i]);
        kernels[i].was_dynamic = descriptor_get(descriptor, KD_DYNAMIC_STACK);
        kernels[i].is_guessed = kernels[i].was_dynamic ||
                                descriptor_get(descriptor, KD_STACK_SIZE) >= OLD_GUESSED_STACK;
        are_all_marked &= kernels[i].is_guessed;
    }
    bool calls_out = !are_all_marked && refers_to_foreign_code(task, kernels->file);
    bool by_gcc = calls_out && is_by_gcc(task, kernels->file);
    for (size_t i = 0; i < count; i++) {
        kernels[i].is_guessed |= calls_out;
        kernels[i].is_by_gcc = by_gcc;
    }
}

// The item that is a file's first kernel does all of that file's.
static void find_entries(Task *task, void *arg, size_t item) {
    const Gpu *gpu = arg;
    Kernel *kernels = &gpu->kernels.items[item];
    if (item && kernels[-1].file == kernels->file)
        return;
    size_t count = 1;
    while (item + count < gpu->kernels.count && kernels[count].file == kernels->file)
        count++;
    Kernel **sorted = RAW_ARRAY(task, Kernel *, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &kernels[i];
    vec_sort(sorted, count, sizeof *sorted, compare_places);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->section == sorted[first]->section)
            end++;
        find_entries_in(task, sorted + first, end - first);
    }
    if (!gpu->finished)
        mark_guessed(task, kernels, count);
}

void find_kernel_entries(Task *task, Link *link) {
    size_t count = link->gpu->kernels.count;
    parallel_for(task, count, 300 * count, find_entries, link->gpu);
}
