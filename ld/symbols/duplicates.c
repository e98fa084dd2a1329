// Reports the names that two inputs define, and the likely cause.
#include "symbols/duplicates.h"

#include <inttypes.h>

void duplicates_note_definition(Task *task, const InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    const Section *section = file_symbol_section(file, index);
    if (section)
        diag_note(task, "defined at %s", section_place(task, section, raw->st_value));
    else if (raw->st_shndx == SHN_ABS)
        diag_note(task, "defined in %s as 0x%" PRIx64, file_label(task, file), raw->st_value);
    else
        diag_note(task, "defined in %s as %s", file_label(task, file),
                  raw->st_shndx == SHN_COMMON ? "a common symbol" : "an LDS variable");
}

// Whether they are as alike as two copies of one object. Their code may still be on disk, so this
// compares the sizes and the symbols.
static bool are_twins(const InputFile *a, const InputFile *b) {
    return a != b && a->bytes.size == b->bytes.size && a->symbol_count == b->symbol_count &&
           str_equal((Str){a->names, a->names_size}, (Str){b->names, b->names_size}) &&
           memcmp(a->elf_symbols, b->elf_symbols, a->symbol_count * sizeof(ElfSymbol)) == 0;
}

void report_duplicates(Task *task, Link *link) {
    const Duplicate *previous = NULL;
    bool is_given_twice = false;
    VEC_EACH (duplicate, link->symbols.duplicates) {
        const InputFile *first = duplicate->files[0], *second = duplicate->files[1];
        bool is_new_pair = !previous || previous->files[0] != first || previous->files[1] != second;
        previous = duplicate;
        if (is_new_pair)
            is_given_twice = text_equal(file_label(task, first), file_label(task, second)) &&
                             are_twins(first, second);
        else if (is_given_twice)
            continue; // One error is enough for one cause.
        if (diag_is_full(task))
            return;
        (link->config->noinhibit_exec ? diag_warn : diag_error)(
            task, MSG_DUPLICATE_SYMBOL, "duplicate symbol: %s",
            link_name_label(task, link, file_global(first, duplicate->indices[0])->name));
        for (size_t i = 0; i < COUNT(duplicate->files); i++)
            duplicates_note_definition(task, duplicate->files[i], duplicate->indices[i]);
        const Processor *first_cpu = target_processor(first->target);
        const Processor *second_cpu = target_processor(second->target);
        if (is_given_twice)
            diag_note(task, "%s is in the link twice; give it once", file_label(task, first));
        else if (is_new_pair && first_cpu && second_cpu && first_cpu != second_cpu)
            diag_note(task, "one file is for %s and the other for %s; link only one build of it",
                      first_cpu->name, second_cpu->name);
        else if (is_new_pair && are_twins(first, second))
            diag_note(task, "the two files have the same size and symbols; if one is a copy of the "
                            "other, leave it out");
    }
}

void report_bitcode_duplicates(Task *task, Link *link) {
    bool has_bitcode = false;
    for (size_t i = 0; link->symbols.duplicates.count && i < link->objects.count; i++)
        has_bitcode |= link->objects.items[i]->kind == FILE_BITCODE;
    if (has_bitcode)
        report_duplicates(task, link);
}
