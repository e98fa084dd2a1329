// Merges the inputs' metadata notes into one.
//
// The metadata is a MessagePack map that tells a runtime each kernel's name, arguments and needs.
// Runtimes cope badly with several notes: comgr drops one whose printf table or version differs
// from the first's, and HIP refuses a file that lists a kernel it lacks.
//
// The merged note can be megabytes, and most of it is unchanged. So it is kept as a list of byte
// ranges, most of them still in the inputs, which the output's writer copies in parallel.
#include "amdgpu/note_keys.h"

#include <inttypes.h>

enum { PART_SIZE = 256 * 1024 };

typedef struct Metadata {
    const Link *link;
    VEC(FileNotes) files;
} Metadata;

typedef struct {
    StrVec ranges;
    uint64_t size;
    IndexVec part_starts; // In `ranges`, with one more for the end.
    VEC(uint64_t) part_offsets;
} NoteBytes;

typedef VEC(NoteKey *) NoteKeyVec;

static void read_file(Task *task, void *arg, size_t item) {
    Metadata *merge = arg;
    notes_read(task, merge->link, &merge->files.items[item]);
}

void read_metadata(Task *task, Link *link) {
    Metadata *merge = link->gpu->metadata = NEW(task, Metadata);
    merge->link = link;
    SectionVec *sections = &merge->link->gpu->notes;
    uint64_t size = 0;
    VEC_RESERVE(task, merge->files, sections->count);
    VEC_EACH (section, *sections) {
        if (section == sections->items || section[-1]->file != (*section)->file)
            VEC_PUSH(task, merge->files, (FileNotes){section});
        merge->files.items[merge->files.count - 1].section_count++;
        size += (*section)->size;
    }
    parallel_for(task, merge->files.count, size, read_file, merge);
    VEC_EACH (file, merge->files)
        notes_adopt_foreign_entries(task, merge->link, file);
}

// The keys are sorted, as compilers write them, so their order does not depend on that of the
// inputs.
static int compare_keys(const void *left, const void *right) {
    Str a = (*(NoteKey *const *)left)->first->key, b = (*(NoteKey *const *)right)->first->key;
    int order = memcmp(a.data, b.data, min_u64(a.size, b.size));
    return order ? order : compare_u64(a.size, b.size);
}

static NoteKeyVec gather_keys(Task *task, const Metadata *merge) {
    NoteKeyVec keys = {0};
    StrMap by_name = {0};
    VEC_EACH (file, merge->files) {
        VEC_EACH (pair, file->pairs) {
            void **slot = strmap_slot(task, &by_name, pair->key);
            NoteKey *key = *slot;
            if (!key) {
                *slot = key = NEW(task, NoteKey);
                key->first = pair;
                VEC_PUSH(task, keys, key);
            }
            VEC_PUSH(task, key->values, pair->value);
        }
    }
    VEC_SORT(keys, compare_keys);
    return keys;
}

static void note_end_part(Task *task, NoteBytes *bytes) {
    VEC_PUSH(task, bytes->part_starts, (uint32_t)bytes->ranges.count);
    VEC_PUSH(task, bytes->part_offsets, bytes->size);
}

static void note_add(Task *task, NoteBytes *bytes, Str run) {
    if (!bytes->part_offsets.count ||
        bytes->size - bytes->part_offsets.items[bytes->part_offsets.count - 1] >= PART_SIZE)
        note_end_part(task, bytes);
    VEC_PUSH(task, bytes->ranges, run);
    bytes->size += run.size;
}

static void note_add_count(Task *task, NoteBytes *bytes, int (*pack)(msgpack_packer *, size_t),
                           size_t count) {
    Encoder encoder;
    encoder_start(task, &encoder);
    pack(&encoder.packer, count);
    note_add(task, bytes, buffer_str(&encoder.bytes));
}

static void add_kernels(Task *task, NoteBytes *bytes, const Metadata *merge) {
    size_t count = 0;
    VEC_EACH (file, merge->files)
        count += file->entries.count;
    note_add_count(task, bytes, msgpack_pack_array, count);
    VEC_EACH (file, merge->files)
        VEC_EACH (entry, file->entries)
            note_add(task, bytes, entry->bytes);
}

