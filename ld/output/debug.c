// Compresses the output's debug sections, for --compress-debug-sections. Each is made in memory and
// then compressed in blocks of a fixed size, so the bytes are the same at any thread count.
#include "output/parts.h"
#include "output/write.h"

#include <inttypes.h>
#include <zlib.h>

enum { BLOCK_SIZE = 1 << 20, COST_PER_BYTE = 8 };

typedef struct {
    Codec codec;
    Str plain;
    size_t block_count;
    Str *blocks;
    uLong *checksums; // By block, for zlib.
} Compression;

static Str plain_block(const Compression *compression, size_t index) {
    Str rest = str_skip(compression->plain, index * BLOCK_SIZE);
    return (Str){rest.data, min_u64(rest.size, BLOCK_SIZE)};
}

static void compress_item(Task *task, void *arg, size_t item) {
    const Compression *compression = arg;
    Str plain = plain_block(compression, item);
    compression->blocks[item] =
        compress_block(task, compression->codec, 0, plain, item + 1 == compression->block_count);
    if (compression->codec == CODEC_ZLIB)
        compression->checksums[item] = adler32_z(1, (const Bytef *)plain.data, plain.size);
}

static Str zlib_trailer(Task *task, const Compression *compression) {
    uLong checksum = 1;
    for (size_t i = 0; i < compression->block_count; i++)
        checksum = adler32_combine(checksum, compression->checksums[i],
                                   (z_off_t)plain_block(compression, i).size);
    char *trailer = arena_alloc(task, sizeof(uint32_t), 1);
    store32(trailer, __builtin_bswap32((uint32_t)checksum));
    return (Str){trailer, sizeof(uint32_t)};
}

static Str render(Task *task, const Link *link, const OutputSection *output) {
    Contents contents = {link};
    contents_add_output(task, &contents, output, 0);
    return (Str){contents_render(task, &contents, output->size), output->size};
}

static void compress_output(Task *task, const Link *link, OutputSection *output) {
    if (output->size > MAX_FILE_SIZE)
        diag_fail(task, MSG_TOO_LARGE,
                  "section %s has %" PRIu64 " bytes before compression, over the limit of 64 GiB",
                  output->name, output->size);
    Codec codec = link->config->compress_debug;
    size_t count = (output->size + BLOCK_SIZE - 1) / BLOCK_SIZE;
    Compression compression = {codec, render(task, link, output), count,
                               RAW_ARRAY(task, Str, count), RAW_ARRAY(task, uLong, count)};
    parallel_for(task, count, output->size * COST_PER_BYTE, compress_item, &compression);

    Elf64_Chdr *header = NEW(task, Elf64_Chdr);
    *header =
        (Elf64_Chdr){.ch_type = codec, .ch_size = output->size, .ch_addralign = output->align};
    VEC_PUSH(task, output->compressed, (Str){(const char *)header, sizeof *header});
    if (codec == CODEC_ZLIB)
        VEC_PUSH(task, output->compressed, STR("\x78\x01"));
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(task, output->compressed, compression.blocks[i]);
    if (codec == CODEC_ZLIB)
        VEC_PUSH(task, output->compressed, zlib_trailer(task, &compression));

    uint64_t size = 0;
    VEC_EACH (block, output->compressed)
        size += block->size;
    if (size >= output->size) {
        output->compressed.items[0] = compression.plain;
        output->compressed.count = 1;
        return;
    }
    output->size = size;
    output->flags |= SHF_COMPRESSED;
    output->align = _Alignof(Elf64_Chdr);
}

static void compress_list(Task *task, const Link *link, const OutputVec *outputs) {
    VEC_EACH (at, *outputs) {
        OutputSection *output = *at;
        // A script may have put the build id there, which is filled in at its place in the file.
        if (!(output->flags & SHF_ALLOC) && output->type == SHT_PROGBITS && output->size &&
            text_after(output->name, ".debug_") && !output->has_made)
            compress_output(task, link, output);
    }
}

void compress_debug(Task *task, Link *link) {
    if (link->config->compress_debug == CODEC_NONE)
        return;
    compress_list(task, link, &link->layout.sections);
    compress_list(task, link, &link->debug_sections);
}
