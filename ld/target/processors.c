// Lists the processors, and turns counts of registers into descriptor fields and into waves.
#include "target/processors.h"

#include <stdlib.h>

enum {
    FAMILY_9 = 0x51,
    FAMILY_9_4 = 0x5f,
    FAMILY_10_1 = 0x52,
    FAMILY_10_3 = 0x53,
    FAMILY_11 = 0x54,
    FAMILY_11_7 = 0x62,
    FAMILY_12 = 0x59,
    FAMILY_12_5 = 0x5b,
    FAMILY_13 = 0x63,
};

enum {
    GCN = TRAIT_WAVE64,
    CDNA2 = GCN | TRAIT_XNACK | TRAIT_SRAMECC | TRAIT_AGPRS | TRAIT_UNIFIED_VGPRS |
            TRAIT_KERNARG_PRELOAD,
    CDNA3 = CDNA2 | TRAIT_ARCHITECTED_SCRATCH,
    RDNA = TRAIT_WAVE32 | TRAIT_WAVE64 | TRAIT_WGP_MODE,
    RDNA3 = RDNA | TRAIT_ARCHITECTED_SCRATCH,
    GCN_FIXED = GCN | TRAIT_FIXED_SGPRS,
    GCN_XNACK = GCN | TRAIT_XNACK,
    RDNA_XNACK = RDNA | TRAIT_XNACK,
    DATACENTER = TRAIT_WAVE32 | TRAIT_XNACK | TRAIT_FIXED_XNACK | TRAIT_SRAMECC |
                 TRAIT_ARCHITECTED_SCRATCH | TRAIT_KERNARG_PRELOAD | TRAIT_NAMED_BARRIERS,
    WAVE32_WGP = (RDNA3 & ~TRAIT_WAVE64) | TRAIT_NAMED_BARRIERS | TRAIT_WHOLE_WGP_LDS,
};

// The largest value of the scratch ring's wave size field, times its unit.
enum { SCRATCH_6 = 0x1fff * 1024, SCRATCH_11 = 0x7fff * 256, SCRATCH_12 = 0x3ffff * 256 };

#define S_NOP 0xbf800000
#define S_CODE_END 0xbf9f0000

// clang-format off
static const Design
    //                                  registers     SIMD          LDS           scratch     guard
    gfx6        = {GFX6,    GCN,        256,  104, 4, 256,  4,  10, 32768,  256,  SCRATCH_6},
    gfx7        = {GFX7,    GCN,        256,  104, 4, 256,  4,  10, 65536,  512,  SCRATCH_6},
    gfx8        = {GFX8,    GCN,        256,  102, 4, 256,  4,  10, 65536,  512,  SCRATCH_6},
    gfx802      = {GFX8,    GCN_FIXED,  256,  96,  4, 256,  4,  10, 65536,  512,  SCRATCH_6},
    gfx9        = {GFX9,    GCN_XNACK,  256,  102, 4, 256,  4,  10, 65536,  512,  SCRATCH_6},
    gfx90a      = {GFX9,    CDNA2,      512,  102, 8, 512,  8,  8,  65536,  512,  SCRATCH_6,  1024, S_NOP},
    gfx94       = {GFX9_4,  CDNA3,      512,  102, 8, 512,  8,  8,  65536,  512,  SCRATCH_6,  1024, S_NOP},
    gfx950      = {GFX9_4,  CDNA3,      512,  102, 8, 512,  8,  8,  163840, 1280, SCRATCH_6,  1024, S_NOP},
    gfx101      = {GFX10,   RDNA_XNACK, 256,  106, 8, 1024, 8,  20, 65536,  512,  SCRATCH_6,  192, S_CODE_END},
    gfx103      = {GFX10_3, RDNA,       256,  106, 8, 1024, 16, 16, 65536,  512,  SCRATCH_6,  192, S_CODE_END},
    gfx11       = {GFX11,   RDNA3,      256,  106, 8, 1024, 16, 16, 65536,  512,  SCRATCH_11, 384, S_CODE_END},
    gfx11_large = {GFX11,   RDNA3,      256,  106, 8, 1536, 24, 16, 65536,  512,  SCRATCH_11, 384, S_CODE_END},
    gfx117      = {GFX11_7, RDNA3,      256,  106, 8, 1024, 16, 16, 65536,  512,  SCRATCH_11, 384, S_CODE_END},
    gfx12       = {GFX12,   RDNA3,      256,  106, 8, 1536, 24, 16, 65536,  512,  SCRATCH_12, 384, S_CODE_END},
    gfx125      = {GFX12_5, DATACENTER, 1024, 106, 16, 1024, 16, 16, 327680, 2048, SCRATCH_12, 384, S_CODE_END},
    gfx13       = {GFX13,   WAVE32_WGP, 256,  106, 8, 1024, 16, 16, 196608, 512,  SCRATCH_12, 384, S_CODE_END};
