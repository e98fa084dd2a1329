// What the scan, the tables of relocations and the writer must agree on about a relocation.
#pragma once

#include "model/link.h"

// Whether the loader, and not the linker, completes a word that holds the referent's address.
static inline bool relocate_needs_loader(const Link *link, Referent referent) {
    return (referent.global && symbol_has(referent.global, SYMBOL_PREEMPTIBLE)) ||
           (referent.section && config_is_pic(link->config));
}

// Whether such words hold their addends too. Otherwise they keep the input's bytes.
static inline bool relocate_stores_addends(const Config *config) {
    return config->apply_dynamic_relocs || config->dynamic_rel || config->pack_relr;
}

// The addend that a kept relocation against a section symbol has against the output section's.
static inline int64_t relocate_rebased_addend(Referent referent, int64_t addend) {
    return (int64_t)section_output_offset(referent.section, referent.value + (uint64_t)addend);
}

// A GOT relocation's addend moves the slot, so it cannot take up the section's offset.
static inline bool relocate_is_rebased(const Reloc *reloc, Referent referent) {
    return referent.is_section && referent.section && reloc->row->form != AMDGPU_RELOC_GOTREL;
}
