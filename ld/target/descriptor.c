// Says where each field of a kernel descriptor lies and which processors have it, and reads and
// writes the fields.
#include "target/descriptor.h"

enum { RSRC3 = 44, RSRC1 = 48, RSRC2 = 52, PROPERTIES = 56 };

static const DescriptorRow rows[KD_FIELD_COUNT] = {
    [KD_LDS_SIZE] = {"group_segment_fixed_size", 0, 0, 32},
    [KD_STACK_SIZE] = {"private_segment_fixed_size", 4, 0, 32},
    [KD_KERNARG_SIZE] = {"kernarg_size", 8, 0, 32},
    [KD_ACCUM_OFFSET] = {NULL, RSRC3, 0, 6, .needs = TRAIT_UNIFIED_VGPRS},
    [KD_TG_SPLIT] = {"tg_split", RSRC3, 16, 1, .needs = TRAIT_UNIFIED_VGPRS},
    [KD_SHARED_VGPR_COUNT] = {"shared_vgpr_count", RSRC3, 0, 4, .since = GFX10, .before = GFX12},
    [KD_INST_PREF_SIZE_GFX11] = {"inst_pref_size", RSRC3, 4, 6, .since = GFX11, .before = GFX12},
    [KD_INST_PREF_SIZE] = {"inst_pref_size", RSRC3, 4, 8, .since = GFX12},
    [KD_NAMED_BARRIER_BLOCKS] = {"named_barrier_count", RSRC3, 14, 3,
                                 .needs = TRAIT_NAMED_BARRIERS},
    [KD_VGPR_BLOCKS] = {NULL, RSRC1, 0, 6},
    [KD_SGPR_BLOCKS] = {NULL, RSRC1, 6, 4, .before = GFX10},
    [KD_ROUND_MODE_32] = {"float_round_mode_32", RSRC1, 12, 2},
    [KD_ROUND_MODE_16_64] = {"float_round_mode_16_64", RSRC1, 14, 2},
    [KD_DENORM_MODE_32] = {"float_denorm_mode_32", RSRC1, 16, 2},
    [KD_DENORM_MODE_16_64] = {"float_denorm_mode_16_64", RSRC1, 18, 2, .initial = 3},
    [KD_DX10_CLAMP] = {"dx10_clamp", RSRC1, 21, 1, .initial = 1, .before = GFX11_7},
    [KD_ROUND_ROBIN] = {"round_robin_scheduling", RSRC1, 21, 1, .since = GFX12},
    [KD_IEEE_MODE] = {"ieee_mode", RSRC1, 23, 1, .initial = 1, .before = GFX11_7},
    [KD_FP16_OVERFLOW] = {"fp16_overflow", RSRC1, 26, 1, .since = GFX9},
    [KD_WGP_MODE] = {"workgroup_processor_mode", RSRC1, 29, 1, .initial = 1,
                     .needs = TRAIT_WGP_MODE},
    [KD_MEMORY_ORDERED] = {"memory_ordered", RSRC1, 30, 1, .initial = 1, .since = GFX10},
    [KD_FORWARD_PROGRESS] = {"forward_progress", RSRC1, 31, 1, .initial = 1, .since = GFX10},
    [KD_SCRATCH_WAVE_OFFSET] = {"system_sgpr_private_segment_wavefront_offset", RSRC2, 0, 1,
                                .lacks = TRAIT_ARCHITECTED_SCRATCH},
    [KD_ENABLE_SCRATCH] = {"enable_private_segment", RSRC2, 0, 1,
                           .needs = TRAIT_ARCHITECTED_SCRATCH},
    [KD_USER_SGPR_COUNT] = {"user_sgpr_count", RSRC2, 1, 5, .before = GFX12_5},
    [KD_USER_SGPR_COUNT_GFX125] = {"user_sgpr_count", RSRC2, 1, 6, .since = GFX12_5},
    [KD_WORKGROUP_ID_X] = {"system_sgpr_workgroup_id_x", RSRC2, 7, 1, .initial = 1},
    [KD_WORKGROUP_ID_Y] = {"system_sgpr_workgroup_id_y", RSRC2, 8, 1},
    [KD_WORKGROUP_ID_Z] = {"system_sgpr_workgroup_id_z", RSRC2, 9, 1},
    [KD_WORKGROUP_INFO] = {"system_sgpr_workgroup_info", RSRC2, 10, 1},
    [KD_WORKITEM_ID] = {"system_vgpr_workitem_id", RSRC2, 11, 2},
    [KD_TRAP_INVALID] = {"exception_fp_ieee_invalid_op", RSRC2, 24, 1},
    [KD_TRAP_DENORMAL] = {"exception_fp_denorm_src", RSRC2, 25, 1},
    [KD_TRAP_DIVIDE] = {"exception_fp_ieee_div_zero", RSRC2, 26, 1},
    [KD_TRAP_OVERFLOW] = {"exception_fp_ieee_overflow", RSRC2, 27, 1},
    [KD_TRAP_UNDERFLOW] = {"exception_fp_ieee_underflow", RSRC2, 28, 1},
    [KD_TRAP_INEXACT] = {"exception_fp_ieee_inexact", RSRC2, 29, 1},
    [KD_TRAP_INT_DIVIDE] = {"exception_int_div_zero", RSRC2, 30, 1},
    [KD_SGPR_PRIVATE_BUFFER] = {"user_sgpr_private_segment_buffer", PROPERTIES, 0, 1,
                                .user_sgprs = 4, .lacks = TRAIT_ARCHITECTED_SCRATCH},
    [KD_SGPR_DISPATCH_PTR] = {"user_sgpr_dispatch_ptr", PROPERTIES, 1, 1, .user_sgprs = 2},
    [KD_SGPR_QUEUE_PTR] = {"user_sgpr_queue_ptr", PROPERTIES, 2, 1, .user_sgprs = 2},
    [KD_SGPR_KERNARG_PTR] = {"user_sgpr_kernarg_segment_ptr", PROPERTIES, 3, 1, .user_sgprs = 2},
    [KD_SGPR_DISPATCH_ID] = {"user_sgpr_dispatch_id", PROPERTIES, 4, 1, .user_sgprs = 2},
    [KD_SGPR_FLAT_SCRATCH_INIT] = {"user_sgpr_flat_scratch_init", PROPERTIES, 5, 1, .user_sgprs = 2,
                                   .lacks = TRAIT_ARCHITECTED_SCRATCH},
    [KD_SGPR_PRIVATE_SIZE] = {"user_sgpr_private_segment_size", PROPERTIES, 6, 1, .user_sgprs = 1},
    [KD_WAVE32] = {"wavefront_size32", PROPERTIES, 10, 1, .initial = 1, .since = GFX10},
    [KD_DYNAMIC_STACK] = {"uses_dynamic_stack", PROPERTIES, 11, 1},
    [KD_PRELOAD_LENGTH] = {"user_sgpr_kernarg_preload_length", PROPERTIES, 16, 7, .user_sgprs = 1,
                           .needs = TRAIT_KERNARG_PRELOAD},
    [KD_PRELOAD_OFFSET] = {"user_sgpr_kernarg_preload_offset", PROPERTIES, 23, 9,
                           .needs = TRAIT_KERNARG_PRELOAD},
};

