// Makes the output's .eh_frame and .eh_frame_hdr from the inputs' unwind records.
//
// An FDE describes one function, and lives if the function that its first relocation names does. A
// CIE holds what FDEs share. It lives if a live FDE uses it, and no earlier CIE is equal.
#include "output/eh_frame.h"

#include "output/relocate.h"
#include "sections/frame_records.h"

enum { HEADER_SIZE = 12, TABLE_ENTRY_SIZE = 8, COST_PER_RECORD = 40 };

// DW_EH_PE_*
enum { UDATA4 = 0x03, SDATA4 = 0x0b, PCREL = 0x10, DATAREL = 0x30 };

typedef struct {
    uint32_t cie; // A live FDE's, as a piece index.
    uint32_t first_reloc;
    bool is_live_fde;
    bool is_used_cie;
} Record;

typedef struct {
    Section *section;
    Record *records;
} Member;

typedef struct {
    VEC(Member) members;
    StrMap cies;
    uint64_t *offsets; // By member, then the terminator.
    size_t fde_count;
} Frames;

static uint32_t cie_of(Task *task, const Section *section, size_t index) {
    uint64_t field = (uint64_t)section->pieces[index].offset + 4;
    uint64_t at = field - load32(section_bytes(task, section).data + field);
    const Piece *cie = section_piece_at(section, at);
    if (cie->offset != at || at > field || !frame_is_cie(section, (size_t)(cie - section->pieces)))
        diag_fail(task, MSG_BAD_EH_FRAME, "%s: invalid CIE reference",
                  section_place(task, section, field));
    return (uint32_t)(cie - section->pieces);
}

static void select_records(Task *task, void *arg, size_t item) {
    Member *member = &((Frames *)arg)->members.items[item];
    const Section *section = member->section;
    member->records = NEW_ARRAY(task, Record, section->piece_count + (size_t)1);
    size_t first = 0;
    for (size_t i = 0; i < section->piece_count; i++) {
        Record *record = &member->records[i];
        size_t end = frame_relocs_end(section, i, first);
        record->first_reloc = (uint32_t)first;
        if (first < end && frame_is_fde(section, i)) {
            // The file's own record, so that the FDE of a definition that lost follows its code.
            const Section *code =
                file_symbol_section(section->file, section_reloc(task, section, first).symbol);
            record->is_live_fde = code && section_is_live(code);
            record->cie = cie_of(task, section, i);
            member->records[record->cie].is_used_cie |= record->is_live_fde;
        }
        first = end;
    }
    member->records[section->piece_count].first_reloc = (uint32_t)first;
}

// An earlier CIE that can stand for this one, or null.
static const Piece *equal_cie(Task *task, Frames *frames, const Member *member, size_t index) {
    Piece *piece = &member->section->pieces[index];
    // With a personality routine, equal bytes do not make equal records.
    if (member->records[index].first_reloc != member->records[index + 1].first_reloc)
        return NULL;
    void **first = strmap_slot(task, &frames->cies, section_piece_bytes(member->section, piece));
    const Piece *earlier = *first;
    if (!earlier)
        *first = piece;
    return earlier;
}

// A record that is dropped gets an offset too, for the sake of any symbol in it.
static uint64_t place_records(Task *task, Frames *frames, const Member *member, uint64_t size) {
    Section *section = member->section;
    for (size_t i = 0; i < section->piece_count; i++) {
        const Record *record = &member->records[i];
        Piece *piece = &section->pieces[i];
        const Piece *equal = record->is_used_cie ? equal_cie(task, frames, member, i) : NULL;
        piece->output_offset = equal ? equal->output_offset : (uint32_t)size;
        if (!record->is_live_fde && (equal || !record->is_used_cie))
            continue;
        section_piece_marks(section)[i] = true;
        size += section_piece_bytes(section, piece).size;
        frames->fde_count += record->is_live_fde;
    }
    if (size >= INT32_MAX)
        diag_fail(task, MSG_TOO_LARGE, ".eh_frame would be 2 GiB or more");
    return size;
}

