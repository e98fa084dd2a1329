// Parses registers by name, number and range, and keeps the symbols that count them.
#include "as/expr.h"
#include "as/isa.h"
#include "as/symbols.h"

enum { M0_OR_NULL_CODE = 124, TTMP_CODE = 108, TTMP_COUNT = 16, VGPR_COUNT = 256 };

// gfx11 swapped the codes of m0 and null.
unsigned null_code(Isa isa) {
    return M0_OR_NULL_CODE + (isa < ISA_GFX11);
}

static const struct {
    const char *name;
    unsigned bank, code, count;
    Isa first, last;
} named_registers[] = {
    {"vcc", REG_SGPR, VCC_CODE, 2, ISA_GFX9, ISA_GFX12},
    {"vcc_lo", REG_SGPR, VCC_CODE, 1, ISA_GFX9, ISA_GFX12},
    {"vcc_hi", REG_SGPR, VCC_CODE + 1, 1, ISA_GFX9, ISA_GFX12},
    {"exec", REG_EXEC, 126, 2, ISA_GFX9, ISA_GFX12},
    {"exec_lo", REG_EXEC, 126, 1, ISA_GFX9, ISA_GFX12},
    {"exec_hi", REG_EXEC, 127, 1, ISA_GFX9, ISA_GFX12},
    {"flat_scratch", REG_SGPR, 102, 2, ISA_GFX9, ISA_GFX9},
    {"flat_scratch_lo", REG_SGPR, 102, 1, ISA_GFX9, ISA_GFX9},
    {"flat_scratch_hi", REG_SGPR, 103, 1, ISA_GFX9, ISA_GFX9},
    {"m0", REG_M0, 124, 1, ISA_GFX9, ISA_GFX10},
    {"m0", REG_M0, 125, 1, ISA_GFX11, ISA_GFX12},
    {"null", REG_NULL, 125, 0, ISA_GFX10, ISA_GFX10},
    {"null", REG_NULL, 124, 0, ISA_GFX11, ISA_GFX12},
    {"scc", REG_STATE, 253, 0, ISA_GFX9, ISA_GFX12},
    {"src_scc", REG_STATE, 253, 0, ISA_GFX9, ISA_GFX12},
    {"src_shared_base", REG_STATE, 235, 0, ISA_GFX9, ISA_GFX12},
    {"src_shared_limit", REG_STATE, 236, 0, ISA_GFX9, ISA_GFX12},
    {"src_private_base", REG_STATE, 237, 0, ISA_GFX9, ISA_GFX12},
    {"src_private_limit", REG_STATE, 238, 0, ISA_GFX9, ISA_GFX12},
    {"off", REG_OFF, 0, 0, ISA_GFX9, ISA_GFX12},
};

// Registers that would otherwise be taken for symbols.
static const char *const unsupported_registers[] = {
    "vccz",
    "execz",
    "src_vccz",
    "src_execz",
    "lds_direct",
    "src_lds_direct",
    "xnack_mask",
    "xnack_mask_lo",
    "xnack_mask_hi",
    "shared_base",
    "shared_limit",
    "private_base",
    "private_limit",
    "pops_exiting_wave_id",
    "src_pops_exiting_wave_id",
};

typedef struct {
    const char *prefix;
    unsigned bank, code;
    const char *counter; // The symbol that follows the highest one used.
} RegisterFile;

static const RegisterFile register_files[] = {
    {"v", REG_VGPR, VGPR_CODE, ".amdgcn.next_free_vgpr"},
    {"s", REG_SGPR, 0, ".amdgcn.next_free_sgpr"},
    {"ttmp", REG_SGPR, TTMP_CODE},
    {"a"},
};

static bool parse_named_register(Assembler *as, Isa isa, Argument *argument) {
    bool known = false;
    for (size_t i = 0; i < COUNT(named_registers); i++) {
        if (!token_is(&as->token, named_registers[i].name))
            continue;
        known = true;
        if (isa >= named_registers[i].first && isa <= named_registers[i].last) {
            argument->bank = named_registers[i].bank;
            argument->code = named_registers[i].code;
            argument->count = named_registers[i].count;
            lex_advance(as);
            return true;
        }
    }
    if (known)
        as_fail(as, as->token.place, "%s has no register '%.*s'", as->processor->name,
                STR_ARG(as->token.text));
    for (size_t i = 0; i < COUNT(unsupported_registers); i++)
        if (token_is(&as->token, unsupported_registers[i]))
            as_fail(as, as->token.place, "register '%s' is not supported",
                    unsupported_registers[i]);
    return false;
}

// "12", "12.l" or "12.h"
static bool read_index(Str text, int64_t *index, Half *half) {
    *half = str_ends_with(text, STR(".l"))   ? HALF_LOW
            : str_ends_with(text, STR(".h")) ? HALF_HIGH
                                             : HALF_NONE;
    text.size -= *half ? 2 : 0;
    *index = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        *index = (int64_t)min_u64((uint64_t)(*index * 10 + text.data[i] - '0'), INT32_MAX);
    }
    return text.size > 0;
}

static void take_registers(Assembler *as, const RegisterFile *file, int64_t first, int64_t last,
                           Argument *argument) {
    if (!file->bank)
        as_fail(as, argument->place, "AGPRs are not supported");
    unsigned size = file->bank == REG_VGPR ? VGPR_COUNT
                    : file->counter        ? as->processor->design->max_sgprs
                                           : TTMP_COUNT;
    if (last >= size)
        as_fail(as, argument->place, "no such register: the last is %s%u", file->prefix, size - 1);
    argument->bank = file->bank;
    argument->code = file->code + (unsigned)first;
    argument->count = (unsigned)(last - first + 1);
    unsigned most = file->bank == REG_SGPR                              ? 4
                    : processor_has(as->processor, TRAIT_UNIFIED_VGPRS) ? 2
                                                                        : 1;
    unsigned align = (unsigned)min_u64(power_of_two_above(argument->count), most);
    if (first % align)
        as_fail(as, argument->place, "these registers must start at a multiple of %u", align);
    if (argument->half && file->bank != REG_VGPR)
        as_fail(as, argument->place,
                "only a VGPR takes .l or .h; choose an SGPR's half with op_sel");
    if (file->counter &&
        symbol_named(as, str_of(file->counter), argument->place)->value <= (uint64_t)last)
        define_builtin(as, file->counter, (uint64_t)last + 1);
}

bool parse_register(Assembler *as, Isa isa, Argument *argument) {
    if (as->token.kind != TOKEN_NAME)
        return false;
    for (const RegisterFile *file = register_files; file < register_files + COUNT(register_files);
         file++) {
        Str prefix = str_of(file->prefix);
        if (!str_starts_with(as->token.text, prefix))
            continue;
        Str rest = str_skip(as->token.text, prefix.size);
        Token ahead = lex_peek(as);
        int64_t first, last;
        if (read_index(rest, &first, &argument->half)) {
            last = first;
            lex_advance(as);
        } else if (!rest.size && token_is(&ahead, "[")) {
            lex_advance(as);
            lex_advance(as);
            first = parse_in_range(as, "register", 0, INT32_MAX);
            last = lex_accept(as, ":") ? parse_in_range(as, "register", first, INT32_MAX) : first;
            lex_expect(as, "]");
        } else {
            continue;
        }
        take_registers(as, file, first, last, argument);
        return true;
    }
    argument->half = HALF_NONE;
    return parse_named_register(as, isa, argument);
}
