// Implements .amdhsa_kernel, a block of settings that becomes a kernel descriptor.
#include "as/directives.h"
#include "as/expr.h"
#include "as/gpu.h"
#include "as/sections.h"
#include "as/symbols.h"
#include "target/descriptor.h"

#include <inttypes.h>

// Settings that no field stores as they are.
typedef enum {
    NEXT_FREE_VGPR,
    NEXT_FREE_SGPR,
    ACCUM_OFFSET,
    USER_SGPR_COUNT,
    NAMED_BARRIER_COUNT,
    RESERVE_VCC,
    RESERVE_FLAT_SCRATCH,
    RESERVE_XNACK_MASK,
    INPUT_COUNT,
} KernelInput;

static const struct {
    const char *name;
    int64_t max;
    unsigned needs, lacks; // Traits.
    bool required;
} inputs[INPUT_COUNT] = {
    [NEXT_FREE_VGPR] = {"next_free_vgpr", 1024, .required = true},
    [NEXT_FREE_SGPR] = {"next_free_sgpr", 128, .required = true},
    [ACCUM_OFFSET] = {"accum_offset", 256, TRAIT_UNIFIED_VGPRS, .required = true},
    [USER_SGPR_COUNT] = {"user_sgpr_count", 63},
    [NAMED_BARRIER_COUNT] = {"named_barrier_count", 7, TRAIT_NAMED_BARRIERS},
    [RESERVE_VCC] = {"reserve_vcc", 1},
    [RESERVE_FLAT_SCRATCH] = {"reserve_flat_scratch", 1, .lacks = TRAIT_ARCHITECTED_SCRATCH},
    [RESERVE_XNACK_MASK] = {"reserve_xnack_mask", 1},
};

typedef struct KernelBlock {
    AsSymbol *code;
    char descriptor[DESCRIPTOR_SIZE];
    uint64_t values[INPUT_COUNT];
    bool has_value[INPUT_COUNT], has_field[KD_FIELD_COUNT];
    size_t errors_before;
} KernelBlock;

static bool has_input(const Processor *processor, KernelInput input) {
    return processor_has(processor, inputs[input].needs) &&
           !(inputs[input].lacks && processor_has(processor, inputs[input].lacks));
}

static void set_if_present(Assembler *as, DescriptorField field, bool value) {
    if (descriptor_has(as->processor, field))
        descriptor_set(as->kernel->descriptor, field, value);
}

void directive_kernel(Assembler *as, int unused) {
    (void)unused;
    const Processor *processor = need_processor(as, ".amdhsa_kernel");
    KernelBlock *kernel = as->kernel = NEW(as->task, KernelBlock);
    as->block = as->statement;
    kernel->errors_before = as->errors;
    descriptor_start(kernel->descriptor, processor);
    set_if_present(as, KD_WAVE32, as->wave32);
    set_if_present(as, KD_WGP_MODE, !as->cu_mode);
    set_if_present(as, KD_TG_SPLIT, as->tg_split);
    Setting xnack = as->target_id.modes[MODE_XNACK];
    kernel->values[RESERVE_VCC] = kernel->values[RESERVE_FLAT_SCRATCH] = true;
    kernel->values[RESERVE_XNACK_MASK] = xnack == SETTING_ANY || xnack == SETTING_ON;
    if (as->os_abi != ELFOSABI_AMDGPU_HSA)
        as_fail(as, as->statement, ".amdhsa_kernel needs the triple amdgcn-amd-amdhsa");
    kernel->code = parse_symbol(as);
}

static void store_registers(Assembler *as, KernelBlock *kernel) {
    const Processor *processor = as->processor;
    const Design *design = processor->design;
    const uint64_t *values = kernel->values;
    if (values[NEXT_FREE_VGPR] > design->max_vgprs || values[NEXT_FREE_SGPR] > design->max_sgprs)
        as_fail(as, as->block, "too many registers: %s has %u VGPRs and %u SGPRs", processor->name,
                design->max_vgprs, design->max_sgprs);
    unsigned wave_size = descriptor_wave_size(kernel->descriptor, processor);
    descriptor_set(kernel->descriptor, KD_VGPR_BLOCKS,
                   processor_vgpr_blocks(processor, wave_size, values[NEXT_FREE_VGPR]));
    unsigned extra = processor_extra_sgprs(
        processor, values[RESERVE_VCC], values[RESERVE_FLAT_SCRATCH], values[RESERVE_XNACK_MASK]);
    // On these processors the reserved SGPRs are among those that code can name.
    if ((design->generation < GFX8 || processor_has(processor, TRAIT_FIXED_SGPRS)) &&
        values[NEXT_FREE_SGPR] + extra > design->max_sgprs)
        as_fail(as, as->block, "too many SGPRs: %s has %u, and %u of them are reserved",
                processor->name, design->max_sgprs, extra);
    descriptor_set(kernel->descriptor, KD_SGPR_BLOCKS,
                   processor_sgpr_blocks(processor, values[NEXT_FREE_SGPR] + extra));

    if (has_input(processor, NAMED_BARRIER_COUNT))
        descriptor_set(kernel->descriptor, KD_NAMED_BARRIER_BLOCKS, values[NAMED_BARRIER_COUNT]);
    if (!has_input(processor, ACCUM_OFFSET))
        return;
    uint64_t offset = values[ACCUM_OFFSET], most = align_up(max_u64(values[NEXT_FREE_VGPR], 1), 4);
    if (offset == 0 || offset % 4 || offset > most)
        as_fail(as, as->block, ".amdhsa_accum_offset must be a multiple of 4 from 4 to %" PRIu64,
                most);
    descriptor_set(kernel->descriptor, KD_ACCUM_OFFSET, offset / 4 - 1);
}

