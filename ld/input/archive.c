// Makes inputs of an archive's members, and gives each the names that the archive's index lists for
// it. Such a member is parsed only if the link needs one of them.
#include "input/archive.h"

#include "container/archive.h"

// Members with more names than this, on average, are parsed at once and in parallel: that costs
// little more than reading their names from the index, and saves hashing them twice.
enum { MOST_NAMES_PER_INDEXED_MEMBER = 32, FIRST_HEADER = 8 };

// The index is a count, the offset of a member for each name, and the names. It is big-endian.
static uint64_t index_number(const Archive *archive, size_t position) {
    const char *at = archive->index.data + position * archive->index_word;
    return archive->index_word == 4 ? __builtin_bswap32(load32(at)) : __builtin_bswap64(load64(at));
}

// Returns false unless the index lists real members in their order, and no name has a version.
static bool spread_index(Task *task, const Archive *archive, size_t count, Input *inputs) {
    Str *names = RAW_ARRAY(task, Str, count);
    Symbol **symbols = RAW_ARRAY(task, Symbol *, count);
    Str rest = str_skip(archive->index, (count + 1) * archive->index_word);
    const ArchiveMember *members = archive->members.items;
    for (size_t i = 0, at = 0; i < count; i++) {
        uint64_t offset = index_number(archive, i + 1);
        while (at < archive->members.count && members[at].offset < offset)
            at++;
        names[i] = (Str){rest.data, strnlen(rest.data, rest.size)};
        if (at == archive->members.count || members[at].offset != offset ||
            names[i].size == rest.size || memchr(names[i].data, '@', names[i].size))
            return false;
        rest = str_skip(rest, names[i].size + 1);
        if (inputs[at].indexed_count++ == 0) {
            inputs[at].indexed_names = &names[i];
            inputs[at].indexed_symbols = &symbols[i];
        }
    }
    return true;
}

// The index only saves work. Members that it does not cover are parsed, as ld.lld parses them all.
static void use_index(Task *task, const InputFile *file, const Archive *archive, InputVec inputs) {
    // The members of a thin archive can change without it.
    if (!archive->index_word || archive->index.size < archive->index_word || archive->is_thin ||
        file->mode.whole_archive)
        return;
    uint64_t count = index_number(archive, 0);
    if (count >= archive->index.size / archive->index_word)
        archive_reject(task, file->name, FIRST_HEADER,
                       "is an index with more entries than it has room for");
    // A file cut between two members looks whole otherwise.
    if (count && index_number(archive, count) >= file->bytes.size)
        archive_reject(task, file->name, index_number(archive, count),
                       "is missing: the file is truncated");
    if (count <= inputs.count * MOST_NAMES_PER_INDEXED_MEMBER &&
        !spread_index(task, archive, count, inputs.items))
        VEC_EACH (input, inputs)
            input->indexed_count = 0;
}

InputVec archive_open(Task *task, const InputFile *file) {
    Archive archive = archive_read(task, file->name, file->bytes);
    InputVec inputs = {0};
    VEC_RESERVE(task, inputs, archive.members.count);
    VEC_EACH (each, archive.members) {
        InputFile *member = NEW(task, InputFile);
        member->name = each->name;
        member->archive = file->name;
        member->path = archive.is_thin ? each->path : file->path;
        member->bytes = each->bytes;
        member->mode = file->mode;
        member->is_lazy = !file->mode.whole_archive || file->mode.in_lib;
        VEC_PUSH(task, inputs, (Input){member});
    }
    use_index(task, file, &archive, inputs);
    return inputs;
}
