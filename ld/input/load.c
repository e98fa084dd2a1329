// Reads the inputs. Files are found in order, read and parsed in parallel, and then listed in
// order. A script may name more files, which go through the same three steps in its place.
#include "input/load.h"

#include "base/file.h"
#include "input/archive.h"
#include "input/bundle.h"
#include "input/deferred.h"
#include "input/format.h"
#include "input/object.h"
#include "input/search.h"
#include "input/shared.h"

enum { MAX_SCRIPT_DEPTH = 32, MAX_SCRIPTS = 10000 };
// With fewer files or less code, a second visit to a file costs more than the memory that it saves.
enum { MANY_FILES = 64, LEAST_DEFERRED_CODE = 12 << 10 };
enum { COST_PER_FILE = 25000, COST_PER_LIBRARY = 400000, COST_PER_MEMBER = 3000 };

// A file on its way in.
typedef struct {
    InputFile *file;
    const char *library; // The -l name that stands for it.
    Format format;
    InputVec members;
} Pending;

typedef struct {
    Link *link;
    VEC(Pending) files;
    unsigned depth;
} FileList;

typedef struct {
    Link *link;
    StrMap libraries; // Archives that -l has brought in.
    size_t script_count;
} Loader;

static _Noreturn void reject_format(Task *task, const InputFile *file) {
    diag_fail(task, MSG_FOREIGN_INPUT, "%s: unknown file type: %s", file_label(task, file),
              file->bytes.size ? "it is no object, archive or linker script" : "the file is empty");
}

// Bitcode and bundles are opened last, when all the other inputs are known.
static bool open_later(InputFile *file, Format format) {
    if (format != FORMAT_BITCODE && format != FORMAT_BUNDLE)
        return false;
    file->kind = format == FORMAT_BITCODE ? FILE_BITCODE : FILE_CONTAINER;
    return true;
}

static void open_shared(Task *task, const Config *config, const Pending *pending) {
    InputFile *file = pending->file;
    if (file->mode.is_static || config->relocatable)
        diag_fail(task, MSG_FOREIGN_INPUT, "attempted static link of dynamic object %s",
                  file->name);
    file->is_lazy = false;
    shared_parse(task, file, file->name + (pending->library ? path_directory(file->name).size : 0));
}

static void open_file(Task *task, void *arg, size_t item) {
    const FileList *list = arg;
    const Config *config = list->link->config;
    Pending *pending = &list->files.items[item];
    InputFile *file = pending->file;
    if (!file->name)
        return;
    if (file->path && (list->files.count >= MANY_FILES || config->always_defer_code))
        deferred_read(task, file, config->always_defer_code ? 0 : LEAST_DEFERRED_CODE);
    else if (file->path)
        file->bytes = file_read(task, file->path);
    pending->format = file->deferred ? FORMAT_ELF : format_of(file->bytes);
    if (pending->format == FORMAT_ELF) {
        format_identify_elf(task, file);
        if (file->kind == FILE_SHARED)
            open_shared(task, config, pending);
        else
            object_parse(task, config, file);
    } else if (pending->format == FORMAT_ARCHIVE) {
        pending->members = archive_open(task, file);
    } else if (pending->format != FORMAT_TEXT && !open_later(file, pending->format)) {
        reject_format(task, file);
    }
}

// Leaves input->file null for a member that is no input at all.
static void open_member(Task *task, void *arg, size_t item) {
    const Link *link = arg;
    Input *input = &link->inputs.items[item];
    InputFile *file = input->file;
    if (!file->archive)
        return;
    int error = file->bytes.data ? 0 : file_try_read(task, file->path, &file->bytes);
    if (error)
        diag_fail(task, MSG_CANNOT_OPEN, "cannot open %s: %s", file_label(task, file),
                  diag_strerror(task, error));
    Format format = format_of(file->bytes);
    if (open_later(file, format))
        return;
    if (format == FORMAT_ELF)
        format_identify_elf(task, file);
    if (format != FORMAT_ELF || file->kind != FILE_OBJECT) {
        (file->is_lazy ? diag_warn : diag_error)(
            task, MSG_ARCHIVE_MEMBER, "%s: archive member '%s' is neither ET_REL nor LLVM bitcode",
            file->archive, file->name);
        input->file = NULL;
    } else if (!input->indexed_count) {
        object_parse(task, link->config, file);
    }
}

