// Reads the inputs. Files are found in order, read and parsed in parallel, and then listed in
// order. A script may name more files, which go through the same three steps in its place.
#include "input/load.h"

#include "base/file.h"
#include "input/archive.h"
#include "input/deferred.h"
#include "input/format.h"
#include "input/object.h"
#include "input/prepared.h"
#include "input/raw.h"
#include "input/search.h"
#include "input/shared.h"
#include "input/tables.h"
#include "input/texts.h"
#include "input/unpack.h"

enum { MAX_SCRIPT_DEPTH = 32, MAX_SCRIPTS = 10000 };
// With fewer files or smaller sections, a second visit to a file costs more than the memory that it
// saves.
enum { MANY_FILES = 64, LEAST_DEFERRED_SIZE = 12 << 10 };
enum { COST_PER_FILE = 25000, COST_PER_LIBRARY = 400000, COST_PER_MEMBER = 3000 };

// A file on its way in.
typedef struct {
    InputFile *file;
    const char *library; // The -l name that stands for it.
    const Prepared *prepared;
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
    bool has_prepared_archive;
} Loader;

static _Noreturn void reject_format(Task *task, const InputFile *file) {
    diag_error(task, MSG_FOREIGN_INPUT, "%s: unknown file type: %s", file_label(task, file),
               file->bytes.size ? "it is no object, archive or linker script"
                                : "the file is empty");
    if (file->bytes.size && !file->archive)
        diag_note(task, "if it is plain data, put -b binary before it and -b elf after it");
    task_unwind(task);
}

// Bitcode and containers are opened by later passes, when all the other inputs are known.
static bool open_later(InputFile *file, Format format) {
    if (format != FORMAT_BITCODE && !format_is_container(format))
        return false;
    file->kind = format == FORMAT_BITCODE ? FILE_BITCODE : FILE_CONTAINER;
    return true;
}

// In a device link, each target parses its own.
static bool parses_objects(const Config *config) {
    return !config->offload_archs.count;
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
    bool is_raw = file->mode.is_raw_data;
    if (file->path && !is_raw && (list->files.count >= MANY_FILES || config->always_defer_code))
        deferred_read(task, file, config->always_defer_code ? 0 : LEAST_DEFERRED_SIZE);
    else if (file->path)
        file->bytes = file_read(task, file->path);
    pending->format = file->deferred || is_raw ? FORMAT_ELF : format_of(file->bytes);
    if (pending->format == FORMAT_ELF) {
        (is_raw ? raw_wrap : format_identify_elf)(task, file);
        if (file->kind == FILE_SHARED)
            open_shared(task, config, pending);
        else if (parses_objects(config))
            object_parse(task, config, file);
    } else if (pending->format == FORMAT_ARCHIVE) {
        if (!pending->prepared)
            pending->members = archive_open(task, file);
    } else if (pending->format != FORMAT_TEXT && !open_later(file, pending->format)) {
        reject_format(task, file);
    }
}

typedef struct {
    const Link *link;
    size_t first;
} NewInputs;