const DescriptorRow *descriptor_row(DescriptorField field) {
    return &rows[field];
}

bool descriptor_has(const Processor *processor, DescriptorField field) {
    const DescriptorRow *row = &rows[field];
    Generation generation = processor_generation(processor);
    return generation >= row->since && (!row->before || generation < row->before) &&
           processor_has(processor, row->needs) &&
           !(row->lacks && processor_has(processor, row->lacks));
}

DescriptorField descriptor_find(const Processor *processor, Str name) {
    DescriptorField found = KD_FIELD_COUNT;
    for (DescriptorField field = 0; field < KD_FIELD_COUNT; field++) {
        if (!rows[field].name || !str_equal(name, str_of(rows[field].name)))
            continue;
        if (descriptor_has(processor, field))
            return field;
        found = field;
    }
    return found;
}

void descriptor_start(char *descriptor, const Processor *processor) {
    memset(descriptor, 0, DESCRIPTOR_SIZE);
    for (DescriptorField field = 0; field < KD_FIELD_COUNT; field++)
        if (descriptor_has(processor, field))
            descriptor_set(descriptor, field, rows[field].initial);
}

uint32_t descriptor_max(DescriptorField field) {
    return UINT32_MAX >> (32 - rows[field].width);
}

uint32_t descriptor_get(const char *descriptor, DescriptorField field) {
    return load32(descriptor + rows[field].offset) >> rows[field].shift & descriptor_max(field);
}

void descriptor_set(char *descriptor, DescriptorField field, uint64_t value) {
    const DescriptorRow *row = &rows[field];
    uint32_t mask = descriptor_max(field) << row->shift;
    char *word = descriptor + row->offset;
    store32(word, (load32(word) & ~mask) | ((uint32_t)value << row->shift & mask));
}

unsigned descriptor_wave_size(const char *descriptor, const Processor *processor) {
    return descriptor_has(processor, KD_WAVE32) && descriptor_get(descriptor, KD_WAVE32) ? 32 : 64;
}

uint32_t descriptor_vgprs(const char *descriptor, const Processor *processor) {
    return (descriptor_get(descriptor, KD_VGPR_BLOCKS) + 1) *
           processor_vgpr_granule(processor, descriptor_wave_size(descriptor, processor));
}

bool descriptor_is_cu_mode(const char *descriptor, const Processor *processor) {
    return descriptor_has(processor, KD_WGP_MODE) && !descriptor_get(descriptor, KD_WGP_MODE);
}

uint32_t descriptor_max_lds(const char *descriptor, const Processor *processor) {
    bool is_half = processor_has(processor, TRAIT_WHOLE_WGP_LDS) &&
                   descriptor_is_cu_mode(descriptor, processor);
    return processor->design->max_lds / (is_half ? 2U : 1U);
}
