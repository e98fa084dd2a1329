// Finds what each relocation of a loaded section needs, and refuses those that cannot be met.
//
// A relocation is met at link time, through a GOT slot, or by the loader. The loader completes only
// whole 64-bit words, and only adds the load address or a symbol's.
#include "scan/scan.h"

#include "scan/undefined.h"
#include "synthetic/reloc_rules.h"

#include <inttypes.h>

enum { COST_PER_RELOC = 25 };

// What one range of sections found.
typedef struct {
    DynRelocVec relative, symbolic;
    DynRelocVec local_slots; // With repeats.
    BadReferenceVec bad;
} Findings;

typedef struct {
    Link *link;
    Findings *findings;
} Scan;

typedef struct {
    Task *task;
    const Link *link;
    Findings *findings;
    const Section *section;
    uint32_t index;
    Reloc reloc;
    Referent referent;
} Site;

static DynReloc word_of(const Site *site) {
    return (DynReloc){site->section,         site->reloc.offset,  site->reloc.addend,
                      site->referent.global, site->section->file, site->reloc.symbol};
}

static void add_bad_reference(const Site *site, bool needs_definition) {
    VEC_PUSH(site->task, site->findings->bad,
             (BadReference){site->section, site->index, needs_definition});
}

static void refuse(const Site *site, const char *verb, const char *cause, const char *remedy) {
    Task *task = site->task;
    const Section *section = site->section;
    if (site->referent.kind == SYMBOL_UNDEFINED) {
        add_bad_reference(site, true);
        return;
    }
    if (reloc_is_second_half(task, section, site->index))
        return;
    diag_error(task, MSG_BAD_RELOCATION, "%s: relocation %s %s '%s': %s",
               section_place(task, section, site->reloc.offset), site->reloc.row->name, verb,
               link_symbol_label(task, site->link, section->file, site->reloc.symbol), cause);
    const Symbol *global = site->referent.global;
    if (global && global->file != site->link->internal)
        diag_note(
            task, "defined in %s",
            file_label(task, global->kind == SYMBOL_SHARED ? global->provider : global->file));
    diag_note(task, "%s", remedy);
}

static bool is_preemptible(const Site *site) {
    return site->referent.global && symbol_has(site->referent.global, SYMBOL_PREEMPTIBLE);
}

// An executable's reference to an absent weak symbol can simply be null.
static bool may_be_null(const Site *site) {
    return site->referent.kind == SYMBOL_UNDEFINED && !site->link->config->shared &&
           site->referent.global->binding == STB_WEAK;
}

static const char *got_remedy(const Site *site) {
    return site->section->flags & SHF_EXECINSTR
               ? "load its address from the GOT with @gotpcrel32, as compilers do under -fPIC"
               : "store its address in a 64-bit field of a writable section";
}

static void refuse_preemptible(const Site *site) {
    const Symbol *global = site->referent.global;
    if (!site->referent.section)
        refuse(site, "cannot be used against symbol", "its address is known only when it is loaded",
               text_printf(site->task, "link its definition in, or %s", got_remedy(site)));
    else
        refuse(site, "cannot be used against symbol", "the loader may replace its definition",
               text_printf(site->task, "make it hidden or protected, %s, or %s",
                           symbol_has(global, SYMBOL_LISTED) ? "take it out of the dynamic list"
                                                             : "link with -Bsymbolic",
                           got_remedy(site)));
}

// For an address in less than 64 bits. No HSA loader takes a file with fixed addresses.
static const char *narrow_remedy(const Site *site) {
    const char *remedy = got_remedy(site);
    if (site->section->flags & SHF_EXECINSTR && !is_preemptible(site))
        remedy = "compute its address with @rel32, as compilers do under -fPIC";
    if (site->referent.kind == SYMBOL_SHARED || site->link->target.os_abi == ELFOSABI_AMDGPU_HSA)
        return remedy;
    return text_printf(site->task, "%s, or link a fixed-address executable", remedy);
}

static void scan_absolute(const Site *site) {
    const Config *config = site->link->config;
    if (!relocate_needs_loader(site->link, site->referent))
        return;
    bool is_writable = site->section->flags & SHF_WRITE;
    bool is_word = site->reloc.row->bytes == sizeof(uint64_t);
    if (is_word && (is_writable || config->text_relocations)) {
        DynRelocVec *words =
            is_preemptible(site) ? &site->findings->symbolic : &site->findings->relative;
        VEC_PUSH(site->task, *words, word_of(site));
    } else if (may_be_null(site)) {
        return;
    } else if (is_word) {
        refuse(site, "cannot be used against symbol",
               "the loader would have to write to a read-only section",
               "make the section writable, as compilers do under -fPIC, or link with -z notext");
    } else {
        refuse(
            site, "cannot be used against symbol",
            "its address depends on the load address, and the loader completes only 64-bit words",
            narrow_remedy(site));
    }
}