static void write_member(Task *task, const Link *link, const Synthetic *self, size_t part,
                         char *to) {
    const Frames *frames = self->state;
    if (part == frames->members.count) {
        store32(to, 0);
        return;
    }
    const Member *member = &frames->members.items[part];
    const Section *section = member->section;
    for (size_t i = 0; i < section->piece_count; i++) {
        const Piece *piece = &section->pieces[i];
        const Record *record = &member->records[i];
        if (!section_piece_is_used(section, i))
            continue;
        char *at = to + (piece->output_offset - frames->offsets[part]);
        relocate_range(task, link,
                       &(SectionRange){section, piece->offset, piece[1].offset, record->first_reloc,
                                       record[1].first_reloc},
                       at);
        if (record->is_live_fde)
            store32(at + 4, piece->output_offset + 4 - section->pieces[record->cie].output_offset);
    }
}

typedef struct {
    int32_t code, record; // From the start of .eh_frame_hdr.
} TableEntry;

static int compare_entries(const void *left, const void *right) {
    const TableEntry *a = left, *b = right;
    return a->code != b->code ? (a->code > b->code) - (a->code < b->code)
                              : (a->record > b->record) - (a->record < b->record);
}

static int32_t distance(Task *task, const Section *section, uint64_t address, uint64_t from) {
    int64_t difference = (int64_t)(address - from);
    if (difference != (int32_t)difference)
        diag_fail(task, MSG_RELOCATION_OVERFLOW,
                  "%s: an entry is more than 2 GiB from .eh_frame_hdr; link without --eh-frame-hdr",
                  section_label(task, section));
    return (int32_t)difference;
}

static void write_header(Task *task, const Link *link, const Synthetic *self, size_t part,
                         char *to) {
    (void)part;
    const Frames *frames = self->state;
    const Section *all = &link->synthetic.eh_frame->section;
    uint64_t start = synthetic_address(self);
    TableEntry *table = RAW_ARRAY(task, TableEntry, frames->fde_count), *next = table;
    VEC_EACH (member, frames->members) {
        const Section *section = member->section;
        for (size_t i = 0; i < section->piece_count; i++) {
            if (!member->records[i].is_live_fde)
                continue;
            Reloc reloc = section_reloc(task, section, member->records[i].first_reloc);
            uint64_t code = 0;
            referent_address(referent_of(section->file, reloc.symbol), reloc.addend, &code);
            uint64_t record = section_address(section, section->pieces[i].offset);
            *next++ = (TableEntry){distance(task, section, code, start),
                                   distance(task, section, record, start)};
        }
    }
    vec_sort(table, frames->fde_count, sizeof *table, compare_entries);
    static const char encodings[] = {1, PCREL | SDATA4, UDATA4, DATAREL | SDATA4};
    memcpy(to, encodings, sizeof encodings);
    store32(to + 4, (uint32_t)distance(task, all, section_address(all, 0), start + 4));
    store32(to + 8, (uint32_t)frames->fde_count);
    memcpy(to + HEADER_SIZE, table, frames->fde_count * TABLE_ENTRY_SIZE);
}

void merge_frames(Task *task, Link *link) {
    Synthetic *parent = link->synthetic.eh_frame, *header = link->synthetic.eh_frame_hdr;
    Frames *frames = NEW(task, Frames);
    size_t records = 0;
    VEC_EACH (file, link->objects) {
        Section *section = (*file)->eh_frame;
        if (!section || !section_is_live(section))
            continue;
        if (!section_is_live(&parent->section)) {
            section_set_state(section, SECTION_DISCARDED);
            continue;
        }
        section->parent = &parent->section;
        parent->section.align_log2 =
            (uint8_t)max_u64(parent->section.align_log2, section->align_log2);
        parent->section.flags |= section->flags & SHF_WRITE;
        records += section->piece_count;
        VEC_PUSH(task, frames->members, (Member){section});
    }
    size_t count = frames->members.count;
    if (count == 0)
        return;
    parallel_for(task, count, records * COST_PER_RECORD, select_records, frames);

    frames->offsets = NEW_ARRAY(task, uint64_t, count + 2);
    for (size_t i = 0; i < count; i++)
        frames->offsets[i + 1] =
            place_records(task, frames, &frames->members.items[i], frames->offsets[i]);
    frames->offsets[count + 1] = frames->offsets[count] + 4;
    synthetic_set_parts(parent, write_member, frames, frames->offsets, count + 1);
    if (header) {
        header->section.size = HEADER_SIZE + frames->fde_count * TABLE_ENTRY_SIZE;
        header->write = write_header;
        header->state = frames;
    }
}
