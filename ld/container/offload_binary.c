// Reads LLVM's offload binaries. A header leads to entries, and each entry to an image and to a
// list of keys and values that describe it. Every offset counts from the header.
//
// The kinds in an entry are not looked at. Clang 19 and 22 label object code as bitcode, and the
// number for HIP has changed between releases. The triple says whose code it is.
#include "container/offload_binary.h"

#include "base/buffer.h"

#include <inttypes.h>

enum { NEWEST_VERSION = 2, MAX_STRINGS = 256, MAX_VALUE = 256 };

typedef struct {
    uint32_t magic, version;
    uint64_t size, entries_offset;
    uint64_t entry_count; // Version 1 has one entry, and keeps that entry's size here.
} Header;

typedef struct {
    uint16_t image_kind, offload_kind;
    uint32_t flags;
    uint64_t strings_offset, string_count, image_offset, image_size;
} Entry;

// A string is the offsets of a key and of a value. Version 2 adds the value's size.
static const uint8_t string_sizes[] = {[1] = 16, [2] = 24};

static const char what[] = "offload binary";

typedef struct {
    const Reader *reader;
    Str bytes;
    unsigned version;
} Binary;

static Str read_value(const Binary *binary, const char *string) {
    uint64_t offset = load64(string + 8);
    Str rest = str_skip(binary->bytes, min_u64(offset, binary->bytes.size));
    if (binary->version > 1 && load64(string + 16) <= min_u64(rest.size, MAX_VALUE))
        return (Str){rest.data, strnlen(rest.data, load64(string + 16))};
    const char *end = memchr(rest.data, 0, min_u64(rest.size, MAX_VALUE));
    if (binary->version > 1 || !end)
        reader_reject(binary->reader, what, string,
                      "a triple or a target id lies outside it, or is far too long");
    return (Str){rest.data, (size_t)(end - rest.data)};
}

// `key` includes its NUL. Returns an empty value if the entry lacks it.
static Str find_value(const Binary *binary, const Entry *entry, Str key) {
    const char *string = binary->bytes.data + entry->strings_offset;
    for (uint64_t i = 0; i < entry->string_count; i++, string += string_sizes[binary->version]) {
        if (load64(string) >= binary->bytes.size)
            reader_reject(binary->reader, what, string, "a key lies outside it");
        if (str_starts_with(str_skip(binary->bytes, load64(string)), key))
            return read_value(binary, string);
    }
    return STR("");
}

static void read_entry(const Binary *binary, const char *at, ImageVec *images) {
    const Reader *reader = binary->reader;
    Entry entry;
    memcpy(&entry, at, sizeof entry);
    if (entry.string_count > MAX_STRINGS)
        reader_reject(reader, what, at,
                      text_printf(reader->task, "an entry claims %" PRIu64 " keys; the limit is %d",
                                  entry.string_count, MAX_STRINGS));
    if (!range_fits(entry.strings_offset, entry.string_count * string_sizes[binary->version],
                    binary->bytes.size))
        reader_reject(reader, what, at, "the keys of an entry lie outside it");
    if (!range_fits(entry.image_offset, entry.image_size, binary->bytes.size))
        reader_reject(reader, what, at, "the image of an entry lies outside it");
    Str triple = find_value(binary, &entry, STR("triple\0"));
    if (!str_starts_with(triple, STR("amdgcn")) && !str_starts_with(triple, STR("amdgpu")))
        return;
    // OpenMP's libraries say "generic" for code that suits every processor.
    Str arch = find_value(binary, &entry, STR("arch\0"));
    const char *image = binary->bytes.data + entry.image_offset;
    VEC_PUSH(reader->task, *images,
             (DeviceImage){str_equal(arch, STR("generic")) ? STR("") : arch,
                           {image, entry.image_size},
                           reader_offset(reader, image)});
}

uint64_t offload_binary_read(const Reader *reader, Str bytes, ImageVec *images) {
    Header header;
    if (bytes.size < sizeof header)
        reader_reject(reader, what, bytes.data, "its header is truncated");
    memcpy(&header, bytes.data, sizeof header);
    if (header.version == 0 || header.version > NEWEST_VERSION)
        reader_reject(reader, what, bytes.data,
                      text_printf(reader->task, "it has version %" PRIu32 "; 1 to %d are known",
                                  header.version, NEWEST_VERSION));
    if (header.size < sizeof header || header.size > bytes.size)
        reader_reject(reader, what, bytes.data,
                      text_printf(reader->task, "it has %zu bytes, but its header says %" PRIu64,
                                  bytes.size, header.size));
    uint64_t count = header.version == 1 ? 1 : header.entry_count;
    reader_check_count(reader, what, bytes.data, count);
    if (!range_fits(header.entries_offset, count * sizeof(Entry), header.size))
        reader_reject(reader, what, bytes.data, "its entries lie outside it");
    Binary binary = {reader, {bytes.data, header.size}, header.version};
    for (uint64_t i = 0; i < count; i++)
        read_entry(&binary, bytes.data + header.entries_offset + i * sizeof(Entry), images);
    return header.size;
}
