// Walks an archive from one member's header to the next. libelf reads neither thin nor BSD
// archives, so this one walk serves all three kinds.
#include "container/archive.h"

#include "base/diag.h"
#include "base/file.h"

#include <inttypes.h>

enum { MAGIC_SIZE = 8, MAX_NAME = 4096 };

// The numbers are decimal text, and every field is padded with spaces.
typedef struct {
    char name[16], date[12], owner[6], group[6], mode[8], size[10], magic[2];
} MemberHeader;

typedef struct {
    Task *task;
    const char *path;
    Str bytes, long_names;
    uint64_t offset; // Of the header that is being read.
    Archive archive;
} Walk;

void archive_reject(Task *task, const char *path, uint64_t offset, const char *cause) {
    diag_fail(task, MSG_BAD_ARCHIVE, "%s: damaged archive: the member at offset %" PRIu64 " %s",
              path, offset, cause);
}

static _Noreturn void reject(const Walk *walk, const char *cause) {
    archive_reject(walk->task, walk->path, walk->offset, cause);
}

static Str trim_right(Str text, char padding) {
    while (text.size && text.data[text.size - 1] == padding)
        text.size--;
    return text;
}

static uint64_t decimal(const Walk *walk, Str field) {
    field = trim_right(field, ' ');
    uint64_t value = 0;
    bool is_number = field.size > 0;
    for (size_t i = 0; i < field.size; i++) {
        is_number &= field.data[i] >= '0' && field.data[i] <= '9';
        value = value * 10 + (uint64_t)(field.data[i] - '0');
    }
    if (!is_number)
        reject(walk, "has a size or name offset that is no number");
    return value;
}

// A long BSD name is stored in front of the contents, which this then shortens. A long GNU name is
// an offset into the member "//".
static Str member_name(const Walk *walk, Str field, Str *contents) {
    if (str_starts_with(field, STR("#1/"))) {
        uint64_t size = decimal(walk, str_skip(field, 3));
        if (size > contents->size)
            reject(walk, "is shorter than its name");
        Str name = {contents->data, size};
        *contents = str_skip(*contents, size);
        return trim_right(name, '\0');
    }
    if (str_starts_with(field, STR("/"))) {
        uint64_t at = decimal(walk, str_skip(field, 1));
        Str table = walk->long_names;
        const char *end = at < table.size ? memchr(table.data + at, '\n', table.size - at) : NULL;
        if (!end)
            reject(walk, "has a name outside the table of long names");
        field = (Str){table.data + at, (size_t)(end - table.data) - at};
        // Without a limit, every member could share one name that is as long as the archive.
        if (field.size > MAX_NAME)
            reject(walk, "has a name that is longer than any path");
    }
    return trim_right(field, '/');
}

static void add_member(Walk *walk, Str name, Str contents) {
    ArchiveMember member = {arena_copy(walk->task, name), .offset = walk->offset};
    if (walk->archive.is_thin)
        member.path = path_join(walk->task, path_directory(walk->path), member.name);
    else
        member.bytes = contents;
    VEC_PUSH(walk->task, walk->archive.members, member);
}

static void read_member(Walk *walk) {
    const MemberHeader *header = (const MemberHeader *)(walk->bytes.data + walk->offset);
    if (!range_fits(walk->offset, sizeof *header, walk->bytes.size))
        reject(walk, "is truncated");
    if (memcmp(header->magic, "`\n", sizeof header->magic) != 0)
        reject(walk, "has no valid header");
    Str field = trim_right((Str){header->name, sizeof header->name}, ' ');
    bool is_index = str_equal(field, STR("/")) || str_equal(field, STR("/SYM64/"));
    bool is_names = str_equal(field, STR("//"));

    uint64_t start = walk->offset + sizeof *header;
    uint64_t size = decimal(walk, (Str){header->size, sizeof header->size});
    if (walk->archive.is_thin && !is_index && !is_names)
        size = 0;
    if (!range_fits(start, size, walk->bytes.size))
        reject(walk, "is truncated");
    Str contents = {walk->bytes.data + start, size};
    if (is_index) {
        walk->archive.index = contents;
        walk->archive.index_word = field.size == 1 ? 4 : 8;
    } else if (is_names) {
        walk->long_names = contents;
    } else {
        Str name = member_name(walk, field, &contents);
        if (!str_starts_with(name, STR("__.SYMDEF"))) // The BSD index.
            add_member(walk, name, contents);
    }
    walk->offset = align_up(start + size, 2);
}

Archive archive_read(Task *task, const char *path, Str bytes) {
    Walk walk = {task, path, bytes, .offset = MAGIC_SIZE,
                 .archive.is_thin = str_starts_with(bytes, STR("!<thin>"))};
    while (walk.offset < bytes.size)
        read_member(&walk);
    return walk.archive;
}
