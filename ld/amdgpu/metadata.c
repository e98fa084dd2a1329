// One metadata note in place of the inputs' many, which runtimes read badly: comgr drops a note
// whose printf table or version differs, and HIP refuses a file that lists a kernel it lacks.
//
// The new note is a list of byte runs, most of them still in the inputs, which the output's writer
// copies in parts.
#include "amdgpu/note_keys.h"

#include <inttypes.h>

enum { PART_SIZE = 256 * 1024, MOST_PREFETCHED = 4096, LOOK_AHEAD = 8 };

typedef struct {
    const Link *link;
    VEC(FileNotes) files;
} Merge;

typedef struct {
    StrVec runs;
    uint64_t size;
    IndexVec part_starts; // In `runs`, with one more for the end.
    VEC(uint64_t) part_offsets;
} Rope;

typedef VEC(NoteKey *) NoteKeyVec;

static void read_file(Task *task, void *arg, size_t item) {
    Merge *merge = arg;
    const Section *next = merge->files.items[min_u64(item + 1, merge->files.count - 1)].sections[0];
    prefetch_range(next->data, min_u64(next->size, MOST_PREFETCHED));
    notes_read(task, merge->link, &merge->files.items[item]);
}

static void read_files(Task *task, Merge *merge) {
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
        notes_adopt_strays(task, merge->link, file);
}

// Sorted, as compilers write them, and so the same whatever the order of the inputs.
static int compare_keys(const void *left, const void *right) {
    Str a = (*(NoteKey *const *)left)->first->key, b = (*(NoteKey *const *)right)->first->key;
    int order = memcmp(a.data, b.data, min_u64(a.size, b.size));
    return order ? order : compare_u64(a.size, b.size);
}

static NoteKeyVec gather_keys(Task *task, const Merge *merge) {
    NoteKeyVec keys = {0};
    StrMap by_name = {0};
    VEC_EACH (file, merge->files) {
        if (merge->files.items + merge->files.count - file > 2 * LOOK_AHEAD) {
            prefetch_range(file[2 * LOOK_AHEAD].pairs.items, 3 * CACHE_LINE);
            VEC_EACH (pair, file[LOOK_AHEAD].pairs)
                prefetch_str((Str){pair->key.data, CACHE_LINE});
        }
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

static void rope_end_part(Task *task, Rope *rope) {
    VEC_PUSH(task, rope->part_starts, (uint32_t)rope->runs.count);
    VEC_PUSH(task, rope->part_offsets, rope->size);
}

static void rope_add(Task *task, Rope *rope, Str run) {
    if (!rope->part_offsets.count ||
        rope->size - rope->part_offsets.items[rope->part_offsets.count - 1] >= PART_SIZE)
        rope_end_part(task, rope);
    VEC_PUSH(task, rope->runs, run);
    rope->size += run.size;
}

static void rope_add_count(Task *task, Rope *rope, int (*pack)(msgpack_packer *, size_t),
                           size_t count) {
    Encoder encoder;
    encoder_start(task, &encoder);
    pack(&encoder.packer, count);
    rope_add(task, rope, buffer_str(&encoder.bytes));
}

static void add_kernels(Task *task, Rope *rope, const Merge *merge) {
    size_t count = 0;
    VEC_EACH (file, merge->files)
        count += file->entries.count;
    rope_add_count(task, rope, msgpack_pack_array, count);
    VEC_EACH (file, merge->files)
        VEC_EACH (entry, file->entries)
            rope_add(task, rope, *entry);
}

static Rope *make_note(Task *task, const Merge *merge) {
    Rope *rope = NEW(task, Rope);
    size_t header_size = NOTE_HEADER_SIZE + align_up(sizeof NOTE_OWNER, NOTE_ALIGN);
    char *header = NEW_ARRAY(task, char, header_size);
    rope_add(task, rope, (Str){header, header_size});

    NoteKeyVec keys = gather_keys(task, merge);
    rope_add_count(task, rope, msgpack_pack_map, keys.count);
    VEC_EACH (key, keys) {
        rope_add(task, rope, (*key)->first->raw_key);
        if (str_equal((*key)->first->key, STR(KEY_KERNELS)))
            add_kernels(task, rope, merge);
        else
            rope_add(task, rope, note_key_merge(task, merge->link, *key));
    }
    if (rope->size > UINT32_MAX)
        diag_fail(task, MSG_TOO_LARGE,
                  "the merged metadata has %" PRIu64 " bytes; a note holds at most 4 GiB",
                  rope->size);

    store32(header, sizeof NOTE_OWNER);
    store32(header + 4, (uint32_t)(rope->size - header_size));
    store32(header + 8, NT_AMDGPU_METADATA);
    memcpy(header + NOTE_HEADER_SIZE, NOTE_OWNER, sizeof NOTE_OWNER);
    rope_add(task, rope, (Str){"\0\0\0", -rope->size % NOTE_ALIGN});
    rope_end_part(task, rope);
    return rope;
}

static void write_note(Task *task, const Link *link, const Synthetic *self, size_t part, char *to) {
    (void)task, (void)link;
    const Rope *rope = self->state;
    for (size_t i = rope->part_starts.items[part]; i < rope->part_starts.items[part + 1]; i++)
        to = mempcpy(to, rope->runs.items[i].data, rope->runs.items[i].size);
}

// Leaves the section with its other notes, if it has any.
static void remove_metadata(Task *task, void *arg, size_t item) {
    Section *section = ((Gpu *)arg)->notes.items[item];
    if (!section_is_live(section))
        return;
    Buffer rest = {0};
    Cursor cursor = {section, 0, section->size}, metadata;
    bool has_metadata = false;
    for (size_t start = 0; note_next(task, &cursor, &metadata); start = cursor.at) {
        has_metadata |= metadata.section != NULL;
        if (!metadata.section)
            buffer_add(task, &rest, section->data + start, cursor.at - start);
    }
    if (!has_metadata)
        return;
    if (!rest.count) {
        section_set_state(section, SECTION_DISCARDED);
        return;
    }
    section->data = rest.items;
    section->size = rest.count;
}

// The note goes where a script would have put the first of those that it replaces.
static void place_note(Synthetic *note, const Section *first, Rope *rope) {
    note->section.name = first->name;
    note->section.flags = first->flags & SHF_ALLOC;
    note->section.rule = first->rule;
    section_set_state(&note->section, SECTION_LIVE);
    synthetic_set_parts(note, write_note, rope, rope->part_offsets.items,
                        rope->part_offsets.count - 1);
}

static bool has_discarded_note(const Gpu *gpu) {
    VEC_EACH (section, gpu->notes)
        if (!section_is_live(*section) && text_equal((*section)->name, ".note"))
            return true;
    return false;
}

void merge_metadata(Task *task, Link *link) {
    Gpu *gpu = link->gpu;
    Merge merge = {link};
    read_files(task, &merge);
    const Section *first = NULL;
    size_t note_count = 0;
    bool is_changed = false;
    VEC_EACH (file, merge.files) {
        first = first ? first : file->first_carrier;
        note_count += file->note_count;
        is_changed |= file->is_changed;
    }
    gpu->has_metadata = first || has_discarded_note(gpu);
    gpu->carrier = first;
    if (!first ||
        (note_count == 1 && !is_changed && first->file->target.flags == link->target.flags))
        return;

    place_note(gpu->note, first, make_note(task, &merge));
    gpu->carrier = &gpu->note->section;
    parallel_for(task, gpu->notes.count, gpu->notes.count * 200, remove_metadata, gpu);
}
