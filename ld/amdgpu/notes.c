// Reads an object's metadata notes, and decides on each kernel's entry: kept, updated or dropped.
#include "amdgpu/notes.h"

#define KEY(literal) {literal, sizeof(literal) - 1}

static const Str figure_keys[FIGURE_COUNT] = {
    [FIGURE_VGPRS] = KEY(".vgpr_count"),
    [FIGURE_AGPRS] = KEY(".agpr_count"),
    [FIGURE_SGPRS] = KEY(".sgpr_count"),
    [FIGURE_LDS] = KEY(".group_segment_fixed_size"),
    [FIGURE_STACK] = KEY(".private_segment_fixed_size"),
    [FIGURE_DYNAMIC_STACK] = KEY(".uses_dynamic_stack"),
    [FIGURE_WORKGROUP_SIZE] = KEY(".max_flat_workgroup_size"),
    [FIGURE_VGPR_SPILLS] = KEY(".vgpr_spill_count"),
    [FIGURE_SGPR_SPILLS] = KEY(".sgpr_spill_count"),
    [FIGURE_KERNARG_SIZE] = KEY(".kernarg_segment_size"),
};

static bool is_padding(const Cursor *cursor) {
    for (size_t at = cursor->at; at < cursor->end; at++)
        if (cursor->bytes[at])
            return false;
    return true;
}

bool note_next(Task *task, Cursor *section, Cursor *metadata) {
    size_t room = section->end - section->at;
    if (room < NOTE_HEADER_SIZE && is_padding(section))
        return false;
    const char *header = section->bytes + section->at;
    uint64_t name_size = room < NOTE_HEADER_SIZE ? 0 : load32(header);
    uint64_t data_size = room < NOTE_HEADER_SIZE ? 0 : load32(header + 4);
    uint64_t data_at = NOTE_HEADER_SIZE + align_up(name_size, NOTE_ALIGN);
    *metadata = (Cursor){0};
    if (!range_fits(data_at, data_size, room)) {
        // Only .note must be well formed. A note section of another name passes through as it is.
        if (text_equal(section->section->name, ".note"))
            cursor_reject(task, section, "it runs past the end of its section");
        section->at = section->end;
        return true;
    }
    if (load32(header + 8) == NT_AMDGPU_METADATA && name_size == sizeof NOTE_OWNER &&
        memcmp(header + NOTE_HEADER_SIZE, NOTE_OWNER, name_size) == 0)
        *metadata = (Cursor){section->section, section->at + data_at,
                             section->at + data_at + data_size, section->bytes};
    section->at += min_u64(room, align_up(data_at + data_size, NOTE_ALIGN));
    return true;
}

// FIGURE_COUNT for any other key.
static Figure figure_of(Str key) {
    Figure figure = 0;
    while (figure < FIGURE_COUNT &&
           !(key.size == figure_keys[figure].size && key.data[1] == figure_keys[figure].data[1] &&
             str_equal(key, figure_keys[figure])))
        figure++;
    return figure;
}

static Entry read_entry(Task *task, Cursor *cursor) {
    Entry entry = {*cursor};
    for (uint32_t left = cursor_map(task, cursor); left; left--) {
        Str key = cursor_key(task, cursor);
        Figure figure = figure_of(key);
        entry.states_dynamic_stack |= figure == FIGURE_DYNAMIC_STACK;
        if (figure < FIGURE_VGPR_SPILLS ||
            (figure < FIGURE_COUNT && cursor_is(task, *cursor, PACKED_UNSIGNED)))
            entry.figures[figure] = cursor_number(task, cursor);
        else if (str_equal(key, STR(".symbol")))
            entry.symbol = cursor_string(task, cursor);
        else
            cursor_value(task, cursor);
    }
    if (!entry.symbol.data)
        cursor_reject(task, &entry.place, "a kernel has no .symbol");
    entry.place.end = cursor->at;
    return entry;
}