static void scan_pc_relative(const Site *site) {
    const Symbol *global = site->referent.global;
    if (is_preemptible(site)) {
        if (!may_be_null(site))
            refuse_preemptible(site);
    } else if (site->referent.kind == SYMBOL_LDS) {
        refuse(site, "cannot refer to LDS symbol", "it is an offset, not an address",
               "read it with @abs32@lo");
    } else if (global && symbol_has(global, SYMBOL_PREDICATE)) {
        refuse(site, "cannot refer to predicate", "it is the constant 0 or 1, not an address",
               "use the macros of <amdgpu-ld/predicates.h>, or read it with @abs32@lo");
    } else if (site->referent.kind == SYMBOL_ABSOLUTE && config_is_pic(site->link->config)) {
        refuse(site, "cannot refer to absolute symbol", "the distance depends on the load address",
               "read it with @abs32@lo and @abs32@hi, or through the GOT");
    }
}

static void scan_through_got(const Site *site) {
    Task *task = site->task;
    if (site->referent.kind == SYMBOL_LDS) {
        refuse(site, "cannot refer to LDS symbol", "it has no address for a GOT slot",
               "read it with @abs32@lo");
    } else if (site->referent.global) {
        symbol_mark(site->referent.global, SYMBOL_NEEDS_GOT);
    } else {
        VEC_PUSH(task, site->findings->local_slots, word_of(site));
        // The distance from s_getpc_b64 is at most this; more is a label's offset.
        if (site->referent.is_section && site->referent.section && site->reloc.addend > 24) {
            diag_warn(task, MSG_GOT_SECTION_SYMBOL,
                      "%s: %s against section %s has addend %" PRId64
                      ", which moves the slot's address "
                      "and not the address in it",
                      section_place(task, site->section, site->reloc.offset), site->reloc.row->name,
                      site->referent.section->name, site->reloc.addend);
            diag_note(task, "make the label global and hidden, or reach it with @rel32");
        }
    }
}

// Returns false if the target is undefined or was dropped, and that is an error.
static bool check_target(const Site *site) {
    const Section *home = site->referent.section;
    const Symbol *global = site->referent.global;
    if (home && !section_has_address(home)) {
        add_bad_reference(site, false);
        return false;
    }
    if (!global || global->kind != SYMBOL_UNDEFINED)
        return true;
    Policy policy = undefined_policy(site->link, global);
    if (policy != POLICY_IGNORE)
        add_bad_reference(site, false);
    return policy != POLICY_ERROR;
}

static void scan_section(Site *site) {
    const Section *section = site->section;
    for (size_t i = 0; i < section->reloc_count; i++) {
        prefetch_targets(section, i);
        site->index = (uint32_t)i;
        site->reloc = section_reloc(site->task, section, i);
        amdgpu_reloc_form form = site->reloc.row->form;
        if (form == AMDGPU_RELOC_NONE || !section_writes_byte(section, site->reloc.offset))
            continue;
        site->referent = referent_of(section->file, site->reloc.symbol);
        if (!check_target(site) && !site->link->config->noinhibit_exec)
            continue;
        if (form == AMDGPU_RELOC_GOTREL)
            scan_through_got(site);
        else if (form == AMDGPU_RELOC_PCREL)
            scan_pc_relative(site);
        else
            scan_absolute(site);
    }
}

static void scan_range(Task *task, void *arg, size_t item) {
    const Scan *scan = arg;
    Findings findings = {0};
    RANGE_EACH_SECTION (section, &scan->link->section_ranges.items[item])
        if (section->reloc_count && section->flags & SHF_ALLOC && section_is_live(section))
            scan_section(&(Site){task, scan->link, &findings, section});
    scan->findings[item] = findings;
}

static void add_list(Task *task, DynRelocLists *lists, DynRelocVec words) {
    if (words.count)
        VEC_PUSH(task, *lists, words);
}

void scan_relocations(Task *task, Link *link) {
    size_t count = link->section_ranges.count;
    Scan scan = {link, RAW_ARRAY(task, Findings, count)};
    parallel_for(task, count, link->section_count * 5 + link->loaded_reloc_count * COST_PER_RELOC,
                 scan_range, &scan);
    BadReferenceVec bad = {0};
    for (const Findings *found = scan.findings; found < scan.findings + count; found++) {
        add_list(task, &link->relative_relocs, found->relative);
        add_list(task, &link->symbolic_relocs, found->symbolic);
        add_list(task, &link->local_got_uses, found->local_slots);
        VEC_EACH (reference, found->bad)
            VEC_PUSH(task, bad, *reference);
    }
    undefined_report(task, link, bad);
}
