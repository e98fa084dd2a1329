// Expands CREL relocations, so that no later pass has to know of them.
//
// A ULEB128 header holds the count, whether there are addends, and a shift for the offsets. Each
// record is then the differences from the one before. Its first number has the offset's above two
// or three flags, which say whether SLEB128 differences of the symbol, type and addend follow.
#include "input/crel.h"

#include "input/tables.h"

#include <inttypes.h>

enum { HEADER_SHIFT = 3, HEADER_HAS_ADDENDS = 4, HEADER_COUNT_UNIT = 8 };
enum { NEW_SYMBOL = 1, NEW_TYPE = 2, NEW_ADDEND = 4, MORE = 0x80 };

typedef struct {
    Task *task;
    const InputFile *file;
    uint32_t index;
    Str rest;
} Decoder;

static _Noreturn void reject(const Decoder *decoder) {
    tables_reject(decoder->task, decoder->file,
                  "the CREL relocations in section %" PRIu32 " are truncated or malformed",
                  decoder->index);
}

static unsigned next_byte(Decoder *decoder) {
    if (!decoder->rest.size)
        reject(decoder);
    unsigned byte = (uint8_t)decoder->rest.data[0];
    decoder->rest = str_skip(decoder->rest, 1);
    return byte;
}

static uint64_t next_number(Decoder *decoder, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = next_byte(decoder);
        value |= (byte & (MORE - 1)) << shift;
        if (byte < MORE)
            return is_signed && byte & 0x40 && shift + 7 < 64 ? value | UINT64_MAX << (shift + 7)
                                                              : value;
    }
    reject(decoder);
}

void crel_attach(Task *task, const InputFile *file, uint32_t index, Section *section) {
    Decoder decoder = {task, file, index, tables_contents(file, &file->headers[index])};
    uint64_t header = next_number(&decoder, false), count = header / HEADER_COUNT_UNIT;
    if (count > decoder.rest.size || count > UINT32_MAX)
        reject(&decoder);
    bool has_addends = header & HEADER_HAS_ADDENDS;
    unsigned flag_bits = has_addends ? 3 : 2;
    size_t record_size = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    char *records = arena_array(task, count, record_size, sizeof(uint64_t));
    ElfReloc reloc = {0};
    for (uint64_t i = 0; i < count; i++) {
        unsigned first = next_byte(&decoder);
        uint64_t step = (first & (MORE - 1)) >> flag_bits;
        if (first & MORE)
            step |= next_number(&decoder, false) << (7 - flag_bits);
        reloc.r_offset += step << (header & HEADER_SHIFT);
        if (first & NEW_SYMBOL)
            reloc.r_symbol += (uint32_t)next_number(&decoder, true);
        if (first & NEW_TYPE)
            reloc.r_type += (uint32_t)next_number(&decoder, true);
        if (has_addends && first & NEW_ADDEND)
            reloc.r_addend = (int64_t)((uint64_t)reloc.r_addend + next_number(&decoder, true));
        memcpy(records + i * record_size, &reloc, record_size);
    }
    section->has_addends = has_addends;
    section->relocs = records;
    section->reloc_count = (uint32_t)count;
}