// clang-format on

static const Processor processors[] = {
    {"gfx600", 0x20, 0, &gfx6, 0, {"tahiti"}},
    {"gfx601", 0x21, 0, &gfx6, 0, {"pitcairn", "verde"}},
    {"gfx602", 0x3a, 0, &gfx6, 0, {"hainan", "oland"}},
    {"gfx700", 0x22, 0, &gfx7, 0, {"kaveri"}},
    {"gfx701", 0x23, 0, &gfx7, 0, {"hawaii"}},
    {"gfx702", 0x24, 0, &gfx7},
    {"gfx703", 0x25, 0, &gfx7, 0, {"kabini", "mullins"}},
    {"gfx704", 0x26, 0, &gfx7, 0, {"bonaire"}},
    {"gfx705", 0x3b, 0, &gfx7},
    {"gfx801", 0x28, 0, &gfx8, TRAIT_XNACK, {"carrizo"}},
    {"gfx802", 0x29, 0, &gfx802, 0, {"iceland", "tonga"}},
    {"gfx803", 0x2a, 0, &gfx8, 0, {"fiji", "polaris10", "polaris11"}},
    {"gfx805", 0x3c, 0, &gfx802, 0, {"tongapro"}},
    {"gfx810", 0x2b, 0, &gfx8, TRAIT_XNACK, {"stoney"}},
    {"gfx900", 0x2c, FAMILY_9, &gfx9},
    {"gfx902", 0x2d, FAMILY_9, &gfx9},
    {"gfx904", 0x2e, FAMILY_9, &gfx9},
    {"gfx906", 0x2f, FAMILY_9, &gfx9, TRAIT_SRAMECC},
    {"gfx908", 0x30, 0, &gfx9, TRAIT_SRAMECC | TRAIT_AGPRS},
    {"gfx909", 0x31, FAMILY_9, &gfx9},
    {"gfx90a", 0x3f, 0, &gfx90a},
    {"gfx90c", 0x32, FAMILY_9, &gfx9},
    {"gfx940", 0x40, 0, &gfx94},
    {"gfx941", 0x4b, 0, &gfx94},
    {"gfx942", 0x4c, FAMILY_9_4, &gfx94},
    {"gfx950", 0x4f, FAMILY_9_4, &gfx950},
    {"gfx1010", 0x33, FAMILY_10_1, &gfx101},
    {"gfx1011", 0x34, FAMILY_10_1, &gfx101},
    {"gfx1012", 0x35, FAMILY_10_1, &gfx101},
    {"gfx1013", 0x42, FAMILY_10_1, &gfx101},
    {"gfx1030", 0x36, FAMILY_10_3, &gfx103},
    {"gfx1031", 0x37, FAMILY_10_3, &gfx103},
    {"gfx1032", 0x38, FAMILY_10_3, &gfx103},
    {"gfx1033", 0x39, FAMILY_10_3, &gfx103},
    {"gfx1034", 0x3e, FAMILY_10_3, &gfx103},
    {"gfx1035", 0x3d, FAMILY_10_3, &gfx103},
    {"gfx1036", 0x45, FAMILY_10_3, &gfx103},
    {"gfx1100", 0x41, FAMILY_11, &gfx11_large},
    {"gfx1101", 0x46, FAMILY_11, &gfx11_large},
    {"gfx1102", 0x47, FAMILY_11, &gfx11},
    {"gfx1103", 0x44, FAMILY_11, &gfx11},
    {"gfx1150", 0x43, FAMILY_11, &gfx11},
    {"gfx1151", 0x4a, FAMILY_11, &gfx11_large},
    {"gfx1152", 0x55, FAMILY_11, &gfx11},
    {"gfx1153", 0x58, FAMILY_11, &gfx11},
    {"gfx1154", 0x57, FAMILY_11, &gfx11},
    {"gfx1170", 0x5d, FAMILY_11_7, &gfx117},
    {"gfx1171", 0x5e, FAMILY_11_7, &gfx117},
    {"gfx1172", 0x5c, FAMILY_11_7, &gfx117},
    {"gfx1200", 0x48, FAMILY_12, &gfx12},
    {"gfx1201", 0x4e, FAMILY_12, &gfx12},
    {"gfx1250", 0x49, FAMILY_12_5, &gfx125},
    {"gfx1250-strict", 0xeb, 0, &gfx125},
    {"gfx1251", 0x5a, FAMILY_12_5, &gfx125},
    {"gfx1310", 0x50, FAMILY_13, &gfx13},
    {"gfx9-generic", FAMILY_9, FAMILY_9, &gfx9},
    {"gfx9-4-generic", FAMILY_9_4, FAMILY_9_4, &gfx94},
    {"gfx10-1-generic", FAMILY_10_1, FAMILY_10_1, &gfx101},
    {"gfx10-3-generic", FAMILY_10_3, FAMILY_10_3, &gfx103},
    {"gfx11-generic", FAMILY_11, FAMILY_11, &gfx11},
    {"gfx11-7-generic", FAMILY_11_7, FAMILY_11_7, &gfx117},
    {"gfx12-generic", FAMILY_12, FAMILY_12, &gfx12},
    {"gfx12-5-generic", FAMILY_12_5, FAMILY_12_5, &gfx125},
    {"gfx13-generic", FAMILY_13, FAMILY_13, &gfx13},
};