static void encode_figure(Encoder *encoder, Figure figure, uint64_t value) {
    if (figure != FIGURE_DYNAMIC_STACK)
        msgpack_pack_uint64(&encoder->packer, value);
    else if (value)
        msgpack_pack_true(&encoder->packer);
    else
        msgpack_pack_false(&encoder->packer);
}

// Returns the entry's own bytes if no figure differs.
static Str rewrite_entry(Task *task, const KeptEntry *entry) {
    const uint64_t *figures = entry->kernel->figures;
    Cursor cursor = entry->kernel->entry;
    uint32_t count = cursor_map(task, &cursor);
    bool adds_key = figures[FIGURE_DYNAMIC_STACK] && !entry->states_dynamic_stack;
    bool is_changed = adds_key;
    Encoder encoder;
    encoder_start(task, &encoder);
    VEC_RESERVE(task, encoder.bytes, cursor.end - cursor.at + 64);
    msgpack_pack_map(&encoder.packer, count + adds_key);
    size_t copied = cursor.at;
    for (; count; count--) {
        Figure figure = figure_of(cursor_key(task, &cursor));
        Cursor value = cursor;
        if (figure >= FIGURE_WORKGROUP_SIZE) { // No pass changes these.
            cursor_value(task, &cursor);
        } else if (cursor_number(task, &cursor) != figures[figure]) {
            encoder_add_raw(&encoder, cursor_since(&value, copied));
            encode_figure(&encoder, figure, figures[figure]);
            copied = cursor.at;
            is_changed = true;
        }
    }
    encoder_add_raw(&encoder, cursor_since(&cursor, copied));
    if (adds_key) {
        encoder_add_string(&encoder, figure_keys[FIGURE_DYNAMIC_STACK]);
        encode_figure(&encoder, FIGURE_DYNAMIC_STACK, true);
    }
    return is_changed ? buffer_str(&encoder.bytes) : entry->bytes;
}

void notes_update(Task *task, FileNotes *notes) {
    VEC_EACH (entry, notes->entries) {
        Str bytes =
            entry->kernel && entry->kernel->is_edited ? rewrite_entry(task, entry) : entry->bytes;
        notes->is_changed |= bytes.data != entry->bytes.data;
        entry->bytes = bytes;
    }
}

static void keep_entry(Task *task, FileNotes *notes, const Entry *entry, Kernel *kernel) {
    if (kernel)
        kernel_take_entry(kernel, entry);
    VEC_PUSH(task, notes->entries,
             (KeptEntry){cursor_rest(&entry->place), kernel, entry->states_dynamic_stack});
}

static void warn_of_no_descriptor(Task *task, const Link *link, const Entry *entry) {
    diag_warn(task, MSG_HIDDEN_DESCRIPTOR,
              "%s: the metadata lists '%s', which is not a global symbol, so no loader can find "
              "that kernel",
              file_label(task, entry->place.section->file),
              link_name_label(task, link, arena_copy(task, entry->symbol)));
    diag_note(task,
              "its entry is left out, or HIP would refuse the whole file; make the kernel global");
}

typedef struct {
    const Link *link;
    FileNotes *notes;
} Reading;

static void take_entry(Task *task, void *arg, const Entry *entry) {
    const Link *link = ((Reading *)arg)->link;
    FileNotes *notes = ((Reading *)arg)->notes;
    bool is_final = !link->config->relocatable;
    const Symbol *symbol = symbol_table_find(&link->symbols, entry->symbol);
    if (!symbol || symbol->kind != SYMBOL_DEFINED) {
        if (!is_final) { // A later link may define it.
            keep_entry(task, notes, entry, NULL);
            return;
        }
        if (!symbol || symbol->kind == SYMBOL_UNSEEN)
            warn_of_no_descriptor(task, link, entry);
    } else if (section_has_address(symbol->section) &&
               !(is_final && symbol_becomes_local(symbol))) {
        Kernel *kernel = gpu_kernel_of(link->gpu, symbol);
        if (kernel && kernel->file != entry->place.section->file) {
            VEC_PUSH(task, notes->foreign_entries, entry->place);
        } else if (!kernel || !kernel_is_listed(kernel)) {
            keep_entry(task, notes, entry, kernel);
            return;
        }
    }
    notes->is_changed = true;
}

