// Merges the values that several metadata notes give to one top-level key, by a rule for each key.
#include "amdgpu/note_keys.h"

#include <inttypes.h>

static const char *owner_of(Task *task, const Cursor *value) {
    return file_label(task, value->section->file);
}

static Str encode_array(Task *task, const StrVec *items) {
    Encoder encoder;
    encoder_start(task, &encoder);
    msgpack_pack_array(&encoder.packer, items->count);
    VEC_EACH (item, *items)
        encoder_add_raw(&encoder, *item);
    return buffer_str(&encoder.bytes);
}

// What the code passes to name a format: the number in OpenCL's "1:1:4:%d", and the hash in HIP's
// "0:0:hash,%d".
static Str printf_id(Str format) {
    const char *end =
        memchr(format.data, str_starts_with(format, STR("0:0:")) ? ',' : ':', format.size);
    return end ? (Str){format.data, (size_t)(end - format.data)} : format;
}

static void check_same_format(Task *task, Cursor earlier, const Cursor *later, Str format) {
    Str other = cursor_string(task, &earlier);
    if (str_equal(other, format))
        return;
    diag_error(task, MSG_PRINTF_CLASH, "printf id %.*s has two formats",
               STR_ARG(printf_id(format)));
    diag_note(task, "%s has \"%.*s\"", owner_of(task, &earlier), STR_ARG(other));
    diag_note(task, "%s has \"%.*s\"", owner_of(task, later), STR_ARG(format));
    diag_note(task, "the id is a constant in the code; compile these files as one, or with -flto");
}

static Str unite_printf(Task *task, const Link *link, const NoteKey *key) {
    (void)link;
    StrMap first_by_id = {0};
    StrVec formats = {0};
    VEC_EACH (value, key->values) {
        Cursor cursor = *value;
        for (uint32_t left = cursor_array(task, &cursor); left; left--) {
            Cursor place = cursor;
            Str format = cursor_string(task, &cursor);
            void **slot = strmap_slot(task, &first_by_id, printf_id(format));
            if (*slot) {
                check_same_format(task, *(Cursor *)*slot, &place, format);
                continue;
            }
            *slot = memcpy(NEW(task, Cursor), &place, sizeof place);
            VEC_PUSH(task, formats, cursor_since(&cursor, place.at));
        }
    }
    return encode_array(task, &formats);
}

static Str unite_pipelines(Task *task, const Link *link, const NoteKey *key) {
    (void)link;
    StrMap seen = {0};
    StrVec pipelines = {0};
    VEC_EACH (value, key->values) {
        Cursor cursor = *value;
        for (uint32_t left = cursor_array(task, &cursor); left; left--) {
            Str pipeline = cursor_value(task, &cursor);
            void **slot = strmap_slot(task, &seen, pipeline);
            if (!*slot)
                VEC_PUSH(task, pipelines, pipeline);
            *slot = value;
        }
    }
    return encode_array(task, &pipelines);
}

typedef struct {
    uint64_t major, minor;
} Version;

static Version read_version(Task *task, Cursor cursor) {
    if (cursor_array(task, &cursor) < 2)
        cursor_reject(task, &cursor, "a version needs two numbers");
    Version version = {cursor_number(task, &cursor)};
    version.minor = cursor_number(task, &cursor);
    return version;
}

// A minor version only adds keys, so the highest describes them all.
static Str pick_version(Task *task, const Link *link, const NoteKey *key) {
    (void)link;
    const Cursor *best = key->values.items;
    VEC_EACH (value, key->values) {
        if (str_equal(cursor_rest(value), cursor_rest(best)))
            continue;
        Version ours = read_version(task, *best), theirs = read_version(task, *value);
        if (ours.major != theirs.major)
            diag_error(task, MSG_METADATA_VERSION,
                       "incompatible %.*s: %s has %" PRIu64 ".%" PRIu64 ", but %s has %" PRIu64
                       ".%" PRIu64,
                       STR_ARG(key->first->key), owner_of(task, value), theirs.major, theirs.minor,
                       owner_of(task, best), ours.major, ours.minor);
        else if (theirs.minor > ours.minor)
            best = value;
    }
    return cursor_rest(best);
}

// Loaders take the target from e_flags, so the text changes only when --mcpu asks for another.
static Str pick_target(Task *task, const Link *link, const NoteKey *key) {
    VEC_EACH (value, key->values)
        if (value->section->file->target.flags == link->target.flags)
            return cursor_rest(value);
    Cursor cursor = key->values.items[0];
    if (!link->config->mcpu)
        return cursor_rest(&cursor);

    const char *triple = "amdgcn-amd-amdhsa-unknown-"; // As clang 23 writes it.
    if (!str_starts_with(cursor_string(task, &cursor), str_of(triple)))
        triple = "amdgcn-amd-amdhsa--";
    Encoder encoder;
    encoder_start(task, &encoder);
    encoder_add_string(&encoder,
                       str_of(text_printf(task, "%s%s", triple,
                                          target_id_text(task, target_id_of(link->target)))));
    return buffer_str(&encoder.bytes);
}

// Tensile describes each kernel's tuning under one key, so the values differ by design.
static Str pick_first_quietly(Task *task, const Link *link, const NoteKey *key) {
    (void)task, (void)link;
    return cursor_rest(key->values.items);
}

static Str pick_first(Task *task, const NoteKey *key) {
    const Cursor *first = key->values.items;
    VEC_EACH (value, key->values) {
        if (!str_equal(cursor_rest(value), cursor_rest(first))) {
            diag_warn(
                task, MSG_METADATA_CONFLICT,
                "%s and %s give different values to the metadata key '%.*s'; the first is kept",
                owner_of(task, first), owner_of(task, value), STR_ARG(key->first->key));
            break;
        }
    }
    return cursor_rest(first);
}

static const struct {
    const char *key;
    Str (*merge)(Task *task, const Link *link, const NoteKey *key);
} rules[] = {
    {"amdhsa.printf", unite_printf},  {"amdhsa.target", pick_target},
    {"amdhsa.version", pick_version}, {KEY_PIPELINES, unite_pipelines},
    {"amdpal.version", pick_version}, {"custom.config", pick_first_quietly},
};

Str note_key_merge(Task *task, const Link *link, const NoteKey *key) {
    for (size_t i = 0; i < COUNT(rules); i++)
        if (str_equal(key->first->key, str_of(rules[i].key)))
            return rules[i].merge(task, link, key);
    return pick_first(task, key);
}
