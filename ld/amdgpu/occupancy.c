// Works out a kernel's occupancy from its finished descriptor, as LLVM and the HIP runtime do.
#include "amdgpu/occupancy.h"

enum {
    MAX_WORKGROUP_SIZE = 1024,
    SIMDS = 4,
    // From gfx10 the descriptor does not count SGPRs, since every wave gets this many.
    FULL_SET_OF_SGPRS = 128,
    TRAP_HANDLER_SGPRS = 16,
};

static uint64_t divide_up(uint64_t value, uint64_t by) {
    return (value + by - 1) / by;
}

// A SIMD hands out its SGPRs in steps. Under amdhsa each wave takes more for the trap handler.
static unsigned waves_by_sgprs(const Link *link, uint64_t sgprs) {
    const Design *design = link->gpu->processor->design;
    if (design->generation >= GFX10)
        return design->max_waves;
    uint64_t of_simd = design->generation >= GFX8 ? 800 : 512;
    uint64_t of_wave = align_up(sgprs, design->generation >= GFX8 ? 16 : 8);
    if (link->target.os_abi == ELFOSABI_AMDGPU_HSA)
        of_wave += TRAP_HANDLER_SGPRS;
    return (unsigned)min_u64(design->max_waves, of_simd / of_wave);
}

// LDS is given to whole work-groups, whose waves are then spread over the SIMDs.
static unsigned waves_by_lds(const Processor *processor, const Kernel *kernel,
                             const Occupancy *occupancy) {
    const Design *design = processor->design;
    uint64_t granules =
        divide_up(descriptor_get(kernel->descriptor, KD_LDS_SIZE), design->lds_granule);
    if (!granules)
        return design->max_waves;
    // A WGP has the LDS of its two CUs, and as a rule one work-group may take only half of that.
    // gfx6 too has twice what one work-group may take.
    bool is_double = design->generation == GFX6 ||
                     (processor_has(processor, TRAIT_WGP_MODE) && occupancy->simds == SIMDS &&
                      !processor_has(processor, TRAIT_WHOLE_WGP_LDS));
    uint64_t bytes = (uint64_t)descriptor_max_lds(kernel->descriptor, processor) << is_double;
    uint64_t groups = bytes / design->lds_granule / granules;
    uint64_t size = kernel->figures[FIGURE_WORKGROUP_SIZE];
    uint64_t group_waves = divide_up(size && size < MAX_WORKGROUP_SIZE ? size : MAX_WORKGROUP_SIZE,
                                     occupancy->wave_size);
    return (unsigned)min_u64(design->max_waves, divide_up(groups * group_waves, occupancy->simds));
}

Occupancy occupancy_of(const Link *link, const Kernel *kernel) {
    const Processor *processor = link->gpu->processor;
    const char *descriptor = kernel->descriptor;
    Occupancy it = {descriptor_wave_size(descriptor, processor),
                    descriptor_vgprs(descriptor, processor), FULL_SET_OF_SGPRS,
                    descriptor_is_cu_mode(descriptor, processor) ? SIMDS / 2 : SIMDS};
    if (descriptor_has(processor, KD_SGPR_BLOCKS))
        it.sgprs = ((uint64_t)descriptor_get(descriptor, KD_SGPR_BLOCKS) + 1) * SGPR_GRANULE;

    it.waves_by[LIMIT_HARDWARE] = processor->design->max_waves;
    it.waves_by[LIMIT_VGPRS] = processor_waves_by_vgprs(processor, it.wave_size, it.vgprs);
    it.waves_by[LIMIT_SGPRS] = waves_by_sgprs(link, it.sgprs);
    it.waves_by[LIMIT_LDS] = waves_by_lds(processor, kernel, &it);
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (it.waves_by[limit] < it.waves_by[it.limit])
            it.limit = limit;
    return it;
}