static Pending *add_pending(Task *task, FileList *list, const char *path, InputMode mode) {
    InputFile *file = NEW(task, InputFile);
    file->name = file->path = path;
    file->mode = mode;
    file->is_lazy = mode.in_lib;
    VEC_PUSH(task, list->files, (Pending){.file = file});
    return &list->files.items[list->files.count - 1];
}

static void add_library(Task *task, Loader *loader, FileList *list, const char *name,
                        InputMode mode) {
    const char *path = search_library(task, loader->link, name, mode.is_static);
    // An archive can satisfy references from anywhere, so naming it again adds nothing.
    if (path && !mode.whole_archive && str_ends_with(str_of(path), STR(".a"))) {
        void **seen = strmap_slot(task, &loader->libraries, str_of(path));
        if (*seen)
            return;
        *seen = loader;
    }
    add_pending(task, list, path, mode)->library = name;
}

// Parses a script, and adds the files of its INPUT and GROUP commands to the list.
static void add_script(Task *task, Loader *loader, FileList *list, const Source *source,
                       InputMode mode) {
    Link *link = loader->link;
    Script *script = &link->script;
    if (list->depth > MAX_SCRIPT_DEPTH || ++loader->script_count > MAX_SCRIPTS)
        diag_fail(
            task, MSG_TOO_DEEP,
            "%s: scripts name each other more than %d deep or %d times; do they form a cycle?",
            source->name, MAX_SCRIPT_DEPTH, MAX_SCRIPTS);
    size_t first = script->inputs.count, first_source = script->sources.count;
    script_parse(task, script, source, &link->config->library_dirs);
    for (size_t i = first_source; i < script->sources.count; i++)
        if (script->sources.items[i] != source)
            VEC_PUSH(task, link->files_read, script->sources.items[i]->name);

    for (size_t i = first; i < script->inputs.count; i++) {
        const ScriptInput *input = &script->inputs.items[i];
        InputMode own = mode;
        own.as_needed |= input->as_needed;
        const char *library = text_after(input->name, "-l");
        const char *path = library ? NULL : search_script_input(task, link, input);
        if (library)
            add_library(task, loader, list, library, own);
        else if (path)
            add_pending(task, list, path, own);
        else
            source_error(task, input->place, MSG_CANNOT_OPEN, "unable to find %s", input->name);
    }
}

static const Source *read_source(Task *task, Link *link, const char *what, const char *name) {
    const char *path = search_file(task, link, name);
    if (!path)
        diag_fail(task, MSG_CANNOT_OPEN, "cannot find %s %s", what, name);
    VEC_PUSH(task, link->files_read, path);
    return source_new(task, path, file_read(task, path));
}

static void load_list(Task *task, Loader *loader, FileList *list);

typedef struct {
    Loader *loader;
    FileList *list;
    const InputFile *file;
} TextInput;

static void parse_text_input(Task *task, void *arg) {
    const TextInput *input = arg;
    const InputFile *file = input->file;
    add_script(task, input->loader, input->list, source_new(task, file->name, file->bytes),
               file->mode);
}

static void load_text_input(Task *task, Loader *loader, const InputFile *file, unsigned depth) {
    FileList list = {loader->link, .depth = depth};
    if (!task_run(task, parse_text_input, &(TextInput){loader, &list, file})) {
        if (!task->job->out_of_memory && depth <= MAX_SCRIPT_DEPTH)
            diag_note(task, "%s is no object or archive, so it was read as a linker script",
                      file->name);
        task_unwind(task);
    }
    load_list(task, loader, &list);
}

static void list_file(Task *task, Loader *loader, FileList *list, size_t item) {
    Link *link = loader->link;
    const Pending *pending = &list->files.items[item];
    InputFile *file = pending->file;
    if (!file->name) {
        // A script among the files before it may have added the directory.
        file->name = file->path =
            search_library(task, link, pending->library, file->mode.is_static);
        if (!file->name) {
            diag_error(task, MSG_CANNOT_OPEN, "unable to find library -l%s", pending->library);
            search_explain(task, link);
            return;
        }
        open_file(task, list, item);
    }
    if (file->path)
        VEC_PUSH(task, link->files_read, file->path);
    if (pending->format == FORMAT_TEXT) {
        load_text_input(task, loader, file, list->depth + 1);
    } else if (pending->format == FORMAT_ARCHIVE) {
        VEC_RESERVE(task, link->inputs, pending->members.count);
        VEC_EACH (member, pending->members) {
            VEC_PUSH(task, link->inputs, *member);
            if (!member->file->bytes.data)
                VEC_PUSH(task, link->files_read, member->file->path);
        }
    } else {
        VEC_PUSH(task, link->inputs, (Input){.file = file});
    }
}

