// Writes the tar archive of --reproduce. Its one folder holds each input under its absolute path,
// and the arguments in response.txt. In that folder, `amdgpu-ld @response.txt` repeats the link.
// Inputs are copied through one small buffer, so the archive takes no memory.
#include "output/report_parts.h"

#include "base/file.h"

#include <inttypes.h>

enum { TAR_BLOCK = 512, COPY_SIZE = 256 << 10 };

// POSIX ustar.
typedef struct {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8], type;
    char link[100], magic[6], version[2], rest[247];
} TarHeader;

_Static_assert(sizeof(TarHeader) == TAR_BLOCK, "a header is one block");

typedef struct {
    OutFile *file;
    Str folder;
    const char *current_dir;
    SystemFile *input; // The one that is being copied. It is closed if the link fails meanwhile.
} Archive;

static void add_zeros(Task *task, const Archive *archive, size_t count) {
    static const char zeros[TAR_BLOCK];
    outfile_append(task, archive->file, zeros, count);
}

static void add_contents(Task *task, const Archive *archive, Str contents) {
    outfile_append(task, archive->file, contents.data, contents.size);
    add_zeros(task, archive, -contents.size % TAR_BLOCK);
}

static void add_header(Task *task, const Archive *archive, char type, const char *name,
                       uint64_t size) {
    TarHeader header = {.mode = "0000644",
                        .owner = "0000000",
                        .group = "0000000",
                        .time = "00000000000",
                        .type = type,
                        .magic = "ustar",
                        .version = {'0', '0'}};
    if (size >> 33)
        diag_fail(task, MSG_TOO_LARGE, "--reproduce: %s has more than the 8 GiB that tar allows",
                  name);
    memcpy(header.name, name, min_u64(strlen(name), sizeof header.name));
    memcpy(header.size, text_printf(task, "%011" PRIo64, size), sizeof header.size);
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const uint8_t *)&header)[i];
    memcpy(header.checksum, text_printf(task, "%06o", sum), sizeof header.checksum - 1);
    outfile_append(task, archive->file, &header, sizeof header);
}

// A long name goes before the file, in a pax record that starts with its own length.
static void start_file(Task *task, const Archive *archive, const char *path, uint64_t size) {
    const char *name = text_printf(task, "%.*s/%s", STR_ARG(archive->folder), path);
    if (strlen(name) > sizeof((TarHeader *)0)->name) {
        size_t body = strlen(" path=\n") + strlen(name), length = body;
        for (int round = 0; round < 2; round++)
            length = body + strlen(text_printf(task, "%zu", length));
        Str record = str_of(text_printf(task, "%zu path=%s\n", length, name));
        add_header(task, archive, 'x', "pax", record.size);
        add_contents(task, archive, record);
    }
    add_header(task, archive, '0', name, size);
}

static void add_file(Task *task, const Archive *archive, const char *path, Str contents) {
    start_file(task, archive, path, contents.size);
    add_contents(task, archive, contents);
}

// The absolute path without its first slash, "." or "..", so that it stays inside the folder. A
// Windows drive loses its colon.
static const char *inner_path(Task *task, const Archive *archive, const char *path) {
    Buffer out = {0};
    for (const char *at = path_join(task, str_of(archive->current_dir), path); *at;) {
        Str part = {at, strcspn(at, system_is_windows ? "/\\:" : "/")};
        at += part.size + (at[part.size] != '\0');
        if (str_equal(part, STR(".."))) {
            const char *slash = str_find_last(buffer_str(&out), '/');
            out.count = slash ? (size_t)(slash - out.items) : 0;
        } else if (part.size && !str_equal(part, STR("."))) {
            buffer_printf(task, &out, "%s%.*s", out.count ? "/" : "", STR_ARG(part));
        }
    }
    return buffer_text(task, &out);
}

static const char *base_name(const char *path) {
    return path + path_directory(path).size;
}

static void add_argument(Task *task, Buffer *out, const char *argument) {
    bool is_quoted = !*argument || strpbrk(argument, " \t\n\v\f\r'\"\\");
    if (is_quoted)
        VEC_PUSH(task, *out, '"');
    for (const char *at = argument; *at; at++) {
        if (*at == '"' || *at == '\\')
            VEC_PUSH(task, *out, '\\');
        VEC_PUSH(task, *out, *at);
    }
    buffer_add_text(task, out, is_quoted ? "\"\n" : "\n");
}

