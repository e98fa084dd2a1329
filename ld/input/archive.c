// libelf reads neither thin nor BSD archives, so one walk here serves all three kinds.
#include "input/archive.h"

#include "base/file.h"

#include <ar.h>
#include <limits.h>

// Members with more names than this, on average, are parsed at once and in parallel: that costs
// little more than reading their names from the index, and saves hashing them twice.
enum { MOST_NAMES_PER_INDEXED_MEMBER = 32 };

typedef struct {
    Task *task;
    const InputFile *archive;
    bool is_thin;
    Str long_names;
    Str index;
    size_t index_word; // 4 or 8 bytes.
    InputVec members;
    VEC(uint64_t) offsets; // Of their headers, which is how the index names them.
} Walk;

static _Noreturn void reject(const Walk *walk, uint64_t offset, const char *cause) {
    diag_fail(walk->task, MSG_BAD_ARCHIVE, "%s: damaged archive: the member at offset %zu %s",
              walk->archive->name, offset, cause);
}

static Str trim_right(Str text, char padding) {
    while (text.size && text.data[text.size - 1] == padding)
        text.size--;
    return text;
}

static uint64_t decimal(const Walk *walk, uint64_t offset, Str field) {
    field = trim_right(field, ' ');
    uint64_t value = 0;
    bool is_number = field.size > 0;
    for (size_t i = 0; i < field.size; i++) {
        is_number &= field.data[i] >= '0' && field.data[i] <= '9';
        value = value * 10 + (uint64_t)(field.data[i] - '0');
    }
    if (!is_number)
        reject(walk, offset, "has a size or name offset that is no number");
    return value;
}

// A BSD name is stored in front of the contents, which this then shortens.
static Str member_name(const Walk *walk, uint64_t offset, Str field, Str *contents) {
    if (str_starts_with(field, STR("#1/"))) {
        uint64_t size = decimal(walk, offset, str_skip(field, 3));
        if (size > contents->size)
            reject(walk, offset, "is shorter than its name");
        Str name = {contents->data, size};
        *contents = str_skip(*contents, size);
        return trim_right(name, '\0');
    }
    if (str_starts_with(field, STR("/"))) {
        uint64_t at = decimal(walk, offset, str_skip(field, 1));
        Str table = walk->long_names;
        const char *end = at < table.size ? memchr(table.data + at, '\n', table.size - at) : NULL;
        if (!end)
            reject(walk, offset, "has a name outside the table of long names");
        field = (Str){table.data + at, (size_t)(end - table.data) - at};
        // Every member could share one name that is as long as the archive.
        if (field.size > PATH_MAX)
            reject(walk, offset, "has a name that is longer than any path");
    }
    return trim_right(field, '/');
}

static void add_member(Walk *walk, uint64_t offset, Str name, Str contents) {
    Task *task = walk->task;
    const InputFile *archive = walk->archive;
    InputFile *member = NEW(task, InputFile);
    member->name = arena_copy(task, name);
    member->archive = archive->name;
    member->mode = archive->mode;
    member->is_lazy = !archive->mode.whole_archive || archive->mode.in_lib;
    if (walk->is_thin) {
        member->path = path_join(task, path_directory(archive->name), member->name);
    } else {
        member->path = archive->path;
        member->bytes = contents;
    }
    VEC_PUSH(task, walk->members, (Input){.file = member});
    VEC_PUSH(task, walk->offsets, offset);
}

// Returns the offset of the next header.
static uint64_t read_member(Walk *walk, uint64_t offset) {
    Str bytes = walk->archive->bytes;
    const struct ar_hdr *header = (const struct ar_hdr *)(bytes.data + offset);
    if (!range_fits(offset, sizeof *header, bytes.size))
        reject(walk, offset, "is truncated");
    if (memcmp(header->ar_fmag, ARFMAG, sizeof header->ar_fmag) != 0)
        reject(walk, offset, "has no valid header");
    Str field = trim_right((Str){header->ar_name, sizeof header->ar_name}, ' ');
    bool is_index = str_equal(field, STR("/")) || str_equal(field, STR("/SYM64/"));
    bool is_names = str_equal(field, STR("//"));

    uint64_t start = offset + sizeof *header;
    uint64_t size = decimal(walk, offset, (Str){header->ar_size, sizeof header->ar_size});
    if (walk->is_thin && !is_index && !is_names)
        size = 0;
    if (!range_fits(start, size, bytes.size))
        reject(walk, offset, "is truncated");
    Str contents = {bytes.data + start, size};
    if (is_index) {
        walk->index = contents;
        walk->index_word = field.size == 1 ? 4 : 8;
    } else if (is_names) {
        walk->long_names = contents;
    } else {
        Str name = member_name(walk, offset, field, &contents);
        if (!str_starts_with(name, STR("__.SYMDEF")))
            add_member(walk, offset, name, contents);
    }
    return align_up(start + size, 2);
}

static uint32_t load_big32(const char *at) {
    return __builtin_bswap32(load32(at));
}

static uint64_t index_number(const Walk *walk, size_t position) {
    const char *at = walk->index.data + position * walk->index_word;
    return walk->index_word == 4 ? load_big32(at) : __builtin_bswap64(load64(at));
}

// Gives each member its names. Returns false unless the index lists real members, in their order.
static bool spread_index(Walk *walk, size_t count) {
    Str *names = RAW_ARRAY(walk->task, Str, count);
    Symbol **symbols = RAW_ARRAY(walk->task, Symbol *, count);
    Str rest = str_skip(walk->index, (count + 1) * walk->index_word);
    for (size_t i = 0, at = 0; i < count; i++) {
        uint64_t offset = index_number(walk, i + 1);
        while (at < walk->offsets.count && walk->offsets.items[at] < offset)
            at++;
        names[i] = (Str){rest.data, strnlen(rest.data, rest.size)};
        if (at == walk->offsets.count || walk->offsets.items[at] != offset ||
            names[i].size == rest.size || memchr(names[i].data, '@', names[i].size))
            return false;
        rest = str_skip(rest, names[i].size + 1);
        Input *member = &walk->members.items[at];
        if (member->indexed_count++ == 0) {
            member->indexed_names = &names[i];
            member->indexed_symbols = &symbols[i];
        }
    }
    return true;
}

// The index only saves work. Members that it does not cover are parsed, as ld.lld parses them all.
static void use_index(Walk *walk) {
    // The members of a thin archive can change without it.
    if (!walk->index_word || walk->index.size < walk->index_word || walk->is_thin ||
        walk->archive->mode.whole_archive)
        return;
    uint64_t count = index_number(walk, 0);
    if (count >= walk->index.size / walk->index_word)
        reject(walk, SARMAG, "is an index with more entries than it has room for");
    // A file cut between two members looks whole otherwise.
    if (count && index_number(walk, count) >= walk->archive->bytes.size)
        reject(walk, index_number(walk, count), "is missing: the file is truncated");
    if (count <= walk->members.count * MOST_NAMES_PER_INDEXED_MEMBER && !spread_index(walk, count))
        VEC_EACH (member, walk->members)
            member->indexed_count = 0;
}

InputVec archive_open(Task *task, const InputFile *file) {
    Walk walk = {task, file, .is_thin = str_starts_with(file->bytes, STR("!<thin>"))};
    for (uint64_t offset = SARMAG; offset < file->bytes.size;)
        offset = read_member(&walk, offset);
    use_index(&walk);
    return walk.members;
}
