// Makes .note.gnu.build-id. As in ld.lld, "md5" and "sha1" choose the length of the id and not the
// function. Here that is XXH3-128 over the hashes of the parts in which the output is made.
#include "synthetic/build_id.h"

#include "target/note.h"

static size_t id_size(const Config *config) {
    static const size_t sizes[] = {[BUILD_ID_FAST] = 8, [BUILD_ID_MD5] = 16, [BUILD_ID_SHA1] = 20};
    return config->build_id == BUILD_ID_HEX ? config->build_id_bytes.size : sizes[config->build_id];
}

void size_build_id(Task *task, Link *link) {
    const Config *config = link->config;
    Section *note = &link->synthetic.build_id->section;
    note->size = note_header_size(ELF_NOTE_GNU) + align_up(id_size(config), NOTE_ALIGN);
    char *data = NEW_ARRAY(task, char, note->size);
    note_write_header(data, ELF_NOTE_GNU, NT_GNU_BUILD_ID, id_size(config));
    if (config->build_id == BUILD_ID_HEX && id_size(config))
        memcpy(data + note_header_size(ELF_NOTE_GNU), config->build_id_bytes.data, id_size(config));
    section_set_bytes(note, data, note->size);
}

bool build_id_is_computed(const Link *link) {
    const Synthetic *note = link->synthetic.build_id;
    if (!synthetic_is_placed(note) || link->config->build_id == BUILD_ID_HEX)
        return false;
    const OutputSection *output = note->section.output;
    return output->type != SHT_NOBITS &&
           (output->flags & SHF_ALLOC || !link->config->binary_output);
}

Str build_id_compute(Task *task, const Link *link, const XXH128_hash_t *parts, size_t count,
                     uint64_t *offset) {
    const Section *note = &link->synthetic.build_id->section;
    XXH128_hash_t *id = RAW_ARRAY(task, XXH128_hash_t, 2);
    for (unsigned seed = 0; seed < 2; seed++)
        id[seed] = XXH3_128bits_withSeed(parts, count * sizeof *parts, seed);
    *offset = note->output->offset + note->offset + note_header_size(ELF_NOTE_GNU);
    return (Str){(const char *)id, id_size(link->config)};
}