static void read_note(Task *task, Cursor cursor, NotePairVec *pairs, EntryFn *fn, void *arg) {
    for (uint32_t left = cursor_map(task, &cursor); left; left--) {
        size_t start = cursor.at;
        NotePair pair = {cursor_key(task, &cursor)};
        pair.raw_key = cursor_since(&cursor, start);
        pair.value = cursor;
        if (str_equal(pair.key, STR(KEY_KERNELS))) {
            for (uint32_t count = cursor_array(task, &cursor); count; count--) {
                Entry entry = read_entry(task, &cursor);
                fn(task, arg, &entry);
            }
        } else {
            cursor_value(task, &cursor);
        }
        pair.value.end = cursor.at;
        VEC_PUSH(task, *pairs, pair);
    }
    if (!is_padding(&cursor))
        cursor_reject(task, &cursor, "bytes follow the metadata's map");
}

bool note_each_entry(Task *task, const Section *section, EntryFn *fn, void *arg) {
    NotePairVec pairs = {0};
    Cursor cursor = cursor_start(task, section), metadata;
    while (note_next(task, &cursor, &metadata))
        if (metadata.section)
            read_note(task, metadata, &pairs, fn, arg);
    return pairs.count;
}

void notes_read(Task *task, const Link *link, FileNotes *notes) {
    for (size_t i = 0; i < notes->section_count; i++) {
        Section *section = notes->sections[i];
        Cursor cursor = cursor_start(task, section), metadata;
        while (section_is_live(section) && note_next(task, &cursor, &metadata)) {
            if (!metadata.section)
                continue;
            if (!notes->note_count++)
                notes->first_section = section;
            read_note(task, metadata, &notes->pairs, take_entry, &(Reading){link, notes});
        }
    }
}

void notes_adopt_foreign_entries(Task *task, const Link *link, FileNotes *notes) {
    VEC_EACH (place, notes->foreign_entries) {
        Entry entry = read_entry(task, place);
        Kernel *kernel = gpu_kernel_of(link->gpu, symbol_table_find(&link->symbols, entry.symbol));
        if (!kernel_is_listed(kernel))
            keep_entry(task, notes, &entry, kernel);
    }
}

// Follows `path` through maps; "*" is any key, and "[]" each item of an array.
static uint64_t largest_at(Task *task, Cursor *cursor, const char *const *path) {
    if (!*path)
        return cursor_number(task, cursor);
    bool is_array = text_equal(*path, "[]");
    uint64_t largest = 0;
    for (uint32_t left = is_array ? cursor_array(task, cursor) : cursor_map(task, cursor); left;
         left--) {
        if (is_array || str_equal(cursor_key(task, cursor), str_of(*path)) ||
            text_equal(*path, "*"))
            largest = max_u64(largest, largest_at(task, cursor, path + 1));
        else
            cursor_value(task, cursor);
    }
    return largest;
}

uint64_t note_pal_lds_size(Task *task, const Section *section) {
    static const char *const paths[][6] = {
        {KEY_PIPELINES, "[]", ".hardware_stages", "*", ".lds_size"},
        {KEY_PIPELINES, "[]", ".shader_functions", "*", ".lds_size"},
    };
    uint64_t size = 0;
    for (Cursor cursor = cursor_start(task, section), metadata;
         note_next(task, &cursor, &metadata);) {
        for (size_t i = 0; metadata.section && i < COUNT(paths); i++) {
            Cursor start = metadata;
            size = max_u64(size, largest_at(task, &start, paths[i]));
        }
    }
    return size;
}
