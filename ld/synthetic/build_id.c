// Makes .note.gnu.build-id. As in ld.lld, "md5" and "sha1" choose the length of the id and not the
// function. Here that is XXH3-128 over the hashes of the parts in which the output is made.
#include "synthetic/build_id.h"

#include "base/hash.h"
#include "target/note.h"

static size_t id_size(const Config *config) {
    static const size_t sizes[] = {[BUILD_ID_FAST] = 8, [BUILD_ID_MD5] = 16, [BUILD_ID_SHA1] = 20};
    return config->build_id == BUILD_ID_HEX ? config->build_id_bytes.size
                                            : sizes[build_id_kind(config)];
}

void size_build_id(Task *task, Link *link) {
    const Config *config = link->config;
    Section *note = &link->synthetic.build_id->section;
    note->size = note_header_size(ELF_NOTE_GNU) + align_up(id_size(config), NOTE_ALIGN);
    char *data = NEW_ARRAY(task, char, note->size);
    note_write_header(data, ELF_NOTE_GNU, NT_GNU_BUILD_ID, id_size(config));
    if (config->build_id == BUILD_ID_HEX)
        memcpy(data + note_header_size(ELF_NOTE_GNU), config->build_id_bytes.data, id_size(config));
    section_set_bytes(note, data, note->size);
    if (!link->synthetic.debug_link)
        return;
    // The id's first byte names a folder, and the rest the file. A checksum follows the name.
    size_t size = align_up(2 * (id_size(config) - 1) + sizeof DEBUG_FILE_SUFFIX, sizeof(uint32_t)) +
                  sizeof(uint32_t);
    section_set_bytes(&link->synthetic.debug_link->section, NEW_ARRAY(task, char, size), size);
}

Str build_id_of(Task *task, const Link *link) {
    if (!build_id_is_computed(link->config))
        return link->config->build_id_bytes;
    XXH128_hash_t *id = RAW_ARRAY(task, XXH128_hash_t, 2);
    for (unsigned seed = 0; seed < 2; seed++)
        id[seed] = XXH3_128bits_withSeed(link->part_hashes.items, link->part_hashes.count, seed);
    return (Str){(const char *)id, id_size(link->config)};
}

uint64_t build_id_offset(const Link *link) {
    return link->synthetic.build_id->section.offset + note_header_size(ELF_NOTE_GNU);
}
