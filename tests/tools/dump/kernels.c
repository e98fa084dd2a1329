// Views of notes, the metadata in them, and kernel descriptors.
#include "dump.h"

#include <msgpack.h>

typedef struct {
    const char *section, *owner;
    uint32_t type;
    const uint8_t *data;
    size_t size;
} Note;

static void each_note(const Image *image, const char *patterns,
                      void (*visit)(const Note *, const char *)) {
    for (size_t i = 1; i < image->section_count; i++) {
        if (image->sections[i].header.sh_type != SHT_NOTE)
            continue;
        Elf_Data *data = elf_getdata(elf_getscn(image->elf, i), NULL);
        for (size_t at = 0, name_at, data_at; data && at < data->d_size;) {
            GElf_Nhdr header;
            if (!(at = gelf_getnote(data, at, &header, &name_at, &data_at)))
                die("%s holds a malformed note", image->sections[i].name);
            const uint8_t *bytes = data->d_buf;
            const char *owner = header.n_namesz ? (const char *)bytes + name_at : "";
            visit(&(Note){image->sections[i].name, owner, header.n_type, bytes + data_at,
                          header.n_descsz},
                  patterns);
        }
    }
}

static void print_note(const Note *note, const char *patterns) {
    if (!matches(patterns, note->owner))
        return;
    printf("%s %s type=%u size=%zu", note->section, note->owner, note->type, note->size);
    if (strcmp(note->owner, "GNU") == 0)
        for (size_t i = 0; i < note->size; i++)
            printf(i ? "%02x" : " %02x", note->data[i]);
    putchar('\n');
}

void show_notes(const Image *image, const char *patterns) {
    each_note(image, patterns, print_note);
}

enum { PATH_SIZE = 1024 };

static void append_key(char *path, size_t length, msgpack_object key) {
    if (key.type != MSGPACK_OBJECT_STR)
        snprintf(path + length, PATH_SIZE - length, "[%#lx]", key.via.u64);
    else
        snprintf(path + length, PATH_SIZE - length, "%s%.*s",
                 length && key.via.str.size && key.via.str.ptr[0] != '.' ? "." : "",
                 (int)key.via.str.size, key.via.str.ptr);
}

static bool is_leaf(msgpack_object value) {
    if (value.type == MSGPACK_OBJECT_MAP)
        return !value.via.map.size;
    return value.type != MSGPACK_OBJECT_ARRAY || !value.via.array.size ||
           value.via.array.ptr[0].type == MSGPACK_OBJECT_POSITIVE_INTEGER;
}

// One line for each leaf, under its whole path.
static void print_tree(char *path, msgpack_object value, const char *patterns) {
    size_t length = strlen(path);
    if (is_leaf(value)) {
        if (!matches(patterns, path))
            return;
        printf("%s: ", path);
        msgpack_object_print(stdout, value);
        putchar('\n');
    } else if (value.type == MSGPACK_OBJECT_MAP) {
        for (uint32_t i = 0; i < value.via.map.size; i++) {
            append_key(path, length, value.via.map.ptr[i].key);
            print_tree(path, value.via.map.ptr[i].val, patterns);
        }
    } else {
        for (uint32_t i = 0; i < value.via.array.size; i++) {
            snprintf(path + length, PATH_SIZE - length, "[%u]", i);
            print_tree(path, value.via.array.ptr[i], patterns);
        }
    }
}

static void print_metadata(const Note *note, const char *patterns) {
    if (strcmp(note->owner, "AMDGPU") != 0 || note->type != 32)
        return;
    msgpack_unpacked tree;
    msgpack_unpacked_init(&tree);
    if (msgpack_unpack_next(&tree, (const char *)note->data, note->size, NULL) <= 0)
        die("%s holds malformed metadata", note->section);
    char path[PATH_SIZE] = "";
    print_tree(path, tree.data, patterns);
    msgpack_unpacked_destroy(&tree);
}

void show_metadata(const Image *image, const char *patterns) {
    each_note(image, patterns, print_metadata);
}

static void print_descriptor(const Image *image, const ImageSymbol *symbol) {
    static const struct {
        const char *name;
        unsigned offset, shift, width;
    } fields[] = {
        {"lds", 0, 0, 32},         {"stack", 4, 0, 32},          {"kernarg", 8, 0, 32},
        {"vgpr_blocks", 48, 0, 6}, {"sgpr_blocks", 48, 6, 4},    {"rsrc3", 44, 0, 32},
        {"scratch", 52, 0, 1},     {"dynamic_stack", 56, 11, 1},
    };
    uint64_t at = symbol->raw.st_value - symbol->section->header.sh_addr;
    fputs(symbol->name, stdout);
    if (image->header.e_type != ET_REL) {
        fputs(" entry=", stdout);
        print_address(image, symbol->raw.st_value + image_load(symbol->section, at + 16, 8));
    }
    for (size_t i = 0; i < COUNT(fields); i++) {
        uint64_t word = image_load(symbol->section, at + fields[i].offset, 4);
        printf(" %s=%lu", fields[i].name, word >> fields[i].shift & ((1UL << fields[i].width) - 1));
    }
    putchar('\n');
}

void show_descriptors(const Image *image, const char *patterns) {
    ImageSymbols table = image->symbols.count ? image->symbols : image->dynsyms;
    for (size_t i = 1; i < table.count; i++) {
        const ImageSymbol *symbol = &table.items[i];
        if (symbol->section && matches("*.kd", symbol->name) && matches(patterns, symbol->name))
            print_descriptor(image, symbol);
    }
}
