// Applies relocations to the bytes of the output.
//
// There are three cases. In a loaded section the scan has checked each relocation already. In an
// unloaded one, a reference to something that was dropped gets a "tombstone" value. Under -r
// relocations are kept, and only the addends that stand in the section's bytes change.
#include "output/relocate.h"

#include "output/debug_relocs.h"
#include "synthetic/reloc_rules.h"

#include <inttypes.h>

// One relocation at work.
typedef struct {
    Task *task;
    const Link *link;
    const Section *section;
    Reloc reloc;
    Referent referent;
    char *field;
    uint64_t address; // Of the field.
} Site;

static const char *place_of(const Site *site) {
    return section_place(site->task, site->section, site->reloc.offset);
}

static const char *target_of(const Site *site) {
    return link_symbol_label(site->task, site->link, site->section->file, site->reloc.symbol);
}

static void report_misfit(const Site *site, amdgpu_reloc_status status, int64_t value) {
    Task *task = site->task;
    const amdgpu_reloc *row = site->reloc.row;
    if (diag_is_full(task))
        return;
    amdgpu_reloc_range range = amdgpu_reloc_range_of(row);
    __auto_type report = site->link->config->noinhibit_exec ? diag_warn : diag_error;
    if (status == AMDGPU_RELOC_MISALIGNED)
        report(task, MSG_RELOCATION_MISALIGNED,
               "%s: improper alignment for relocation %s: the distance to '%s' is not a "
               "multiple of %d bytes",
               place_of(site), row->name, target_of(site), 1 << row->shift);
    else
        report(task, MSG_RELOCATION_OVERFLOW,
               "%s: relocation %s out of range: %" PRId64 " is not in [%" PRId64 ", %" PRId64
               "]; references '%s'",
               place_of(site), row->name, value, range.min, range.max, target_of(site));
    const Section *home = site->referent.section;
    if (home && home->index && !site->referent.is_section)
        diag_note(task, "%s: '%s' is defined here", section_place(task, home, site->referent.value),
                  target_of(site));
    if (status == AMDGPU_RELOC_OVERFLOW && row->remedy)
        diag_note(task, "%s", row->remedy);
}

// `target` includes the addend, and for a GOT type it is the slot.
static inline int64_t apply(const Site *site, uint64_t target) {
    uint64_t base = target - (uint64_t)site->reloc.addend;
    amdgpu_reloc_inputs inputs = {
        .S = base,
        .A = site->reloc.addend,
        .P = site->address,
        .GOT = base,
        .flags = (site->section->has_addends ? 0U : AMDGPU_RELOC_IMPLICIT_ADDEND) |
                 (site->referent.section ? 0U : AMDGPU_RELOC_CONSTANT)};
    int64_t value;
    amdgpu_reloc_status status = amdgpu_reloc_apply(site->reloc.row, &inputs, site->field, &value);
    if (status != AMDGPU_RELOC_OK)
        report_misfit(site, status, value);
    return value;
}

// Reports a reference past the end of a merged section, since it names no piece.
static inline bool points_outside_pieces(const Site *site) {
    const Section *target = site->referent.section;
    if (!target || !target->pieces || !site->referent.is_section ||
        site->referent.value + (uint64_t)site->reloc.addend <= target->size)
        return false;
    diag_error(site->task, MSG_BAD_OBJECT,
               "%s: offset %" PRId64 " is outside the merged section %s", place_of(site),
               site->reloc.addend, target->name);
    return true;
}

static void apply_through_got(const Site *site) {
    const Link *link = site->link;
    uint32_t slot = site->referent.global
                        ? site->referent.global->got_slot
                        : site->section->file->local_got_slots[site->reloc.symbol];
    uint64_t address = synthetic_address(link->synthetic.got) + (slot - 1) * sizeof(uint64_t);
    int64_t distance = apply(site, address + (uint64_t)site->reloc.addend);
    if (distance >= 0 || site->reloc.row->check == AMDGPU_RELOC_UNCHECKED ||
        !(site->section->flags & SHF_EXECINSTR) || !target_needs_got_above_code(link->target))
        return;
    diag_error(site->task, MSG_GOT_BELOW_CODE,
               "%s: the GOT slot of '%s' lies below the code, which %s cannot reach on this "
               "processor",
               place_of(site), target_of(site), site->reloc.row->name);
    diag_note(site->task, "place .got after all code in the linker script");
}

static inline void apply_loaded(const Site *site) {
    const amdgpu_reloc *row = site->reloc.row;
    const Symbol *global = site->referent.global;
    if (row->form == AMDGPU_RELOC_GOTREL) {
        apply_through_got(site);
        return;
    }
    if (row->form == AMDGPU_RELOC_NONE || points_outside_pieces(site))
        return;
    bool is_dynamic = row->form == AMDGPU_RELOC_ABS && row->bytes == sizeof(uint64_t) &&
                      relocate_needs_loader(site->link, site->referent);
    if (is_dynamic && !relocate_stores_addends(site->link->config))
        return;
    uint64_t target = (uint64_t)site->reloc.addend;
    if (!is_dynamic || !global || !symbol_has(global, SYMBOL_PREEMPTIBLE))
        referent_address(site->referent, site->reloc.addend, &target);
    apply(site, target);
}

