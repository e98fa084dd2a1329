// Reads a bitcode file's producer, triple and processors without LLVM.
//
// Bitcode is a stream of bits in nested blocks of records. This follows the one way in which LLVM
// writes the few records that matter here; anything else counts as unknown, and is left to LLVM.
#include "input/bitcode_peek.h"

#include "base/buffer.h"

#include <stdlib.h>

enum { WRAPPER_MAGIC = 0x0b17c0de, WRAPPER_OFFSET_AT = 8 };
enum {
    MODULE_BLOCK = 8,
    ATTRIBUTES_BLOCK = 10,
    IDENTIFICATION_BLOCK = 13,
    STRINGS_BLOCK = 23,
    SYMBOLS_BLOCK = 25
};
enum { ENTER_BLOCK = 1, DEFINE_ABBREVIATION = 2, PLAIN_RECORD = 3, FIRST_ABBREVIATION = 4 };
enum { STRING_RECORD = 1, LONGEST_NAME = 200, TRIPLE_IN_SYMBOLS_AT = 44 };

// Reads zeros past the end.
typedef struct {
    Str bytes;
    uint64_t at;
    unsigned id_width; // Of the number that starts each item in this block.
} Bits;

static unsigned read_fixed(Bits *bits, unsigned width) {
    unsigned value = 0;
    for (unsigned i = 0; i < width; i++, bits->at++)
        if (bits->at / 8 < bits->bytes.size)
            value |= (((unsigned)bits->bytes.data[bits->at / 8] >> bits->at % 8) & 1U) << i;
    return value;
}

// The top bit of each chunk says that another follows. Only the low 32 bits are kept.
static unsigned read_variable(Bits *bits, unsigned width) {
    unsigned value = 0;
    for (uint64_t shift = 0, more = 1; more; shift += width - 1) {
        unsigned chunk = read_fixed(bits, width - 1);
        value |= shift < 32 ? chunk << shift : 0;
        more = read_fixed(bits, 1);
    }
    return value;
}

// Reads a record that has no abbreviation, and adds the low byte of each operand to `to`.
static void read_record(Task *task, Bits *bits, Buffer *to) {
    read_variable(bits, 6);
    for (unsigned left = read_variable(bits, 6); left && bits->at / 8 < bits->bytes.size; left--)
        VEC_PUSH(task, *to, (char)read_variable(bits, 6));
}

// The inside of the first such block; empty if there is none before an abbreviation.
static Bits find_block(Task *task, Bits outer, unsigned wanted) {
    for (Buffer skipped = {0};;) {
        unsigned item = read_fixed(&outer, outer.id_width);
        if (item == PLAIN_RECORD) {
            read_record(task, &outer, &skipped);
            continue;
        }
        unsigned block = read_variable(&outer, 8), id_width = read_variable(&outer, 4);
        outer.at = align_up(outer.at, 32);
        uint64_t size = 4 * (uint64_t)read_fixed(&outer, 32), start = outer.at / 8;
        if (item != ENTER_BLOCK || id_width > 32 || start > outer.bytes.size)
            return (Bits){STR("")};
        if (block == wanted)
            return (Bits){
                {outer.bytes.data + start, min_u64(size, outer.bytes.size - start)}, 0, id_width};
        outer.at += 8 * size;
    }
}

static Bits find_top_block(Task *task, const InputFile *file, unsigned wanted) {
    Str bytes = file->bytes;
    if (bytes.size >= WRAPPER_OFFSET_AT + 4 && load32(bytes.data) == WRAPPER_MAGIC)
        bytes = str_skip(bytes, min_u64(load32(bytes.data + WRAPPER_OFFSET_AT), bytes.size));
    return find_block(task, (Bits){bytes, 32, 2}, wanted);
}

static const char *read_name(Task *task, Bits *bits) {
    static const char char6[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    if (read_fixed(bits, bits->id_width) != DEFINE_ABBREVIATION)
        return "";
    bits->at += 5 + 9 + 4 + 4; // Three operands: the record's code, "array", "6-bit character".
    unsigned form = read_fixed(bits, bits->id_width);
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

Producer peek_producer(Task *task, const InputFile *file) {
    Bits bits = find_top_block(task, file, IDENTIFICATION_BLOCK);
    const char *version = text_after(read_name(task, &bits), "LLVM");
    if (!version)
        return (Producer){file, "an unknown LLVM"};
    return (Producer){file, text_printf(task, "LLVM %s", version),
                      (unsigned)strtoul(version, NULL, 10)};
}

// The bytes of a block that holds one blob.
static Str read_blob(Bits bits) {
    if (read_fixed(&bits, bits.id_width) != DEFINE_ABBREVIATION)
        return STR("");
    bits.at += 5 + 9 + 4 + bits.id_width; // Two operands, the record's code and "blob"; its id.
    uint64_t size = read_variable(&bits, 6), start = align_up(bits.at, 32) / 8;
    return range_fits(start, size, bits.bytes.size) ? (Str){bits.bytes.data + start, size}
                                                    : STR("");
}

static const char *read_triple(Task *task, const InputFile *file) {
    Str symbols = read_blob(find_top_block(task, file, SYMBOLS_BLOCK));
    Str strings = read_blob(find_top_block(task, file, STRINGS_BLOCK));
    if (symbols.size < TRIPLE_IN_SYMBOLS_AT + 8)
        return NULL;
    uint32_t start = load32(symbols.data + TRIPLE_IN_SYMBOLS_AT);
    uint32_t size = load32(symbols.data + TRIPLE_IN_SYMBOLS_AT + 4);
    return size && range_fits(start, size, strings.size)
               ? arena_copy(task, (Str){strings.data + start, size})
               : NULL;
}

// From LLVM 23 on, a triple can name the processor, and the functions then need not: amdgpu9.0a is
// gfx90a, and amdgpu10.3 is gfx10-3-generic.
static const Processor *processor_of_triple(Task *task, const char *triple) {
    const char *major = triple ? text_after(triple, "amdgpu") : NULL;
    if (!major)
        return NULL;
    int major_size = (int)strcspn(major, ".-");
    const char *minor = major + major_size + (major[major_size] == '.');
    int minor_size = (int)strcspn(minor, "-");
    const char *form = minor_size > 1 ? "" : "-generic", *gap = minor_size == 1 ? "-" : "";
    return processor_by_name(str_of(
        text_printf(task, "gfx%.*s%s%.*s%s", major_size, major, gap, minor_size, minor, form)));
}

BitcodeTarget peek_target(Task *task, const InputFile *file) {
    BitcodeTarget target = {read_triple(task, file)};
    const Processor *of_triple = processor_of_triple(task, target.triple);
    Bits bits = find_block(task, find_top_block(task, file, MODULE_BLOCK), ATTRIBUTES_BLOCK);
    Buffer operands = {0};
    while (read_fixed(&bits, bits.id_width) == PLAIN_RECORD)
        read_record(task, &bits, &operands);
    // An attribute's key and its value each end in a zero.
    const Str key = STR("target-cpu\0");
    const char *at = buffer_text(task, &operands), *end = at + operands.count;
    while ((at = str_find((Str){at, (size_t)(end - at)}, key))) {
        at += key.size;
        const Processor *processor = processor_by_name(str_of(at));
        if (processor)
            VEC_PUSH(task, target.processors, processor);
    }
    if (of_triple && !target.processors.count)
        VEC_PUSH(task, target.processors, of_triple);
    return target;
}
