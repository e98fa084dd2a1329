// Reads the numbers, strings, addresses and attribute values that all DWARF sections are made of.
#include "explain/dwarf.h"

#include "base/compress.h"

static Str inflated(Task *task, const Section *section) {
    Str bytes = section_bytes(task, section);
    if (!(section->flags & SHF_COMPRESSED))
        return bytes;
    Elf64_Chdr header;
    if (bytes.size < sizeof header)
        return STR("");
    memcpy(&header, bytes.data, sizeof header);
    if (header.ch_type != CODEC_ZLIB && header.ch_type != CODEC_ZSTD)
        return STR("");
    return decompress(task, (Codec)header.ch_type, str_skip(bytes, sizeof header), header.ch_size,
                      section->name);
}

static int compare_fields(const void *a, const void *b) {
    return compare_u64(((const DwarfReloc *)a)->field, ((const DwarfReloc *)b)->field);
}

static int compare_relocs(const void *a, const void *b) {
    int order = compare_fields(a, b);
    return order ? order
                 : dwarf_compare_addresses(((const DwarfReloc *)a)->target,
                                           ((const DwarfReloc *)b)->target);
}

// A symbol counts as this object defines it, even if another definition has won.
static DwarfSection load(Task *task, const Section *section) {
    const InputFile *file = section->file;
    DwarfSection loaded = {.bytes = inflated(task, section), .has_addends = section->has_addends};
    VEC_RESERVE(task, loaded.relocs, section->reloc_count);
    for (size_t i = 0; i < section->reloc_count; i++) {
        const ElfReloc *raw = section_raw_reloc(section, i);
        if (raw->r_symbol >= file->symbol_count)
            continue;
        const Section *home = file_symbol_section(file, raw->r_symbol);
        uint64_t offset = file->elf_symbols[raw->r_symbol].st_value +
                          (section->has_addends ? (uint64_t)raw->r_addend : 0);
        VEC_PUSH(task, loaded.relocs,
                 (DwarfReloc){raw->r_offset, {offset, home ? home->index : 0}});
    }
    VEC_SORT(loaded.relocs, compare_relocs);
    return loaded;
}

// Sections in groups hold only types, which have no place in code or data.
DwarfSection dwarf_section(Task *task, const InputFile *file, const char *name) {
    for (const Section *section = file->sections; section < file->sections + file->section_count;
         section++)
        if (section->is_debug && section->type == SHT_PROGBITS && !section->group &&
            text_equal(section->name, name))
            return load(task, section);
    return (DwarfSection){STR("")};
}

DwarfCursor dwarf_cursor(const DwarfSection *section) {
    return (DwarfCursor){section, .end = section->bytes.size};
}

bool dwarf_has_more(const DwarfCursor *cursor) {
    return cursor->at < cursor->end;
}

void dwarf_give_up(DwarfCursor *cursor) {
    cursor->at = cursor->end;
    cursor->is_damaged = true;
}

DwarfCursor dwarf_take(DwarfCursor *cursor, uint64_t size) {
    if (size > cursor->end - cursor->at) {
        dwarf_give_up(cursor);
        return *cursor;
    }
    DwarfCursor part = *cursor;
    part.end = cursor->at += size;
    return part;
}

DwarfCursor dwarf_take_unit(DwarfCursor *cursor) {
    uint64_t length = dwarf_number(cursor, 4);
    cursor->offset_size = length == UINT32_MAX ? 8 : 4;
    DwarfCursor unit = dwarf_take(cursor, length == UINT32_MAX ? dwarf_number(cursor, 8) : length);
    unit.version = (unsigned)dwarf_number(&unit, 2);
    if (unit.version < 2 || unit.version > 5)
        dwarf_give_up(&unit);
    return unit;
}

