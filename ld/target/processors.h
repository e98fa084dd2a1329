// The processors, and what a linker and an assembler must know of each.
#pragma once

#include "base/str.h"

// In order, so that "gfx10 and later" is a comparison.
typedef enum {
    GFX6 = 60,
    GFX7 = 70,
    GFX8 = 80,
    GFX9 = 90,
    GFX9_4 = 94,
    GFX10 = 100,
    GFX10_3 = 103,
    GFX11 = 110,
    GFX11_7 = 117,
    GFX12 = 120,
    GFX12_5 = 125,
    GFX13 = 130,
} Generation;

enum {
    TRAIT_XNACK = 1 << 0,   // The mode can be chosen in a target id.
    TRAIT_SRAMECC = 1 << 1, // Likewise.
    TRAIT_WAVE32 = 1 << 2,  // The default, where there are both sizes.
    TRAIT_WAVE64 = 1 << 3,
    TRAIT_AGPRS = 1 << 4,
    TRAIT_UNIFIED_VGPRS = 1 << 5,       // AGPRs follow the VGPRs in one register file.
    TRAIT_ARCHITECTED_SCRATCH = 1 << 6, // The hardware sets up flat scratch.
    TRAIT_FIXED_SGPRS = 1 << 7,         // Every kernel must ask for max_sgprs.
    TRAIT_KERNARG_PRELOAD = 1 << 8,
    TRAIT_WGP_MODE = 1 << 9, // A kernel chooses between a whole WGP and one CU.
    TRAIT_NAMED_BARRIERS = 1 << 10,
    TRAIT_FIXED_XNACK = 1 << 11,   // e_flags says "any", and a target id cannot say otherwise.
    TRAIT_WHOLE_WGP_LDS = 1 << 12, // max_lds is all of a WGP's, so one CU has half of it.
};

// What processors of one design share. VGPR figures are for the default wave size.
typedef struct {
    uint8_t generation;   // Generation
    uint16_t traits;      // Those that all its processors have.
    uint16_t max_vgprs;   // Of a wave, with its AGPRs where the file is unified.
    uint8_t max_sgprs;    // That code can name.
    uint8_t vgpr_granule; // Of the descriptor's field.
    uint16_t simd_vgprs;  // The register file of a SIMD,
    uint8_t vgpr_step;    // handed out in these steps,
    uint8_t max_waves;    // to at most so many waves.
    uint32_t max_lds;     // Bytes of one work-group.
    uint16_t lds_granule; // Bytes.
    uint32_t max_scratch; // Bytes of one wave.
    uint16_t guard_size;  // Instruction prefetch may read so far past the last instruction.
    uint32_t guard_word;  // What compilers fill that room with.
} Design;

typedef struct {
    const char *name;
    uint8_t mach;   // The low byte of e_flags.
    uint8_t family; // The mach of the generic target that runs on it: its own if generic, or 0.
    const Design *design;
    uint16_t traits; // Beyond the design's; see processor_has.
    const char *aliases[3];
} Processor;

enum { SGPR_GRANULE = 8, MAX_NAMED_BARRIERS = 16, GENERIC_VERSION = 1 };

// Each returns null if there is none. A name may be an alias.
const Processor *processor_by_name(Str name);
const Processor *processor_by_mach(unsigned mach);
const Processor *processor_at(size_t index);

// Whether it has all of `traits`.
static inline bool processor_has(const Processor *processor, unsigned traits) {
    return ((processor->traits | processor->design->traits) & traits) == traits;
}

static inline Generation processor_generation(const Processor *processor) {
    return processor->design->generation;
}

static inline bool processor_is_generic(const Processor *processor) {
    return processor->family == processor->mach;
}

static inline unsigned processor_default_wave_size(const Processor *processor) {
    return processor_has(processor, TRAIT_WAVE32) ? 32 : 64;
}

// The digits of its name, read as hexadecimal: 0x90a, 0x1100. Not for a generic one.
unsigned processor_number(const Processor *processor);

// VGPRs and AGPRs as the one number that a wave is allocated.
uint64_t processor_total_vgprs(const Processor *processor, uint64_t vgprs, uint64_t agprs);
// How many VGPRs code can name.
static inline unsigned processor_nameable_vgprs(const Processor *processor) {
    return processor->design->max_vgprs / (processor_has(processor, TRAIT_UNIFIED_VGPRS) ? 2U : 1U);
}
// The most VGPRs, with AGPRs, that leave room on four SIMDs for a work-group of that size.
unsigned processor_vgprs_for_workgroup(const Processor *processor, unsigned wave_size,
                                       unsigned work_items);
// The SGPRs that the hardware takes above those that the code names.
unsigned processor_extra_sgprs(const Processor *processor, bool vcc, bool flat_scratch, bool xnack);

// The values of a descriptor's register fields, from totals that include the above.
uint64_t processor_vgpr_blocks(const Processor *processor, unsigned wave_size, uint64_t vgprs);
uint64_t processor_sgpr_blocks(const Processor *processor, uint64_t sgprs);
unsigned processor_vgpr_granule(const Processor *processor, unsigned wave_size);

// How many waves fit on a SIMD, by that resource alone.
unsigned processor_waves_by_vgprs(const Processor *processor, unsigned wave_size, uint64_t vgprs);
