// Compresses and inflates with zlib and zstd. Both libraries call malloc themselves, so no failure
// may unwind while they hold memory.
#include "base/compress.h"

#include "base/diag.h"

#include <inttypes.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

static const uint64_t max_inflated_size = (uint64_t)4 << 30;
// The most that each format can expand a byte to.
static const uint64_t max_ratio[] = {[CODEC_ZLIB] = 1032, [CODEC_ZSTD] = 32768};

static bool zstd_failed(Task *task, size_t result) {
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        task_out_of_memory(task);
    return ZSTD_isError(result);
}

static Str inflate_to(Task *task, Codec codec, Str packed, uint64_t size, const char *what,
                      bool to_scratch) {
    if (size > max_inflated_size)
        diag_fail(task, MSG_TOO_LARGE,
                  "%s: inflated size %" PRIu64 " is over the limit of %" PRIu64 " bytes", what,
                  size, max_inflated_size);
    if (size > packed.size * max_ratio[codec])
        diag_fail(task, MSG_BAD_COMPRESSION, "%s: %zu compressed bytes cannot hold %" PRIu64, what,
                  packed.size, size);
    char *plain = to_scratch ? arena_scratch(task, size) : arena_alloc(task, size, CACHE_LINE);
    const char *cause = NULL;
    size_t produced = size;
    if (codec == CODEC_ZLIB) {
        uLongf count = (uLongf)size; // It has 32 bits on Windows.
        int status = uncompress((Bytef *)plain, &count, (const Bytef *)packed.data,
                                (uLong)min_u64(packed.size, (uLong)-1));
        produced = count;
        if (status == Z_MEM_ERROR)
            task_out_of_memory(task);
        cause = status == Z_OK ? NULL : zError(status);
    } else {
        produced = ZSTD_decompress(plain, size, packed.data, packed.size);
        cause = zstd_failed(task, produced) ? ZSTD_getErrorName(produced) : NULL;
    }
    if (cause || produced != size)
        diag_fail(task, MSG_BAD_COMPRESSION, "%s: cannot decompress: %s", what,
                  cause ? cause : "the data is shorter than its header says");
    return (Str){plain, size};
}

Str decompress(Task *task, Codec codec, Str packed, uint64_t size, const char *what) {
    return inflate_to(task, codec, packed, size, what, false);
}

Str decompress_to_scratch(Task *task, Codec codec, Str packed, uint64_t size, const char *what) {
    return inflate_to(task, codec, packed, size, what, true);
}

size_t compressed_stream_size(Task *task, Codec codec, Str packed) {
    if (codec == CODEC_ZSTD) {
        size_t size = ZSTD_findFrameCompressedSize(packed.data, packed.size);
        return ZSTD_isError(size) ? packed.size : size;
    }
    // A zlib stream shows its end only to one who inflates it.
    Bytef discarded[4096];
    uInt given = (uInt)min_u64(packed.size, (uInt)-1);
    z_stream stream = {.next_in = (const Bytef *)packed.data, .avail_in = given};
    int status = inflateInit(&stream);
    while (status == Z_OK) {
        stream.next_out = discarded;
        stream.avail_out = sizeof discarded;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    if (status == Z_MEM_ERROR)
        task_out_of_memory(task);
    return status == Z_STREAM_END ? given - stream.avail_in : packed.size;
}

static size_t deflate_block(Task *task, int level, Str plain, bool is_last, void *to, size_t room) {
    z_stream stream = {.next_in = (const Bytef *)plain.data,
                       .avail_in = (uInt)plain.size,
                       .next_out = to,
                       .avail_out = (uInt)room};
    if (deflateInit2(&stream, level ? level : Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        task_out_of_memory(task);
    deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
    deflateEnd(&stream);
    return stream.total_out;
}

Str compress_block(Task *task, Codec codec, int level, Str plain, bool is_last) {
    // The bound is for a finished stream; a flush marker is a few bytes more.
    size_t room = max_u64(compressBound((uLong)plain.size), ZSTD_compressBound(plain.size)) + 16;
    char *packed = arena_scratch(task, room);
    size_t size = codec == CODEC_ZLIB ? deflate_block(task, level, plain, is_last, packed, room)
                                      : ZSTD_compress(packed, room, plain.data, plain.size, level);
    if (zstd_failed(task, size))
        diag_fail(task, MSG_BAD_COMPRESSION, "cannot compress: %s", ZSTD_getErrorName(size));
    return (Str){arena_copy(task, (Str){packed, size}), size};
}