// Leaves input->file null for a member that is no input at all.
static void open_member(Task *task, void *arg, size_t item) {
    const Link *link = ((const NewInputs *)arg)->link;
    Input *input = &link->inputs.items[((const NewInputs *)arg)->first + item];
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
    } else if (!input->indexed_count && parses_objects(link->config)) {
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

static bool looks_like_archive(const char *path) {
    return path && str_ends_with(str_of(path), STR(".a"));
}

static void add_library(Task *task, Loader *loader, FileList *list, const char *name,
                        InputMode mode) {
    const char *path = search_library(task, loader->link, name, mode.is_static);
    // An archive can satisfy references from anywhere, so naming it again adds nothing.
    if (!mode.whole_archive && looks_like_archive(path)) {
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
    parse_text(task, link, TEXT_SCRIPT, source);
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
    } else if (pending->format == FORMAT_ARCHIVE && pending->prepared) {
        VEC_PUSH(task, link->inputs, prepared_as_input(task, pending->prepared, file->mode));
        loader->has_prepared_archive = true;
    } else if (pending->format == FORMAT_ARCHIVE) {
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
        cost += pending->library || looks_like_archive(pending->file->path) ? COST_PER_LIBRARY
                                                                            : COST_PER_FILE;
    parallel_for(task, list->files.count, cost, open_file, list);
    size_t count = list->files.count;
    VEC_EACH (pending, list->files)
        count += pending->members.count;
    VEC_RESERVE(task, loader->link->inputs, count);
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
        Pending *pending = add_pending(task, list, NULL, spec->mode);
        pending->file->name = spec->name;
        pending->file->bytes = spec->bytes;
        pending->prepared = spec->prepared;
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
        parse_text(task, link, TEXT_DEFSYM, source_new(task, "--defsym", str_of(spec->name)));
        break;
    }
}

// Opens the archive members among the inputs from `first` on.
static void open_members(Task *task, Link *link, size_t first) {
    uint64_t cost = 0;
    VEC_EACH (input, link->inputs)
        if (input->file->archive && !input->indexed_count)
            cost += input->file->bytes.data ? COST_PER_MEMBER + input->file->bytes.size / 32
                                            : COST_PER_FILE;
    parallel_for(task, link->inputs.count - first, cost, open_member, &(NewInputs){link, first});
    size_t kept = 0;
    VEC_EACH (input, link->inputs) {
        if (input->file) {
            link->has_containers |= input->file->kind == FILE_CONTAINER;
            link->inputs.items[kept++] = *input;
        }
    }
    link->inputs.count = kept;
}

void read_inputs(Task *task, Link *link) {
    Config *config = link->config;
    Script *script = &link->script;

    VEC_EACH (name, config->version_scripts)
        parse_text(task, link, TEXT_VERSIONS, read_source(task, link, "version script", *name));
    VEC_EACH (name, config->dynamic_lists)
        parse_text(task, link, TEXT_SYMBOL_LIST, read_source(task, link, "dynamic list", *name));
    VEC_EACH (name, config->export_symbol_lists)
        parse_text(task, link, TEXT_SYMBOL_LIST, read_source(task, link, "symbol list", *name));
    if (config->retain_symbols_file)
        parse_text(task, link, TEXT_RETAINED,
                   read_source(task, link, "symbol list", config->retain_symbols_file));
    if (config->symbol_ordering_file)
        parse_text(task, link, TEXT_SYMBOL_ORDER,
                   read_source(task, link, "symbol ordering file", config->symbol_ordering_file));

    Loader loader = {link};
    FileList list = {link};
    VEC_RESERVE(task, list.files, config->inputs.count);
    VEC_EACH (spec, config->inputs)
        add_spec(task, &loader, &list, spec);
    if (list.files.count == 0 && task->error_count == 0)
        diag_fail(task, MSG_NO_INPUT, "no input files");
    load_list(task, &loader, &list);
    if (loader.has_prepared_archive)
        prepared_settle(task, link);
    open_members(task, link, 0);

    config->binary_output |= script->binary_output;
    if (config->relocatable && script->binary_output)
        diag_error(task, MSG_CONFLICTING_OPTIONS,
                   "-r and OUTPUT_FORMAT(binary) may not be used together");
    if (config->offload_archs.count && script->binary_output)
        diag_error(task, MSG_CONFLICTING_OPTIONS,
                   "--offload-arch and OUTPUT_FORMAT(binary) may not be used together");
    link->output_path = config->output ? config->output : script->output ? script->output : "a.out";
}

// As in ld.lld, the name is tried as that of -l, then in the library directories, then as a path.
static void add_dependent_library(Task *task, Loader *loader, FileList *list, const InputFile *user,
                                  const char *name) {
    void **seen = strmap_slot(task, &loader->libraries, str_of(name));
    if (*seen)
        return;
    const char *path = search_library(task, loader->link, name, user->mode.is_static);
    path = path ? path : search_file(task, loader->link, name);
    *seen = (void *)path;
    // What a member asks for counts only if the member is needed.
    if (path)
        add_pending(task, list, path, (InputMode){.as_needed = user->is_lazy})->library = name;
    else if (!user->is_lazy)
        diag_error(task, MSG_CANNOT_OPEN,
                   "%s: unable to find library from dependent library specifier: %s",
                   file_label(task, user), name);
}

static void read_deplibs(Task *task, Loader *loader, FileList *list, const InputFile *file) {
    InputFile copy = *file; // An indexed member has no headers yet.
    tables_read_headers(task, &copy);
    for (uint32_t i = 1; i < copy.header_count; i++) {
        if (copy.headers[i].sh_type != SHT_LLVM_DEPENDENT_LIBRARIES)
            continue;
        Str names = tables_contents(&copy, &copy.headers[i]);
        if (names.size && names.data[names.size - 1])
            tables_reject(task, file, "the list of dependent libraries is not terminated");
        for (; names.size; names = str_skip(names, strlen(names.data) + 1))
            add_dependent_library(task, loader, list, file, names.data);
    }
}

void add_dependent_libraries(Task *task, Link *link) {
    Loader loader = {link};
    for (size_t done = 0;
         link->config->dependent_libraries && done < link->inputs.count && !task->error_count;) {
        FileList list = {link};
        for (; done < link->inputs.count; done++)
            if (link->inputs.items[done].file->kind == FILE_OBJECT)
                read_deplibs(task, &loader, &list, link->inputs.items[done].file);
        load_list(task, &loader, &list);
        open_members(task, link, done);
        unpack_containers(task, link);
    }
}

void release_inputs(Task *task, Link *link) {
    (void)link;
    file_release_all(task);
}
