// Bitcode opens with an identification block, whose first record is the producer's name. This
// follows the one way in which LLVM writes that block; anything else counts as unknown.
#include "cli/lto_producer.h"

#include "base/buffer.h"

#include <stdlib.h>

enum { WRAPPER_MAGIC = 0x0b17c0de, WRAPPER_OFFSET_AT = 8, IDENTIFICATION_BLOCK = 13 };
enum { ENTER_BLOCK = 1, DEFINE_ABBREVIATION = 2, PLAIN_RECORD = 3, FIRST_ABBREVIATION = 4 };
enum { STRING_RECORD = 1, LONGEST_NAME = 200 };

// Reads zeros past the end.
typedef struct {
    Str bytes;
    uint64_t at;
} Bits;

static unsigned read_fixed(Bits *bits, unsigned width) {
    unsigned value = 0;
    for (unsigned i = 0; i < width; i++, bits->at++)
        if (bits->at / 8 < bits->bytes.size)
            value |= (((unsigned)bits->bytes.data[bits->at / 8] >> bits->at % 8) & 1U) << i;
    return value;
}

// The top bit of each chunk says that another follows.
static unsigned read_variable(Bits *bits, unsigned width) {
    unsigned value = 0;
    for (unsigned shift = 0, more = 1; more && shift < 24; shift += width - 1) {
        value |= read_fixed(bits, width - 1) << shift;
        more = read_fixed(bits, 1);
    }
    return value;
}

static const char *read_name(Task *task, Bits *bits) {
    static const char char6[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    bits->at += 32;
    if (read_fixed(bits, 2) != ENTER_BLOCK || read_variable(bits, 8) != IDENTIFICATION_BLOCK)
        return "";
    unsigned width = read_variable(bits, 4);
    bits->at = align_up(bits->at, 32) + 32;
    if (width > 16 || read_fixed(bits, width) != DEFINE_ABBREVIATION)
        return "";
    bits->at += 5 + 9 + 4 + 4; // Three operands: the record's code, "array", "6-bit character".
    unsigned form = read_fixed(bits, width);
    if (form != FIRST_ABBREVIATION &&
        (form != PLAIN_RECORD || read_variable(bits, 6) != STRING_RECORD))
        return "";
    size_t size = min_u64(read_variable(bits, 6), LONGEST_NAME);
    char *name = NEW_ARRAY(task, char, size + 1);
    for (size_t i = 0; i < size; i++)
        name[i] = (char)(form == PLAIN_RECORD ? read_variable(bits, 6)
                                              : (unsigned)char6[read_fixed(bits, 6)]);
    return name;
}

Producer producer_of(Task *task, const InputFile *file) {
    Bits bits = {file->bytes};
    if (file->bytes.size >= WRAPPER_OFFSET_AT + 4 && load32(file->bytes.data) == WRAPPER_MAGIC)
        bits.at = 8 * (uint64_t)load32(file->bytes.data + WRAPPER_OFFSET_AT);
    const char *version = text_after(read_name(task, &bits), "LLVM");
    if (!version)
        return (Producer){file, "an unknown LLVM"};
    return (Producer){file, text_printf(task, "LLVM %s", version),
                      (unsigned)strtoul(version, NULL, 10)};
}