static void load_list(Task *task, Loader *loader, FileList *list) {
    uint64_t cost = 0;
    VEC_EACH (pending, list->files)
        cost += pending->library ? COST_PER_LIBRARY : COST_PER_FILE;
    parallel_for(task, list->files.count, cost, open_file, list);
    for (size_t i = 0; i < list->files.count; i++)
        list_file(task, loader, list, i);
}

static void add_spec(Task *task, Loader *loader, FileList *list, const InputSpec *spec) {
    Link *link = loader->link;
    switch (spec->kind) {
    case INPUT_PATH:
        add_pending(task, list, spec->name, spec->mode);
        break;
    case INPUT_MEMORY: {
        InputFile *file = add_pending(task, list, NULL, spec->mode)->file;
        file->name = spec->name;
        file->bytes = spec->bytes;
        break;
    }
    case INPUT_LIBRARY:
        add_library(task, loader, list, spec->name, spec->mode);
        break;
    case INPUT_SCRIPT:
        add_script(task, loader, list, read_source(task, link, "linker script", spec->name),
                   spec->mode);
        break;
    case INPUT_DEFSYM:
        script_parse_defsym(task, &link->script, source_new(task, "--defsym", str_of(spec->name)));
        break;
    }
}

// Returns whether any that remain are still to be opened.
static bool drop_unused_inputs(Link *link) {
    size_t kept = 0;
    bool any_unopened = false;
    VEC_EACH (input, link->inputs) {
        if (input->file) {
            any_unopened |=
                input->file->kind == FILE_BITCODE || input->file->kind == FILE_CONTAINER;
            link->inputs.items[kept++] = *input;
        }
    }
    link->inputs.count = kept;
    return any_unopened;
}

static bool open_members(Task *task, Link *link) {
    uint64_t cost = 0;
    VEC_EACH (input, link->inputs)
        if (input->file->archive && !input->indexed_count)
            cost += input->file->bytes.data ? COST_PER_MEMBER + input->file->bytes.size / 32
                                            : COST_PER_FILE;
    parallel_for(task, link->inputs.count, cost, open_member, link);
    return drop_unused_inputs(link);
}

void read_inputs(Task *task, Link *link) {
    Config *config = link->config;
    Script *script = &link->script;

    VEC_EACH (name, config->version_scripts)
        script_parse_versions(task, script, read_source(task, link, "version script", *name));
    VEC_EACH (name, config->dynamic_lists)
        script_parse_dynamic_list(task, script, read_source(task, link, "dynamic list", *name));
    VEC_EACH (name, config->export_symbol_lists)
        script_parse_dynamic_list(task, script, read_source(task, link, "symbol list", *name));
    if (config->retain_symbols_file)
        script_parse_retained(task, script,
                              read_source(task, link, "symbol list", config->retain_symbols_file));
    if (config->symbol_ordering_file)
        link->symbol_order =
            read_source(task, link, "symbol ordering file", config->symbol_ordering_file);

    Loader loader = {link};
    FileList list = {link};
    VEC_RESERVE(task, list.files, config->inputs.count);
    VEC_EACH (spec, config->inputs)
        add_spec(task, &loader, &list, spec);
    if (list.files.count == 0 && task->error_count == 0)
        diag_fail(task, MSG_NO_INPUT, "no input files");
    load_list(task, &loader, &list);
    bool any_unopened = open_members(task, link);

    config->binary_output |= script->binary_output;
    if (config->relocatable && script->binary_output)
        diag_error(task, MSG_CONFLICTING_OPTIONS,
                   "-r and OUTPUT_FORMAT(binary) may not be used together");
    link->output_path = config->output ? config->output : script->output ? script->output : "a.out";
    if (any_unopened && !task->error_count) {
        bundle_open_inputs(task, link);
        drop_unused_inputs(link);
    }
}

void release_inputs(Task *task, Link *link) {
    (void)link;
    file_release_all(task);
}