// The last -z dead-reloc-in-nonalloc that matches wins. In range and location lists, 0 would end
// the list early.
OptionalNumber relocate_tombstone(const Link *link, const Section *section) {
    for (size_t i = link->config->tombstones.count; i-- > 0;)
        if (glob_match(&link->config->tombstones.items[i].sections, section->name))
            return (OptionalNumber){link->config->tombstones.items[i].value, true};
    if (text_equal(section->name, ".debug_loc") || text_equal(section->name, ".debug_ranges"))
        return (OptionalNumber){1, true};
    return (OptionalNumber){text_equal(section->name, ".debug_names") ? UINT64_MAX : 0,
                            section->is_debug};
}

static void apply_tombstone(const Site *site) {
    OptionalNumber tombstone = relocate_tombstone(site->link, site->section);
    uint64_t value = tombstone.is_set ? tombstone.value : (uint64_t)site->reloc.addend;
    memcpy(site->field, &value, site->reloc.row->bytes);
}

// Only the line table may describe folded code twice: breakpoints need it.
static inline bool is_folded_or_undefined(const Site *site) {
    const Section *target = site->referent.section;
    if (target ? section_state(target) != SECTION_FOLDED : site->referent.kind >= SYMBOL_COMMON)
        return false;
    return relocate_tombstone(site->link, site->section).is_set &&
           !(target && text_equal(site->section->name, ".debug_line"));
}

static inline void apply_unloaded(const Site *site) {
    const amdgpu_reloc *row = site->reloc.row;
    uint64_t target;
    if (row->form == AMDGPU_RELOC_GOTREL)
        diag_error(site->task, MSG_BAD_RELOCATION,
                   "%s: has non-ABS relocation %s against symbol '%s': a section that is not "
                   "loaded cannot use the GOT",
                   place_of(site), row->name, target_of(site));
    else if (row->form == AMDGPU_RELOC_NONE || points_outside_pieces(site))
        return;
    else if (is_folded_or_undefined(site) ||
             !referent_address(site->referent, site->reloc.addend, &target))
        apply_tombstone(site);
    else
        apply(site, target);
}

static void apply_partial(const Site *site) {
    const Reloc *reloc = &site->reloc;
    const Section *target = site->referent.section;
    if (!target || reloc->row->form == AMDGPU_RELOC_NONE)
        return;
    if (!section_has_address(target)) {
        if (!(site->section->flags & SHF_ALLOC) &&
            relocate_tombstone(site->link, site->section).is_set)
            apply_tombstone(site);
        return;
    }
    if (!relocate_is_rebased(reloc, site->referent) || points_outside_pieces(site) ||
        site->section->has_addends)
        return;
    int64_t addend = relocate_rebased_addend(site->referent, reloc->addend);
    // A field that is not shifted is right modulo its width.
    if (amdgpu_reloc_store_addend(reloc->row, addend, site->field) == AMDGPU_RELOC_OK ||
        !reloc->row->shift)
        return;
    diag_error(site->task, MSG_RELOCATION_OVERFLOW,
               "%s: the addend of %s against %s becomes %" PRId64 ", which its field cannot hold",
               place_of(site), reloc->row->name, target->name, addend);
    diag_note(site->task, "refer to a global symbol, or link these objects without -r");
}

void relocate_records(Task *task, const Link *link, const SectionRange *range, size_t first,
                      size_t end, char *to) {
    const Section *section = range->section;
    uint64_t address = section_address(section, range->start);
    bool is_partial = link->config->relocatable, is_loaded = section->flags & SHF_ALLOC;
    Site site = {task, link, section};
    for (size_t i = first; i < end; i++) {
        if (is_loaded)
            prefetch_targets(section, i);
        site.reloc = section_reloc(task, section, i);
        site.referent = referent_of(section->file, site.reloc.symbol);
        uint64_t offset = site.reloc.offset - range->start;
        if (!range_fits(offset, site.reloc.row->bytes, range->end - range->start))
            diag_fail(task, MSG_BAD_OBJECT, "%s: relocation %s crosses the end of its record",
                      place_of(&site), site.reloc.row->name);
        site.field = to + offset;
        site.address = address + offset;
        if (is_partial)
            apply_partial(&site);
        else if (is_loaded)
            apply_loaded(&site);
        else
            apply_unloaded(&site);
    }
}

void relocate_range(Task *task, const Link *link, const SectionRange *range, char *to) {
    const Section *section = range->section;
    section_copy(task, section, range->start, range->end - range->start, to);
    if (range->first_reloc == range->end_reloc)
        return;
    if (section->is_debug && section->has_addends && section->file->debug_targets)
        debug_apply_relocs(task, link, range, to);
    else
        relocate_records(task, link, range, range->first_reloc, range->end_reloc, to);
}
