// Prepares an input for many links. For an archive that means one table of the names that its
// members define. A link then looks up the names that it lacks, in symbols/libraries.c, so its cost
// does not depend on the members that it leaves out.
#include "input/prepared.h"

#include "input/archive.h"
#include "input/format.h"
#include "input/object.h"

// Returns false unless its names can stand for the member.
static bool index_member(Task *task, Input *member) {
    InputFile *file = member->file;
    if (!file->bytes.data)
        file->bytes = file_read(task, file->path);
    file->path = NULL;
    if (format_of(file->bytes) != FORMAT_ELF)
        return false;
    format_identify_elf(task, file);
    StrVec names = {0};
    if (file->kind != FILE_OBJECT || !object_defined_names(task, file, &names))
        return false;
    member->indexed_names = names.items;
    member->indexed_count = names.count;
    return true;
}

const Prepared *prepared_make(Task *task, const char *name, Str bytes) {
    Prepared *prepared = NEW(task, Prepared);
    *prepared = (Prepared){name, bytes, format_of(bytes) == FORMAT_ARCHIVE, .is_indexed = true};
    if (!prepared->is_archive)
        return prepared;
    prepared->members = archive_open(task, &(InputFile){.name = name, .bytes = bytes});
    VEC_EACH (member, prepared->members) {
        prepared->is_indexed &= index_member(task, member);
        for (size_t i = 0; i < member->indexed_count; i++)
            VEC_PUSH(task, prepared->definitions, (Definition){member->indexed_names[i], member});
    }
    for (size_t i = prepared->definitions.count; i--;) {
        Definition *definition = &prepared->definitions.items[i];
        void **first = strmap_slot(task, &prepared->first_definitions, definition->name);
        definition->next = *first;
        *first = definition;
    }
    return prepared;
}

// To every pass but resolution, it looks like an empty object that was never needed.
Input prepared_as_input(Task *task, const Prepared *prepared, InputMode mode) {
    Input input = {NEW(task, InputFile), .library = NEW(task, Library)};
    *input.file = (InputFile){FILE_OBJECT, prepared->name, .is_lazy = true, .is_parsed = true};
    *input.library = (Library){prepared, mode};
    return input;
}

static InputFile *copy_member(Task *task, const Library *library, const Input *member) {
    InputFile *file = NEW(task, InputFile);
    *file = *member->file;
    file->mode = library->mode;
    file->is_lazy = !library->mode.whole_archive || library->mode.in_lib;
    return file;
}

InputFile *library_file(Task *task, Library *library, const Input *member) {
    Str key = {(const char *)&member->file, sizeof(void *)};
    InputFile *file = strmap_get(&library->files, key);
    if (!file) {
        file = copy_member(task, library, member);
        *strmap_slot(task, &library->files, key) = file;
    }
    return file;
}

// These options ask about members or names that no loaded file refers to.
static bool needs_every_member(const Link *link, const Library *library) {
    const Config *config = link->config;
    return !library->prepared->is_indexed || library->mode.whole_archive ||
           config->undefined_globs.count || config->traced_symbols.count ||
           config->offload_archs.count || config->dependent_libraries || config->fat_lto_objects ||
           link->script.versions.count;
}

static void add_members(Task *task, InputVec *inputs, const Library *library) {
    VEC_RESERVE(task, *inputs, library->prepared->members.count);
    VEC_EACH (member, library->prepared->members) {
        size_t count = library->mode.whole_archive ? 0 : member->indexed_count;
        VEC_PUSH(task, *inputs,
                 (Input){copy_member(task, library, member), member->indexed_names,
                         RAW_ARRAY(task, Symbol *, count), count});
    }
}

void prepared_settle(Task *task, Link *link) {
    InputVec inputs = {0};
    VEC_EACH (input, link->inputs) {
        if (input->library && needs_every_member(link, input->library)) {
            add_members(task, &inputs, input->library);
            continue;
        }
        if (input->library)
            VEC_PUSH(task, link->libraries, input->library);
        VEC_PUSH(task, inputs, *input);
    }
    link->inputs = inputs;
}