// Also stores the inputs that are in memory, whose names need not be distinct.
static const char *moved_path(Task *task, Archive *archive, const ArgumentPath *where,
                              const char *path, const InputSpec **memory) {
    if (where->use == PATH_WRITTEN)
        return base_name(path);
    // A name that is not here is found through -L or the sysroot, which move too.
    if (where->use == PATH_READ)
        return path_is_absolute(path) || file_exists(path)
                   ? text_printf(task, "./%s", inner_path(task, archive, path))
                   : path;
    while ((*memory)->kind != INPUT_MEMORY)
        ++*memory;
    path = text_printf(task, "memory/%u-%s", where->index, base_name(path));
    add_file(task, archive, path, (*memory)++->bytes);
    return path;
}

static void add_response(Task *task, Archive *archive, const Config *config) {
    Buffer text = {0};
    const InputSpec *memory = config->inputs.items;
    for (size_t i = 0, next = 0; i < config->arguments.count; i++) {
        const char *argument = config->arguments.items[i];
        if (next < config->argument_paths.count && config->argument_paths.items[next].index == i) {
            const ArgumentPath *where = &config->argument_paths.items[next++];
            argument =
                text_printf(task, "%.*s%s", where->offset, argument,
                            moved_path(task, archive, where, argument + where->offset, &memory));
        }
        add_argument(task, &text, argument);
    }
    // For the relative paths in scripts.
    add_argument(task, &text, text_printf(task, "-L./%s", inner_path(task, archive, ".")));
    add_file(task, archive, "response.txt", buffer_str(&text));
}

static void close_input(void *state) {
    SystemFile *input = state;
    if (*input != SYSTEM_NO_FILE)
        system_close(*input);
    *input = SYSTEM_NO_FILE;
}

static void add_input(Task *task, Archive *archive, const char *path, const char *inner) {
    if (file_is_pipe(path)) {
        diag_warn(task, MSG_REPRODUCE_PIPE,
                  "--reproduce: %s is a pipe, so it is not in the archive", path);
        diag_note(task, "it cannot be read twice; use a file");
        return;
    }
    FileStatus status;
    int error = system_open(path, SYSTEM_READ_AT_ONCE, false, archive->input);
    if (error || (error = system_status(*archive->input, &status)))
        diag_fail(task, MSG_CANNOT_OPEN, "cannot open %s: %s", path, diag_strerror(task, error));
    uint64_t size = status.stamp.size;
    start_file(task, archive, inner, size);
    for (uint64_t at = 0; at < size; at += COPY_SIZE) {
        size_t count = min_u64(size - at, COPY_SIZE);
        char *buffer = arena_scratch(task, count);
        if (!file_read_at(&(OpenFile){*archive->input}, at, buffer, count))
            diag_fail(task, MSG_CANNOT_OPEN, "--reproduce: cannot read all of %s again", path);
        outfile_append(task, archive->file, buffer, count);
    }
    add_zeros(task, archive, -size % TAR_BLOCK);
    close_input(archive->input);
}

static Str folder_for(const char *path) {
    Str name = str_of(base_name(path));
    name.size -= str_ends_with(name, STR(".tar")) ? 4 : 0;
    return name.size && name.data[0] != '.' ? name : STR("reproduce");
}

void reproduce_save(Task *task, const Link *link) {
    const char *tar = link->config->reproduce;
    char *current_dir = RAW_ARRAY(task, char, SYSTEM_PATH_SIZE);
    int error = system_current_directory(current_dir);
    if (error)
        diag_fail(task, MSG_CANNOT_OPEN, "--reproduce: cannot name the current directory: %s",
                  diag_strerror(task, error));
    Archive archive = {outfile_create(task, tar, 0, false), folder_for(tar), current_dir,
                       task_defer(task, close_input, sizeof(SystemFile))};
    *archive.input = SYSTEM_NO_FILE;
    add_response(task, &archive, link->config);
    add_file(task, &archive, "version.txt", STR("amdgpu-ld " AMDGPU_LD_VERSION "\n"));
    StrMap seen = {0};
    VEC_EACH (path, link->files_read) {
        const char *inner = inner_path(task, &archive, *path);
        void **slot = strmap_slot(task, &seen, str_of(inner));
        if (!*slot)
            add_input(task, &archive, *path, inner);
        *slot = (void *)inner;
    }
    add_zeros(task, &archive, TAR_BLOCK);
    add_zeros(task, &archive, TAR_BLOCK);
    outfile_commit(task, archive.file);
}
