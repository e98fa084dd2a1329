// The kernel descriptor: 64 bytes that tell the hardware how to start a kernel.
#pragma once

#include "target/elf.h"
#include "target/processors.h"

enum {
    DESCRIPTOR_SIZE = 64,
    DESCRIPTOR_ALIGN = 64,
    DESCRIPTOR_ENTRY_AT = 16, // 64 bits: the kernel's address minus the descriptor's.
    KERNEL_ENTRY_ALIGN = 256,
    ACCUM_GRANULE = 4,   // The unit of KD_ACCUM_OFFSET.
    BARRIER_GRANULE = 4, // The unit of KD_NAMED_BARRIER_BLOCKS.
};

#define DESCRIPTOR_SUFFIX ".kd"

// This is what makes a function a kernel: `k` is one if a descriptor named `k.kd` points to it.
static inline bool is_descriptor_symbol(const ElfSymbol *symbol, const char *name) {
    return ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_size == DESCRIPTOR_SIZE &&
           str_ends_with(str_of(name), STR(DESCRIPTOR_SUFFIX));
}

typedef enum {
    KD_LDS_SIZE,
    KD_STACK_SIZE,
    KD_KERNARG_SIZE,
    KD_ACCUM_OFFSET,
    KD_TG_SPLIT,
    KD_SHARED_VGPR_COUNT,
    KD_INST_PREF_SIZE_GFX11,
    KD_INST_PREF_SIZE,
    KD_NAMED_BARRIER_BLOCKS,
    KD_VGPR_BLOCKS,
    KD_SGPR_BLOCKS,
    KD_ROUND_MODE_32,
    KD_ROUND_MODE_16_64,
    KD_DENORM_MODE_32,
    KD_DENORM_MODE_16_64,
    KD_DX10_CLAMP,
    KD_ROUND_ROBIN,
    KD_IEEE_MODE,
    KD_FP16_OVERFLOW,
    KD_WGP_MODE,
    KD_MEMORY_ORDERED,
    KD_FORWARD_PROGRESS,
    KD_SCRATCH_WAVE_OFFSET,
    KD_ENABLE_SCRATCH,
    KD_USER_SGPR_COUNT,
    KD_USER_SGPR_COUNT_GFX125,
    KD_WORKGROUP_ID_X,
    KD_WORKGROUP_ID_Y,
    KD_WORKGROUP_ID_Z,
    KD_WORKGROUP_INFO,
    KD_WORKITEM_ID,
    KD_TRAP_INVALID,
    KD_TRAP_DENORMAL,
    KD_TRAP_DIVIDE,
    KD_TRAP_OVERFLOW,
    KD_TRAP_UNDERFLOW,
    KD_TRAP_INEXACT,
    KD_TRAP_INT_DIVIDE,
    KD_SGPR_PRIVATE_BUFFER,
    KD_SGPR_DISPATCH_PTR,
    KD_SGPR_QUEUE_PTR,
    KD_SGPR_KERNARG_PTR,
    KD_SGPR_DISPATCH_ID,
    KD_SGPR_FLAT_SCRATCH_INIT,
    KD_SGPR_PRIVATE_SIZE,
    KD_WAVE32,
    KD_DYNAMIC_STACK,
    KD_PRELOAD_LENGTH,
    KD_PRELOAD_OFFSET,
    KD_FIELD_COUNT,
} DescriptorField;

typedef struct {
    // The directive of .amdhsa_kernel that stores its operand here, without ".amdhsa_". Null for a
    // field that is computed. Two rows for different processors may share a name.
    const char *name;
    uint8_t offset, shift, width; // Bits of the 32-bit word at byte `offset`.
    uint8_t initial;              // What an assembler stores when nothing is said.
    uint8_t user_sgprs;           // How many each unit of its value takes.
    uint8_t since, before;        // Generations; 0 is no bound.
    uint16_t needs, lacks;        // Traits.
} DescriptorRow;

const DescriptorRow *descriptor_row(DescriptorField field);
bool descriptor_has(const Processor *processor, DescriptorField field);

// The field of a directive: the one that the processor has, else any, else KD_FIELD_COUNT.
DescriptorField descriptor_find(const Processor *processor, Str name);

// Clears the descriptor, then stores the processor's initial values.
void descriptor_start(char *descriptor, const Processor *processor);

uint32_t descriptor_max(DescriptorField field);
uint32_t descriptor_get(const char *descriptor, DescriptorField field);
// The caller has checked `value` against descriptor_max.
void descriptor_set(char *descriptor, DescriptorField field, uint64_t value);

unsigned descriptor_wave_size(const char *descriptor, const Processor *processor);
// As allocated, with the AGPRs where the two share a register file.
uint32_t descriptor_vgprs(const char *descriptor, const Processor *processor);
// Whether a work-group stays on one CU, with two SIMDs, where it could have a WGP with four.
bool descriptor_is_cu_mode(const char *descriptor, const Processor *processor);
// The most LDS that a work-group of this kernel can have.
uint32_t descriptor_max_lds(const char *descriptor, const Processor *processor);