// Of a field that is wider than 64 bits, this gives the low ones.
uint64_t dwarf_number(DwarfCursor *cursor, uint64_t size) {
    DwarfCursor field = dwarf_take(cursor, size);
    uint64_t value = 0;
    if (dwarf_has_more(&field))
        memcpy(&value, field.section->bytes.data + field.at, min_u64(size, sizeof value));
    return value;
}

static uint64_t read_leb(DwarfCursor *cursor, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = dwarf_number(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7)
                                                          : value;
    }
    dwarf_give_up(cursor);
    return 0;
}

uint64_t dwarf_uleb(DwarfCursor *cursor) {
    return read_leb(cursor, false);
}

int64_t dwarf_sleb(DwarfCursor *cursor) {
    return (int64_t)read_leb(cursor, true);
}

Str dwarf_string(DwarfCursor *cursor) {
    const char *start = cursor->section->bytes.data + cursor->at;
    const char *end = memchr(start, 0, cursor->end - cursor->at);
    if (!end) {
        dwarf_give_up(cursor);
        return STR("");
    }
    cursor->at += (size_t)(end - start) + 1;
    return (Str){start, (size_t)(end - start)};
}

DwarfAddress dwarf_address(DwarfCursor *cursor, uint64_t size) {
    const DwarfSection *section = cursor->section;
    const DwarfReloc *reloc = VEC_FIND(section->relocs, &(DwarfReloc){cursor->at}, compare_fields);
    uint64_t stored = dwarf_number(cursor, size);
    if (!reloc || cursor->is_damaged)
        return (DwarfAddress){stored};
    return (DwarfAddress){reloc->target.offset + (section->has_addends ? 0 : stored),
                          reloc->target.section};
}

typedef enum {
    UNKNOWN_FORM,
    FIXED,
    ULEB,
    SLEB,
    ADDRESS,
    OFFSET,
    OFFSET_OR_OLD_ADDRESS,
    STRING,
    IN_STRINGS,
    IN_LINE_STRINGS,
    BLOCK, // Its length has the size, or is a ULEB128 if that is 0.
} Encoding;

enum { DW_FORM_indirect = 0x16, FIRST_GNU_FORM = 0x1f01, LAST_GNU_INDEX = 0x1f02 };

// By the number of the form, from section 7.5.6 of DWARF 5.
static const struct {
    uint8_t encoding, size;
} forms[] = {
    [0x01] = {ADDRESS},               // addr
    [0x03] = {BLOCK, 2},              // block2
    [0x04] = {BLOCK, 4},              // block4
    [0x05] = {FIXED, 2},              // data2
    [0x06] = {FIXED, 4},              // data4
    [0x07] = {FIXED, 8},              // data8
    [0x08] = {STRING},                // string
    [0x09] = {BLOCK},                 // block
    [0x0a] = {BLOCK, 1},              // block1
    [0x0b] = {FIXED, 1},              // data1
    [0x0c] = {FIXED, 1},              // flag
    [0x0d] = {SLEB},                  // sdata
    [0x0e] = {IN_STRINGS},            // strp
    [0x0f] = {ULEB},                  // udata
    [0x10] = {OFFSET_OR_OLD_ADDRESS}, // ref_addr
    [0x11] = {FIXED, 1},              // ref1
    [0x12] = {FIXED, 2},              // ref2
    [0x13] = {FIXED, 4},              // ref4
    [0x14] = {FIXED, 8},              // ref8
    [0x15] = {ULEB},                  // ref_udata
    [0x17] = {OFFSET},                // sec_offset
    [0x18] = {BLOCK},                 // exprloc
    [0x19] = {FIXED, 0},              // flag_present
    [0x1a] = {ULEB},                  // strx
    [0x1b] = {ULEB},                  // addrx
    [0x1c] = {FIXED, 4},              // ref_sup4
    [0x1d] = {OFFSET},                // strp_sup
    [0x1e] = {FIXED, 16},             // data16
    [0x1f] = {IN_LINE_STRINGS},       // line_strp
    [0x20] = {FIXED, 8},              // ref_sig8
    [0x21] = {FIXED, 0},              // implicit_const
    [0x22] = {ULEB},                  // loclistx
    [0x23] = {ULEB},                  // rnglistx
    [0x24] = {FIXED, 8},              // ref_sup8
    [0x25] = {FIXED, 1},              // strx1
    [0x26] = {FIXED, 2},              // strx2
    [0x27] = {FIXED, 3},              // strx3
    [0x28] = {FIXED, 4},              // strx4
    [0x29] = {FIXED, 1},              // addrx1
    [0x2a] = {FIXED, 2},              // addrx2
    [0x2b] = {FIXED, 3},              // addrx3
    [0x2c] = {FIXED, 4},              // addrx4
};