static NoteBytes *make_note(Task *task, const Metadata *merge) {
    NoteBytes *bytes = NEW(task, NoteBytes);
    size_t header_size = note_header_size(NOTE_OWNER);
    char *header = NEW_ARRAY(task, char, header_size);
    note_add(task, bytes, (Str){header, header_size});

    NoteKeyVec keys = gather_keys(task, merge);
    note_add_count(task, bytes, msgpack_pack_map, keys.count);
    VEC_EACH (key, keys) {
        note_add(task, bytes, (*key)->first->raw_key);
        if (str_equal((*key)->first->key, STR(KEY_KERNELS)))
            add_kernels(task, bytes, merge);
        else
            note_add(task, bytes, note_key_merge(task, merge->link, *key));
    }
    if (bytes->size > UINT32_MAX)
        diag_fail(task, MSG_TOO_LARGE,
                  "the merged metadata has %" PRIu64 " bytes; a note holds at most 4 GiB",
                  bytes->size);

    note_write_header(header, NOTE_OWNER, NT_AMDGPU_METADATA, bytes->size - header_size);
    note_add(task, bytes, (Str){"\0\0\0", -bytes->size % NOTE_ALIGN});
    note_end_part(task, bytes);
    return bytes;
}

static void write_note(Task *task, const Link *link, const Synthetic *self, size_t part, char *to) {
    (void)task, (void)link;
    const NoteBytes *bytes = self->state;
    for (size_t i = bytes->part_starts.items[part]; i < bytes->part_starts.items[part + 1]; i++)
        to = mempcpy(to, bytes->ranges.items[i].data, bytes->ranges.items[i].size);
}

// Leaves the section with its other notes, if it has any.
static void remove_metadata(Task *task, void *arg, size_t item) {
    Section *section = ((Gpu *)arg)->notes.items[item];
    if (!section_is_live(section))
        return;
    Buffer rest = {0};
    Cursor cursor = cursor_start(task, section), metadata;
    bool has_metadata = false;
    for (size_t start = 0; note_next(task, &cursor, &metadata); start = cursor.at) {
        has_metadata |= metadata.section != NULL;
        if (!metadata.section)
            buffer_add(task, &rest, cursor.bytes + start, cursor.at - start);
    }
    if (!has_metadata)
        return;
    if (!rest.count) {
        section_set_state(section, SECTION_DISCARDED);
        return;
    }
    section_set_bytes(section, rest.items, rest.count);
}

// The note goes where a script would have put the first of those that it replaces.
static void place_note(Synthetic *note, const Section *first, NoteBytes *bytes) {
    note->section.name = first->name;
    note->section.flags = first->flags & SHF_ALLOC;
    note->section.rule = first->rule;
    section_set_state(&note->section, SECTION_LIVE);
    synthetic_set_parts(note, write_note, bytes, bytes->part_offsets.items,
                        bytes->part_offsets.count - 1);
}

static bool has_discarded_note(const Gpu *gpu) {
    VEC_EACH (section, gpu->notes)
        if (!section_is_live(*section) && text_equal((*section)->name, ".note"))
            return true;
    return false;
}

static void update_file(Task *task, void *arg, size_t item) {
    notes_update(task, &((Metadata *)arg)->files.items[item]);
}

void merge_metadata(Task *task, Link *link) {
    Gpu *gpu = link->gpu;
    Metadata *merge = gpu->metadata;
    if (gpu->graph)
        parallel_for(task, merge->files.count, 1000 * gpu->kernels.count, update_file, merge);
    const Section *first = NULL;
    size_t note_count = 0;
    bool is_changed = false;
    VEC_EACH (file, merge->files) {
        first = first ? first : file->first_section;
        note_count += file->note_count;
        is_changed |= file->is_changed;
    }
    gpu->has_metadata = first || has_discarded_note(gpu);
    gpu->metadata_section = first;
    if (!first ||
        (note_count == 1 && !is_changed && first->file->target.flags == link->target.flags))
        return;

    place_note(gpu->note, first, make_note(task, merge));
    gpu->metadata_section = &gpu->note->section;
    parallel_for(task, gpu->notes.count, gpu->notes.count * 200, remove_metadata, gpu);
}
