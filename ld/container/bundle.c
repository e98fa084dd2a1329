// Reads and writes clang's offload bundles. All numbers are little-endian.
//
// A plain bundle is the magic text and a 64-bit count. Then each entry has its offset, its size and
// the length of its id, in 64 bits each, and the id: "KIND-TRIPLE-TARGETID". No total size is
// stored, so a bundle ends with its furthest entry.
//
// A compressed bundle is "CCOB", a 16-bit version and method, the total and the inflated size, the
// first 8 bytes of the plain bundle's MD5, and one zlib or zstd stream. Nothing that loads bundles
// checks that hash, so it is written but never checked.
#include "container/bundle.h"

#include "base/compress.h"
#include "base/diag.h"
#include "base/parallel.h"
#include "container/format.h"
#include "container/md5.h"

#include <inttypes.h>

enum { MAGIC_SIZE = sizeof BUNDLE_MAGIC - 1, LIST_AT = MAGIC_SIZE + 8, ENTRY_SIZE = 24 };
enum { SIZES_AT = 8, HASH_SIZE = 8, METHOD_ZSTD = 1 };
enum { ENTRY_ALIGN = 4096, ZSTD_LEVEL = 3, COST_PER_BYTE = 3 };

static const char what[] = "offload bundle";
static const char host_id[] = "host-x86_64-unknown-linux-gnu-";
static const char device_id[] = "hipv4-amdgcn-amd-amdhsa--";

// By version: the bytes that each of the two sizes takes. Version 1 has no total.
static const struct {
    uint8_t total, plain;
} size_widths[] = {[1] = {0, 4}, [2] = {4, 4}, [3] = {8, 8}};

bool bundle_id_target(Str id, Str *target) {
    const char *dash = str_find(id, STR("-gfx"));
    *target = str_skip(id, dash ? (size_t)(dash + 1 - id.data) : id.size);
    return str_find(id, STR("-amdgcn-")) || str_find(id, STR("-amdgpu"));
}

static uint64_t read_plain(const Reader *reader, Str bytes, ImageVec *images) {
    if (bytes.size < LIST_AT || !str_starts_with(bytes, STR(BUNDLE_MAGIC)))
        reader_reject(reader, what, bytes.data, "it has no complete header");
    uint64_t count = load64(bytes.data + MAGIC_SIZE), at = LIST_AT, end = 0;
    reader_check_count(reader, what, bytes.data, count);
    for (; count; count--) {
        const char *entry = bytes.data + at;
        if (!range_fits(at, ENTRY_SIZE, bytes.size) ||
            !range_fits(at + ENTRY_SIZE, load64(entry + 16), bytes.size))
            reader_reject(reader, what, entry, "its list of entries is truncated");
        uint64_t offset = load64(entry), size = load64(entry + 8);
        if (!range_fits(offset, size, bytes.size))
            reader_reject(reader, what, entry, "an entry lies outside it; is the file truncated?");
        Str id = {entry + ENTRY_SIZE, load64(entry + 16)};
        DeviceImage image = {.bytes = {bytes.data + offset, size},
                             .offset = reader_offset(reader, bytes.data + offset)};
        if (bundle_id_target(id, &image.target))
            VEC_PUSH(reader->task, *images, image);
        else if (str_starts_with(id, STR("host-")) && format_of(image.bytes) == FORMAT_BITCODE)
            reader->container->host.unsupported =
                "its host code is LLVM bitcode; compile it without -flto";
        at += ENTRY_SIZE + id.size;
        end = max_u64(end, offset + size);
    }
    return max_u64(at, end);
}

typedef struct {
    Codec codec;
    Str stream;
    uint64_t plain_size;
} Compressed;

static uint64_t load_size(const char *at, size_t width) {
    return width == 4 ? load32(at) : load64(at);
}

// In version 1 the stream is taken to fill the rest of `bytes`.
static Compressed read_compressed_header(const Reader *reader, Str bytes) {
    if (bytes.size < SIZES_AT)
        reader_reject(reader, what, bytes.data, "its header is truncated");
    unsigned version = load16(bytes.data + 4), method = load16(bytes.data + 6);
    if (version == 0 || version >= COUNT(size_widths) || method > METHOD_ZSTD)
        diag_fail(reader->task, MSG_BAD_BUNDLE,
                  "%s: the compressed offload bundle at offset %" PRIu64
                  " has version %u and method %u; versions 1 to %zu with zlib or zstd are known",
                  reader->label, reader_offset(reader, bytes.data), version, method,
                  COUNT(size_widths) - 1);
    size_t total_width = size_widths[version].total, plain_width = size_widths[version].plain;
    size_t start = SIZES_AT + total_width + plain_width + HASH_SIZE;
    if (bytes.size < start)
        reader_reject(reader, what, bytes.data, "its header is truncated");
    const char *sizes = bytes.data + SIZES_AT;
    uint64_t total = total_width ? load_size(sizes, total_width) : bytes.size;
    if (total < start || total > bytes.size)
        reader_reject(reader, what, bytes.data,
                      text_printf(reader->task, "it has %zu bytes, but its header says %" PRIu64,
                                  bytes.size, total));
    return (Compressed){method == METHOD_ZSTD ? CODEC_ZSTD : CODEC_ZLIB,
                        {bytes.data + start, total - start},
                        load_size(sizes + total_width, plain_width)};
}