static uint64_t field_or_zero(const Assembler *as, const KernelBlock *kernel,
                              DescriptorField field) {
    return descriptor_has(as->processor, field) ? descriptor_get(kernel->descriptor, field) : 0;
}

static void store_user_sgprs(Assembler *as, KernelBlock *kernel) {
    uint64_t implied = 0;
    for (DescriptorField field = 0; field < KD_FIELD_COUNT; field++)
        implied += descriptor_row(field)->user_sgprs * field_or_zero(as, kernel, field);
    uint64_t count = kernel->has_value[USER_SGPR_COUNT] ? kernel->values[USER_SGPR_COUNT] : implied;
    DescriptorField field = descriptor_has(as->processor, KD_USER_SGPR_COUNT)
                                ? KD_USER_SGPR_COUNT
                                : KD_USER_SGPR_COUNT_GFX125;
    if (count < implied || count > descriptor_max(field))
        as_fail(as, as->block,
                "%" PRIu64 " user SGPRs: the settings need %" PRIu64 ", and the most is %" PRIu32,
                count, implied, descriptor_max(field));
    descriptor_set(kernel->descriptor, field, count);
}

static void check_settings_agree(Assembler *as, const KernelBlock *kernel) {
    uint64_t length = field_or_zero(as, kernel, KD_PRELOAD_LENGTH);
    uint64_t end = 4 * (field_or_zero(as, kernel, KD_PRELOAD_OFFSET) + length);
    uint64_t size = field_or_zero(as, kernel, KD_KERNARG_SIZE);
    if (length && size && end > size)
        as_fail(as, as->block,
                "the preloaded arguments end at byte %" PRIu64
                ", but .amdhsa_kernarg_size is %" PRIu64,
                end, size);
    if (2 * field_or_zero(as, kernel, KD_SHARED_VGPR_COUNT) +
            field_or_zero(as, kernel, KD_VGPR_BLOCKS) >
        descriptor_max(KD_VGPR_BLOCKS))
        as_fail(as, as->block, "too many VGPRs together with .amdhsa_shared_vgpr_count");
}

static void emit_descriptor(Assembler *as, KernelBlock *kernel) {
    AsSymbol *code = kernel->code;
    AsSection *section = as->at.current;
    const char *name = text_printf(as->task, "%.*s" DESCRIPTOR_SUFFIX, STR_ARG(code->name));
    AsSymbol *symbol = symbol_named(as, str_of(name), as->block);
    define_label(as, symbol, as->block);
    symbol->binding = symbol_binding(code);
    symbol->has_binding = true;
    symbol->visibility = code->visibility;
    symbol->type = STT_OBJECT;
    symbol->size = DESCRIPTOR_SIZE;
    // The entry offset is resolved at link time, so the code must not be preemptible.
    if (code->visibility == STV_DEFAULT)
        code->visibility = STV_PROTECTED;

    Operand entry = {NULL, expr_difference(as, code, symbol), as->block};
    VEC_PUSH(as->task, as->fixups,
             (Fixup){FIXUP_DATA, 8, section, section->size + DESCRIPTOR_ENTRY_AT, NULL, entry});
    section_add(as, section, kernel->descriptor, DESCRIPTOR_SIZE, as->block);
}

static void end_kernel(Assembler *as, KernelBlock *kernel) {
    as->kernel = NULL;
    if (as->errors > kernel->errors_before)
        return;
    for (KernelInput input = 0; input < INPUT_COUNT; input++)
        if (inputs[input].required && has_input(as->processor, input) && !kernel->has_value[input])
            as_fail(as, as->block, "the kernel lacks .amdhsa_%s", inputs[input].name);
    store_registers(as, kernel);
    store_user_sgprs(as, kernel);
    check_settings_agree(as, kernel);
    emit_descriptor(as, kernel);
}

static uint64_t parse_setting(Assembler *as, Str name, bool exists, bool *seen, int64_t max) {
    if (!exists)
        as_fail(as, as->statement, "%s has no %.*s", as->processor->name, STR_ARG(name));
    if (*seen)
        as_fail(as, as->statement, "%.*s is given twice", STR_ARG(name));
    *seen = true;
    return (uint64_t)parse_in_range(as, "value", 0, max);
}

void kernel_statement(Assembler *as, Str name) {
    KernelBlock *kernel = as->kernel;
    if (str_equal(name, STR(".end_amdhsa_kernel"))) {
        end_kernel(as, kernel);
        return;
    }
    Str prefix = STR(".amdhsa_");
    if (!str_starts_with(name, prefix))
        as_fail(as, as->statement, "expected an .amdhsa_ setting or .end_amdhsa_kernel");
    Str key = str_skip(name, prefix.size);
    for (KernelInput i = 0; i < INPUT_COUNT; i++) {
        if (str_equal(key, str_of(inputs[i].name))) {
            kernel->values[i] = parse_setting(as, name, has_input(as->processor, i),
                                              &kernel->has_value[i], inputs[i].max);
            return;
        }
    }
    DescriptorField field = descriptor_find(as->processor, key);
    if (field == KD_FIELD_COUNT)
        as_fail(as, as->statement, "unknown kernel setting '%.*s'", STR_ARG(name));
    descriptor_set(kernel->descriptor, field,
                   parse_setting(as, name, descriptor_has(as->processor, field),
                                 &kernel->has_field[field], descriptor_max(field)));
}
