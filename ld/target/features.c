// Lists which processors have which of LLVM's target features, as clang gives them for a processor.
// They are those of clang 22, and of later versions for the processors and names that those add.
#include "target/features.h"

// Values of processor_number, which put the processors in order.
typedef struct {
    uint16_t first, last;
} ProcessorRange;

struct Feature {
    const char *name;
    ProcessorRange ranges[5];
};

static const Feature features[] = {
    {"16_bit_insts", {{0x801, 0x1310}}},
    {"add_min_max_insts", {{0x1250, 0x1251}}},
    {"ashr_pk_insts", {{0x950, 0x950}, {0x1250, 0x1310}}},
    {"async_load_to_lds_insts", {{0x1250, 0x1310}}},
    {"async_store_from_lds_insts", {{0x1250, 0x1251}}},
    {"asynccnt", {{0x1250, 0x1251}}},
    {"atomic_buffer_global_pk_add_f16_insts", {{0x90a, 0x90a}, {0x940, 0x950}, {0x1200, 0x1310}}},
    {"atomic_buffer_pk_add_bf16_inst", {{0x950, 0x950}, {0x1200, 0x1310}}},
    {"atomic_ds_pk_add_16_insts", {{0x940, 0x950}, {0x1200, 0x1310}}},
    {"atomic_fadd_rtn_insts", {{0x90a, 0x90a}, {0x940, 0x950}, {0x1100, 0x1310}}},
    {"atomic_flat_pk_add_16_insts", {{0x940, 0x950}, {0x1200, 0x1310}}},
    {"atomic_fmin_fmax_global_f32", {{0x600, 0x705}, {0x1010, 0x1310}}},
    {"atomic_fmin_fmax_global_f64",
     {{0x600, 0x705}, {0x90a, 0x90a}, {0x940, 0x1036}, {0x1250, 0x1310}}},
    {"atomic_global_pk_add_bf16_inst", {{0x940, 0x950}, {0x1200, 0x1310}}},
    {"bf16_cvt_insts", {{0x1250, 0x1310}}},
    {"bf16_pk_insts", {{0x1250, 0x1310}}},
    {"bf16_trans_insts", {{0x1250, 0x1310}}},
    {"bf8_cvt_scale_insts", {{0x950, 0x950}}},
    {"bitop3_insts", {{0x950, 0x950}, {0x1250, 0x1310}}},
    {"ci_insts", {{0x700, 0x1310}}},
    {"clusters", {{0x1250, 0x1310}}},
    {"cube_insts", {{0x600, 0x1310}}},
    {"cvt_pknorm_vop2_insts", {{0x600, 0x1310}}},
    {"cvt_pknorm_vop3_insts", {{0x1310, 0x1310}}},
    {"cvt_sr_pk_bf16_f32_inst", {{0x1250, 0x1310}}},
    {"dl_insts", {{0x906, 0x908}, {0x90a, 0x90a}, {0x940, 0x1310}}},
    {"dot1_insts",
     {{0x906, 0x908}, {0x90a, 0x90a}, {0x940, 0x950}, {0x1011, 0x1012}, {0x1030, 0x1036}}},
    {"dot10_insts",
     {{0x906, 0x908}, {0x90a, 0x90a}, {0x940, 0x950}, {0x1011, 0x1012}, {0x1030, 0x1201}}},
    {"dot11_insts", {{0x1170, 0x1201}}},
    {"dot12_insts", {{0x950, 0x950}, {0x1100, 0x1201}}},
    {"dot13_insts", {{0x950, 0x950}}},
    {"dot2_insts",
     {{0x906, 0x908}, {0x90a, 0x90a}, {0x940, 0x950}, {0x1011, 0x1012}, {0x1030, 0x1036}}},
    {"dot3_insts", {{0x908, 0x908}, {0x90a, 0x90a}, {0x940, 0x950}}},
    {"dot4_insts", {{0x908, 0x908}, {0x90a, 0x90a}, {0x940, 0x950}}},
    {"dot5_insts",
     {{0x908, 0x908}, {0x90a, 0x90a}, {0x940, 0x950}, {0x1011, 0x1012}, {0x1030, 0x1154}}},
    {"dot6_insts",
     {{0x908, 0x908}, {0x90a, 0x90a}, {0x940, 0x950}, {0x1011, 0x1012}, {0x1030, 0x1036}}},
    {"dot7_insts",
     {{0x906, 0x908}, {0x90a, 0x90a}, {0x940, 0x950}, {0x1011, 0x1012}, {0x1030, 0x1310}}},
    {"dot8_insts", {{0x1100, 0x1310}}},
    {"dot9_insts", {{0x1100, 0x1201}}},
    {"dpp", {{0x801, 0x1310}}},
    {"f16bf16_to_fp6bf6_cvt_scale_insts", {{0x950, 0x950}, {0x1310, 0x1310}}},
    {"f32_to_f16bf16_cvt_sr_insts", {{0x950, 0x950}}},
    {"f32_to_fp6bf6_cvt_scale_insts", {{0x1310, 0x1310}}},
    {"flat_global_insts", {{0x900, 0x1310}}},
    {"fp4_cvt_scale_insts", {{0x950, 0x950}}},
    {"fp6bf6_cvt_scale_insts", {{0x950, 0x950}}},
    {"fp8_conversion_insts", {{0x940, 0x950}, {0x1170, 0x1310}}},
    {"fp8_cvt_scale_insts", {{0x950, 0x950}}},
    {"fp8_insts", {{0x940, 0x950}}},
    {"fp8e5m3_insts", {{0x1250, 0x1251}}},
    {"gfx10_3_insts", {{0x1030, 0x1310}}},
    {"gfx10_insts", {{0x1010, 0x1310}}},
    {"gfx11_insts", {{0x1100, 0x1310}}},
    {"gfx12_insts", {{0x1200, 0x1310}}},
    {"gfx1250_insts", {{0x1250, 0x1310}}},
    {"gfx1251_gemm_insts", {{0x1251, 0x1251}}},
    {"gfx13_insts", {{0x1310, 0x1310}}},
    {"gfx8_insts", {{0x801, 0x1310}}},
    {"gfx9_insts", {{0x900, 0x1310}}},
    {"gfx90a_insts", {{0x90a, 0x90a}, {0x940, 0x950}}},
    {"gfx940_insts", {{0x940, 0x950}}},
    {"gfx950_insts", {{0x950, 0x950}}},
    {"gws", {{0x600, 0x1172}}},
    {"image_insts", {{0x600, 0x90c}, {0x1010, 0x1201}, {0x1310, 0x1310}}},
    {"lerp_inst", {{0x600, 0x1310}}},
    {"mai_insts", {{0x908, 0x908}, {0x90a, 0x90a}, {0x940, 0x950}}},
    {"mcast_load_insts", {{0x1250, 0x1251}}},
    {"mqsad_insts", {{0x700, 0x1251}}},
    {"mqsad_pk_insts", {{0x600, 0x1310}}},
    {"msad_insts", {{0x600, 0x1251}}},
    {"permlane16_swap", {{0x950, 0x950}, {0x1250, 0x1310}}},
    {"permlane32_swap", {{0x950, 0x950}}},
    {"pk_add_min_max_insts", {{0x1250, 0x1251}}},
    {"prng_inst", {{0x950, 0x950}, {0x1250, 0x1310}}},
    {"qsad_insts", {{0x700, 0x1310}}},
    {"s_memrealtime", {{0x801, 0x1036}}},
    {"s_memtime_inst", {{0x600, 0x1036}}},
    {"s_wakeup_barrier_inst", {{0x1250, 0x1310}}},
    {"sad_insts", {{0x600, 0x1310}}},
    {"setprio_inc_wg_inst", {{0x1250, 0x1251}}},
    {"swmmac_gfx1200_insts", {{0x1170, 0x1251}}},
    {"swmmac_gfx1250_insts", {{0x1250, 0x1251}}},
    {"tanh_insts", {{0x1250, 0x1310}}},
    {"tensor_cvt_lut_insts", {{0x1250, 0x1310}}},
    {"transpose_load_f4f6_insts", {{0x1250, 0x1251}}},
    {"vmem_pref_insts", {{0x1250, 0x1251}}},
    {"vmem_to_lds_load_insts", {{0x900, 0x1036}}},
    {"wavefrontsize32", {{0x1010, 0x1310}}},
    {"wavefrontsize64", {{0x600, 0x950}}},
    {"wmma_128b_insts", {{0x1170, 0x1201}}},
    {"wmma_256b_insts", {{0x1100, 0x1154}}},
    {"xf32_insts", {{0x940, 0x942}}},
};

const Feature *feature_by_name(Str name) {
    for (size_t i = 0; i < COUNT(features); i++)
        if (str_equal(name, str_of(features[i].name)))
            return &features[i];
    return NULL;
}

bool feature_is_in(const Feature *feature, const Processor *processor) {
    unsigned number = processor_number(processor);
    for (size_t i = 0; i < COUNT(feature->ranges); i++)
        if (number >= feature->ranges[i].first && number <= feature->ranges[i].last)
            return true;
    return false;
}
