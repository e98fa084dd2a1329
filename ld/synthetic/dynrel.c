// Writes the relocations that the loader applies: .rela.dyn, and its packed form .relr.dyn. The
// lists that the scan made are the parts of the section, so nothing is copied.
#include "synthetic/dynrel.h"

#include "synthetic/got.h"

enum { WORD = 8, BITMAP_WORDS = 63, LOOK_AHEAD = 20 };

typedef struct {
    DynRelocLists parts;
    size_t relative_parts, relative_count;
} Records;

// An entry of .relr.dyn: the address of `word`, or else a bitmap of the words that follow.
typedef struct {
    const DynReloc *word;
    uint64_t bitmap;
} Packed;

typedef VEC(Packed) PackedVec;

static void write_records(Task *task, const Link *link, const Synthetic *self, size_t part,
                          char *to) {
    (void)task, (void)link;
    const Records *records = self->state;
    const DynRelocVec *words = &records->parts.items[part];
    for (size_t i = 0; i < min_u64(words->count, LOOK_AHEAD); i++)
        prefetch(words->items[i].global);
    bool is_relative = part < records->relative_parts;
    for (size_t i = 0; i < words->count; i++, to += self->section.entsize) {
        const DynReloc *word = &words->items[i];
        if (i + LOOK_AHEAD < words->count)
            prefetch(word[LOOK_AHEAD].global);
        store64(to, section_address(word->section, word->offset));
        store64(to + 8, is_relative ? R_AMDGPU_RELATIVE64
                                    : ELF64_R_INFO(word->global->dynsym_index, R_AMDGPU_ABS64));
        if (self->section.type == SHT_RELA)
            store64(to + 16, is_relative ? dyn_reloc_value(word) : (uint64_t)word->addend);
    }
}

static void write_packed(Task *task, const Link *link, const Synthetic *self, size_t part,
                         char *to) {
    (void)task, (void)link, (void)part;
    VEC_EACH (entry, *(const PackedVec *)self->state) {
        store64(to, entry->word ? section_address(entry->word->section, entry->word->offset)
                                : entry->bitmap);
        to += WORD;
    }
}

// Whether its address is a multiple of 8 in any layout. SUBALIGN is applied later.
static bool is_aligned(const DynReloc *word) {
    const Section *section = word->section;
    if (section->pieces || section_align(section) < WORD || word->offset % WORD)
        return false;
    return !section->output->spec || !section->output->spec->subalign;
}

// Bitmaps never span input sections, which makes the size independent of the layout.
// Returns the words that cannot be packed.
static DynRelocVec pack_words(Task *task, PackedVec *packed, const DynRelocVec *words) {
    DynRelocVec rest = {0};
    const Section *section = NULL;
    uint64_t base = 0; // The offset of the first word that the last, or the next, bitmap covers.
    VEC_EACH (word, *words) {
        if (!is_aligned(word)) {
            VEC_PUSH(task, rest, *word);
            continue;
        }
        uint64_t bit = (word->offset - base) / WORD;
        if (word->section != section || word->offset < base || bit >= BITMAP_WORDS) {
            VEC_PUSH(task, *packed, (Packed){word, 0});
            section = word->section;
            base = word->offset + WORD;
            continue;
        }
        if (packed->items[packed->count - 1].word)
            VEC_PUSH(task, *packed, (Packed){NULL, 1});
        packed->items[packed->count - 1].bitmap |= (uint64_t)2 << bit;
    }
    return rest;
}

static void warn_if_discarded(Task *task, const Synthetic *table) {
    if (table->section.size && !table->section.output)
        diag_warn(task, MSG_DISCARDED_TABLE,
                  "the linker script discards %s, so the loader will leave pointers unset",
                  table->section.name);
}

void size_dynamic_relocations(Task *task, Link *link) {
    Synthetic *rela = link->synthetic.rela_dyn, *relr = link->synthetic.relr_dyn;
    Records *records = NEW(task, Records);
    PackedVec *packed = NEW(task, PackedVec);
    VEC_EACH (words, link->relative_relocs) {
        VEC_PUSH(task, records->parts, relr ? pack_words(task, packed, words) : *words);
        records->relative_count += records->parts.items[records->relative_parts++].count;
    }
    VEC_EACH (words, link->symbolic_relocs)
        VEC_PUSH(task, records->parts, *words);

    uint64_t *offsets = RAW_ARRAY(task, uint64_t, records->parts.count + 1);
    for (size_t i = 0; i < records->parts.count; i++)
        offsets[i] = records->parts.items[i].count * rela->section.entsize;
    sizes_to_offsets(offsets, records->parts.count, 0);
    synthetic_set_parts(rela, write_records, records, offsets, records->parts.count);
    warn_if_discarded(task, rela);
    if (relr) {
        relr->section.size = packed->count * WORD;
        relr->write = write_packed;
        relr->state = packed;
        warn_if_discarded(task, relr);
    }
}

size_t dynrel_relative_count(const Link *link) {
    return ((const Records *)link->synthetic.rela_dyn->state)->relative_count;
}
