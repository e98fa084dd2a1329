// Lays out and writes the global offset table. A slot holds an address like any pointer in the
// data, so it is described by a DynReloc and joins the same lists.
#include "synthetic/got.h"

#include "synthetic/reloc_rules.h"

typedef enum { SLOT_RELATIVE, SLOT_SYMBOLIC, SLOT_CONSTANT, SLOT_KINDS } SlotKind;

typedef struct {
    DynRelocVec words[SLOT_KINDS];
} Slots;

typedef struct {
    Link *link;
    Slots *slots;     // By symbol range, then the locals.
    uint64_t *firsts; // The first slot of each.
} Table;

static Referent referent_of_dynreloc(const DynReloc *word) {
    return word->global ? referent_of_global(word->global) : referent_of(word->file, word->local);
}

uint64_t dyn_reloc_value(const DynReloc *word) {
    uint64_t value = 0;
    referent_address(referent_of_dynreloc(word), word->addend, &value);
    return value;
}

static SlotKind kind_of(const Link *link, Referent referent) {
    if (referent.global && symbol_has(referent.global, SYMBOL_PREEMPTIBLE))
        return SLOT_SYMBOLIC;
    return relocate_needs_loader(link, referent) ? SLOT_RELATIVE : SLOT_CONSTANT;
}

static void count_range(Task *task, void *arg, size_t item) {
    Table *table = arg;
    size_t counts[SLOT_KINDS] = {0};
    const SymbolVec *symbols = &table->link->listed[item];
    for (size_t i = 0; i < symbols->count; i++) {
        prefetch_symbol(symbols, i);
        if (symbol_has(symbols->items[i], SYMBOL_NEEDS_GOT))
            counts[kind_of(table->link, referent_of_global(symbols->items[i]))]++;
    }
    table->firsts[item] = 0;
    for (size_t kind = 0; kind < SLOT_KINDS; kind++) {
        VEC_RESERVE(task, table->slots[item].words[kind], counts[kind]);
        table->firsts[item] += counts[kind];
    }
}

static void add_slot(Task *task, const Link *link, Slots *slots, DynReloc word, uint64_t index) {
    word.section = &link->synthetic.got->section;
    word.offset = index * sizeof(uint64_t);
    word.addend = 0;
    VEC_PUSH(task, slots->words[kind_of(link, referent_of_dynreloc(&word))], word);
}

static void fill_range(Task *task, void *arg, size_t item) {
    Table *table = arg;
    const SymbolVec *symbols = &table->link->listed[item];
    uint64_t next = table->firsts[item];
    for (size_t i = 0; next < table->firsts[item + 1]; i++) {
        prefetch_symbol(symbols, i);
        Symbol *symbol = symbols->items[i];
        if (symbol_has(symbol, SYMBOL_NEEDS_GOT)) {
            add_slot(task, table->link, &table->slots[item], (DynReloc){.global = symbol}, next);
            symbol->got_slot = (uint32_t)++next;
        }
    }
}

static uint64_t add_locals(Task *task, Table *table, const DynRelocLists *uses, uint64_t next) {
    const Link *link = table->link;
    VEC_EACH (list, *uses) {
        VEC_EACH (use, *list) {
            InputFile *file = use->section->file;
            if (!file->local_got_slots)
                file->local_got_slots = NEW_ARRAY(task, uint32_t, file->first_global);
            if (!file->local_got_slots[use->local]) {
                add_slot(task, link, &table->slots[link->symbol_ranges.count], *use, next);
                file->local_got_slots[use->local] = (uint32_t)++next;
            }
        }
    }
    return next;
}

static void write_slots(Task *task, const Link *link, const Synthetic *self, size_t part,
                        char *to) {
    (void)task;
    const Slots *slots = &((const Table *)self->state)->slots[part];
    uint64_t start = self->part_offsets[part];
    memset(to, 0, self->part_offsets[part + 1] - start);
    VEC_EACH (word, slots->words[SLOT_CONSTANT])
        store64(to + (word->offset - start), dyn_reloc_value(word));
    if (relocate_stores_addends(link->config))
        VEC_EACH (word, slots->words[SLOT_RELATIVE])
            store64(to + (word->offset - start), dyn_reloc_value(word));
}

void assign_got(Task *task, Link *link) {
    size_t ranges = link->symbol_ranges.count;
    uint64_t cost = link->global_count * 10;
    Table *table = NEW(task, Table);
    *table =
        (Table){link, NEW_ARRAY(task, Slots, ranges + 1), RAW_ARRAY(task, uint64_t, ranges + 2)};
    parallel_for(task, ranges, cost, count_range, table);
    uint64_t count = sizes_to_offsets(table->firsts, ranges, 0);
    if (count)
        parallel_for(task, ranges, cost, fill_range, table);
    table->firsts[ranges + 1] = add_locals(task, table, &link->local_got_uses, count);

    for (size_t i = 0; i <= ranges; i++) {
        const DynRelocVec *words = table->slots[i].words;
        if (words[SLOT_RELATIVE].count)
            VEC_PUSH(task, link->relative_relocs, words[SLOT_RELATIVE]);
        if (words[SLOT_SYMBOLIC].count)
            VEC_PUSH(task, link->symbolic_relocs, words[SLOT_SYMBOLIC]);
        table->firsts[i + 1] *= sizeof(uint64_t);
    }
    Synthetic *got = link->synthetic.got;
    synthetic_set_parts(got, write_slots, table, table->firsts, ranges + 1);
    if (got->section.size && !got->section.output)
        diag_error(task, MSG_DISCARDED_TABLE,
                   "the linker script discards .got, but the code loads addresses from it");
}