uint64_t bundle_read(const Reader *reader, Str bytes, bool is_finished) {
    Package package = {reader->label, reader_offset(reader, bytes.data),
                       .is_finished = is_finished};
    uint64_t size;
    if (str_starts_with(bytes, STR("CCOB"))) {
        Compressed header = read_compressed_header(reader, bytes);
        if (load16(bytes.data + 4) == 1)
            header.stream.size = compressed_stream_size(reader->task, header.codec, header.stream);
        size = (uint64_t)(header.stream.data - bytes.data) + header.stream.size;
        package.compressed = (Str){bytes.data, size};
    } else {
        size = read_plain(reader, bytes, &package.images);
    }
    *reader_add_package(reader, bytes.data) = package;
    return size;
}

ImageVec bundle_inflate(Task *task, const Package *package, InflateTo where, Container *container) {
    Reader reader = {task, package->label, package->compressed, container};
    Compressed header = read_compressed_header(&reader, package->compressed);
    reader.label = text_printf(task, "%s: the compressed bundle at offset %" PRIu64, package->label,
                               package->offset);
    reader.file = (where == INFLATE_TO_SCRATCH ? decompress_to_scratch : decompress)(
        task, header.codec, header.stream, header.plain_size, reader.label);
    ImageVec images = {0};
    read_plain(&reader, reader.file, &images);
    return images;
}

static void add_number(Task *task, Buffer *out, uint64_t value, size_t width) {
    buffer_add(task, out, &value, width);
}

static void add_entry(Task *task, Buffer *list, uint64_t offset, const char *prefix,
                      DeviceImage image) {
    add_number(task, list, offset, 8);
    add_number(task, list, image.bytes.size, 8);
    add_number(task, list, strlen(prefix) + image.target.size, 8);
    buffer_add_text(task, list, prefix);
    buffer_add(task, list, image.target.data, image.target.size);
}

uint64_t bundle_list_size(const ImageVec *images) {
    uint64_t size = LIST_AT + ENTRY_SIZE + strlen(host_id);
    VEC_EACH (image, *images)
        size += ENTRY_SIZE + strlen(device_id) + image->target.size;
    return size;
}

// The empty host entry is there for clang-offload-bundler, which expects one.
FileParts bundle_write(Task *task, const ImageVec *images) {
    FileParts file = {.size = align_up(bundle_list_size(images), ENTRY_ALIGN)};
    Buffer list = {0};
    buffer_add_text(task, &list, BUNDLE_MAGIC);
    add_number(task, &list, 1 + images->count, 8);
    add_entry(task, &list, file.size, host_id, (DeviceImage){STR("")});
    VEC_EACH (image, *images) {
        uint64_t offset = align_up(file.size, ENTRY_ALIGN);
        add_entry(task, &list, offset, device_id, *image);
        parts_put(task, &file, offset, image->bytes);
    }
    parts_put(task, &file, 0, buffer_str(&list));
    return file;
}

typedef struct {
    Str plain, stream;
    Md5 hash;
} Compression;

static void compress_or_hash(Task *task, void *arg, size_t item) {
    Compression *job = arg;
    if (item == 0)
        job->stream = compress_block(task, CODEC_ZSTD, ZSTD_LEVEL, job->plain, true);
    else
        job->hash = md5_of(job->plain);
}

// HIP reads version 2 since ROCm 6.2, and 6.3 aborts on version 3. So that is kept for sizes that
// need it.
FileParts bundle_compress(Task *task, const FileParts *plain) {
    Compression job = {{parts_join(task, plain), plain->size}};
    parallel_for(task, 2, plain->size * COST_PER_BYTE, compress_or_hash, &job);
    uint64_t most = max_u64(plain->size, SIZES_AT + 4 + 4 + HASH_SIZE + job.stream.size);
    unsigned version = most > UINT32_MAX ? 3 : 2;
    size_t width = size_widths[version].total, start = SIZES_AT + 2 * width + HASH_SIZE;
    Buffer header = {0};
    buffer_add_text(task, &header, "CCOB");
    add_number(task, &header, version, 2);
    add_number(task, &header, METHOD_ZSTD, 2);
    add_number(task, &header, start + job.stream.size, width);
    add_number(task, &header, plain->size, width);
    buffer_add(task, &header, job.hash.words, HASH_SIZE);
    FileParts file = parts_of(task, buffer_str(&header));
    parts_put(task, &file, start, job.stream);
    return file;
}