const Processor *processor_at(size_t index) {
    return index < COUNT(processors) ? &processors[index] : NULL;
}

static bool is_called(const Processor *processor, Str name) {
    for (size_t i = 0; i < COUNT(processor->aliases) && processor->aliases[i]; i++)
        if (str_equal(name, str_of(processor->aliases[i])))
            return true;
    return str_equal(name, str_of(processor->name));
}

const Processor *processor_by_name(Str name) {
    for (size_t i = 0; i < COUNT(processors); i++)
        if (is_called(&processors[i], name))
            return &processors[i];
    return NULL;
}

const Processor *processor_by_mach(unsigned mach) {
    for (size_t i = 0; i < COUNT(processors); i++)
        if (processors[i].mach == mach)
            return &processors[i];
    return NULL;
}

unsigned processor_number(const Processor *processor) {
    return (unsigned)strtoul(text_after(processor->name, "gfx"), NULL, 16);
}

uint64_t processor_total_vgprs(const Processor *processor, uint64_t vgprs, uint64_t agprs) {
    if (agprs && processor_has(processor, TRAIT_UNIFIED_VGPRS))
        return align_up(vgprs, 4) + agprs;
    return max_u64(vgprs, agprs);
}

// vcc, xnack_mask and flat_scratch lie in that order, counting down from the top of a wave's SGPRs,
// so a wave needs room as far as the last one that it uses. From gfx10 only vcc is counted.
unsigned processor_extra_sgprs(const Processor *processor, bool vcc, bool flat_scratch,
                               bool xnack) {
    Generation generation = processor_generation(processor);
    if (generation < GFX8 && flat_scratch)
        return 4;
    if (generation >= GFX8 && generation < GFX10) {
        if (flat_scratch || processor_has(processor, TRAIT_ARCHITECTED_SCRATCH))
            return 6;
        if (xnack)
            return 4;
    }
    return vcc ? 2 : 0;
}

// Where wave32 is the default, a VGPR of a wave64 takes the room of two.
static unsigned wave_scale(const Processor *processor, unsigned wave_size) {
    return wave_size > processor_default_wave_size(processor) ? 2 : 1;
}

// At least one.
static uint64_t granules(uint64_t count, unsigned granule) {
    return (max_u64(count, 1) - 1) / granule + 1;
}

unsigned processor_vgpr_granule(const Processor *processor, unsigned wave_size) {
    return processor->design->vgpr_granule / wave_scale(processor, wave_size);
}

uint64_t processor_vgpr_blocks(const Processor *processor, unsigned wave_size, uint64_t vgprs) {
    return granules(vgprs, processor_vgpr_granule(processor, wave_size)) - 1;
}

uint64_t processor_sgpr_blocks(const Processor *processor, uint64_t sgprs) {
    if (processor_generation(processor) >= GFX10)
        return 0;
    if (processor_has(processor, TRAIT_FIXED_SGPRS))
        sgprs = processor->design->max_sgprs;
    return granules(sgprs, SGPR_GRANULE) - 1;
}

unsigned processor_vgprs_for_workgroup(const Processor *processor, unsigned wave_size,
                                       unsigned work_items) {
    enum { SIMDS = 4 };
    const Design *design = processor->design;
    uint64_t waves = granules(work_items, SIMDS * wave_size);
    uint64_t steps = design->simd_vgprs / design->vgpr_step / waves;
    return (unsigned)min_u64(design->max_vgprs,
                             steps * design->vgpr_step / wave_scale(processor, wave_size));
}

unsigned processor_waves_by_vgprs(const Processor *processor, unsigned wave_size, uint64_t vgprs) {
    const Design *design = processor->design;
    uint64_t steps = granules(vgprs, design->vgpr_step / wave_scale(processor, wave_size));
    return (unsigned)min_u64(design->max_waves, design->simd_vgprs / design->vgpr_step / steps);
}
