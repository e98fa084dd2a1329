// Occupancy, from a finished descriptor.
#include "amdgpu/occupancy.h"

enum { MAX_WORKGROUP_SIZE = 1024, SIMDS = 4 };

static uint64_t divide_up(uint64_t value, uint64_t by) {
    return (value + by - 1) / by;
}

static unsigned waves_by_lds(const Processor *processor, const Kernel *kernel,
                             const Occupancy *occupancy) {
    const Design *design = processor->design;
    uint64_t granules =
        divide_up(descriptor_get(kernel_descriptor(kernel), KD_LDS_SIZE), design->lds_granule);
    if (!granules)
        return design->max_waves;
    // A WGP has the LDS of its two CUs. gfx6 has twice what one work-group may take.
    bool is_double = design->generation == GFX6 ||
                     (processor_has(processor, TRAIT_WGP_MODE) && occupancy->simds == SIMDS);
    uint64_t groups = (design->max_lds << is_double) / design->lds_granule / granules;
    uint64_t size = kernel->figures[FIGURE_WORKGROUP_SIZE];
    uint64_t group_waves = divide_up(size && size < MAX_WORKGROUP_SIZE ? size : MAX_WORKGROUP_SIZE,
                                     occupancy->wave_size);
    return (unsigned)min_u64(design->max_waves, divide_up(groups * group_waves, occupancy->simds));
}

Occupancy occupancy_of(const Processor *processor, const Kernel *kernel) {
    const char *descriptor = kernel_descriptor(kernel);
    bool in_one_cu =
        descriptor_has(processor, KD_WGP_MODE) && !descriptor_get(descriptor, KD_WGP_MODE);
    Occupancy it = {descriptor_wave_size(descriptor, processor),
                    .simds = in_one_cu ? SIMDS / 2 : SIMDS};
    it.vgprs = ((uint64_t)descriptor_get(descriptor, KD_VGPR_BLOCKS) + 1) *
               processor_vgpr_granule(processor, it.wave_size);
    if (descriptor_has(processor, KD_SGPR_BLOCKS))
        it.sgprs = ((uint64_t)descriptor_get(descriptor, KD_SGPR_BLOCKS) + 1) * SGPR_GRANULE;

    it.waves_by[LIMIT_HARDWARE] = processor->design->max_waves;
    it.waves_by[LIMIT_VGPRS] = processor_waves_by_vgprs(processor, it.wave_size, it.vgprs);
    uint64_t stated_sgprs = kernel->figures[FIGURE_SGPRS];
    bool is_padded = align_up(stated_sgprs, SGPR_GRANULE) != it.sgprs;
    it.waves_by[LIMIT_SGPRS] =
        processor_waves_by_sgprs(processor, is_padded ? it.sgprs : stated_sgprs);
    it.waves_by[LIMIT_LDS] = waves_by_lds(processor, kernel, &it);
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (it.waves_by[limit] < it.waves_by[it.limit])
            it.limit = limit;
    return it;
}