static DwarfValue string_in(const DwarfSection *strings, DwarfCursor *cursor) {
    uint64_t offset = dwarf_address(cursor, cursor->offset_size).offset;
    return (DwarfValue){.text = str_skip(strings->bytes, min_u64(offset, strings->bytes.size))};
}

DwarfValue dwarf_value(const Dwarf *dwarf, DwarfCursor *cursor, uint64_t form) {
    if (form == DW_FORM_indirect)
        form = dwarf_uleb(cursor);
    if (form >= FIRST_GNU_FORM && form <= LAST_GNU_INDEX)
        return (DwarfValue){dwarf_uleb(cursor)};
    if (form >= COUNT(forms))
        form = 0;
    unsigned size = forms[form].size;
    switch ((Encoding)forms[form].encoding) {
    case FIXED: // Before version 4, offsets into other sections have these forms.
        return (DwarfValue){size >= 4 ? dwarf_address(cursor, size).offset
                                      : dwarf_number(cursor, size)};
    case ULEB:
        return (DwarfValue){dwarf_uleb(cursor)};
    case SLEB:
        return (DwarfValue){(uint64_t)dwarf_sleb(cursor)};
    case ADDRESS:
        return (DwarfValue){dwarf_number(cursor, cursor->address_size)};
    case OFFSET:
        return (DwarfValue){dwarf_address(cursor, cursor->offset_size).offset};
    case OFFSET_OR_OLD_ADDRESS:
        dwarf_take(cursor, cursor->version == 2 ? cursor->address_size : cursor->offset_size);
        return (DwarfValue){0};
    case STRING:
        return (DwarfValue){.text = dwarf_string(cursor)};
    case IN_STRINGS:
        return string_in(&dwarf->strings, cursor);
    case IN_LINE_STRINGS:
        return string_in(&dwarf->line_strings, cursor);
    case BLOCK:
        return (DwarfValue){
            .block = dwarf_take(cursor, size ? dwarf_number(cursor, size) : dwarf_uleb(cursor))};
    case UNKNOWN_FORM:
        break;
    }
    dwarf_give_up(cursor);
    return (DwarfValue){0};
}

int dwarf_compare_addresses(DwarfAddress a, DwarfAddress b) {
    return a.section != b.section ? compare_u64(a.section, b.section)
                                  : compare_u64(a.offset, b.offset);
}

static int compare_ranges(const void *left, const void *right) {
    const SourceRange *a = left, *b = right;
    int order = dwarf_compare_addresses(a->start, b->start);
    order = order ? order : compare_u64(a->size, b->size);
    order = order ? order : compare_u64(a->line, b->line);
    order = order ? order : compare_u64(a->file, b->file);
    return order ? order : compare_u64(a->table->offset, b->table->offset);
}

void source_ranges_sort(SourceRangeVec *ranges) {
    VEC_SORT(*ranges, compare_ranges);
}

const SourceRange *source_ranges_find(const SourceRangeVec *ranges, DwarfAddress address) {
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (dwarf_compare_addresses(ranges->items[middle].start, address) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && ranges->items[low - 1].start.section == address.section ? &ranges->items[low - 1]
                                                                          : NULL;
}
