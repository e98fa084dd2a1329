// Implements .amdgpu_info, which records for the linker what one function needs and calls.
#include "as/directives.h"
#include "as/expr.h"
#include "as/fixups.h"
#include "as/gpu.h"
#include "as/sections.h"
#include "as/symbols.h"

enum { SCOPE_KIND = 1 };

typedef enum {
    FIGURE,          // Written, as 0 if need be, for every function that gives any figure.
    OPTIONAL_FIGURE, // Written unless it is 0.
    SYMBOL,
    STRING,
} Payload;

// In the order that they are written.
static const struct {
    const char *name;
    uint8_t kind;
    Payload payload;
} rows[] = {
    {".amdgpu_flags", 2, FIGURE},
    {".amdgpu_num_sgpr", 3, FIGURE},
    {".amdgpu_num_vgpr", 4, FIGURE},
    {".amdgpu_num_agpr", 5, OPTIONAL_FIGURE},
    {".amdgpu_private_segment_size", 6, FIGURE},
    {".amdgpu_use", 7, SYMBOL},
    {".amdgpu_call", 8, SYMBOL},
    {".amdgpu_indirect_call", 9, STRING},
    {".amdgpu_typeid", 10, STRING},
};

typedef struct {
    Operand symbol;
    Str string;
} Entry;

typedef struct InfoBlock {
    Operand function;
    bool has_figures;
    uint32_t figures[COUNT(rows)];
    VEC(Entry) entries[COUNT(rows)];
} InfoBlock;

static Operand parse_reference(Assembler *as) {
    Place place = as->token.place;
    return (Operand){NULL, expr_symbol(as, parse_symbol(as)), place};
}

void directive_info(Assembler *as, int unused) {
    (void)unused;
    as->info = NEW(as->task, InfoBlock);
    as->block = as->statement;
    as->info->function = parse_reference(as);
}

static uint32_t string_offset(Assembler *as, Str string) {
    void **slot = strmap_slot(as->task, &as->info_strings, string);
    if (!*slot) {
        AsSection *table =
            section_special(as, STR(".amdgpu.strtab"), SHT_STRTAB, SHF_EXCLUDE, as->block);
        section_grow(as, table, table->size == 0, as->block);
        uint32_t *offset = *slot = NEW(as->task, uint32_t);
        *offset = (uint32_t)table->size;
        section_add(as, table, string.data, string.size, as->block);
        section_grow(as, table, 1, as->block);
    }
    return *(uint32_t *)*slot;
}

static void emit_number(Assembler *as, AsSection *section, uint8_t kind, uint32_t number) {
    section_add(as, section, (uint8_t[]){kind, sizeof number}, 2, as->block);
    section_add(as, section, &number, sizeof number, as->block);
}

static void emit_symbol(Assembler *as, AsSection *section, uint8_t kind, Operand symbol) {
    section_add(as, section, (uint8_t[]){kind, 8}, 2, as->block);
    emit_value(as, section, symbol, 8);
}

static void emit_block(Assembler *as, const InfoBlock *info) {
    AsSection *section =
        section_special(as, STR(".amdgpu.info"), SHT_PROGBITS, SHF_EXCLUDE, as->block);
    emit_symbol(as, section, SCOPE_KIND, info->function);
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (info->figures[i] || (info->has_figures && rows[i].payload == FIGURE))
            emit_number(as, section, rows[i].kind, info->figures[i]);
        VEC_EACH (entry, info->entries[i]) {
            if (rows[i].payload == SYMBOL)
                emit_symbol(as, section, rows[i].kind, entry->symbol);
            else
                emit_number(as, section, rows[i].kind, string_offset(as, entry->string));
        }
    }
}

void info_statement(Assembler *as, Str name) {
    InfoBlock *info = as->info;
    if (str_equal(name, STR(".end_amdgpu_info"))) {
        as->info = NULL;
        if (info->function.expr)
            emit_block(as, info);
        return;
    }
    size_t i = 0;
    while (!str_equal(name, str_of(rows[i].name)))
        if (++i == COUNT(rows))
            as_fail(as, as->statement, "'%.*s' cannot stand before .end_amdgpu_info",
                    STR_ARG(name));
    if (rows[i].payload == SYMBOL) {
        VEC_PUSH(as->task, info->entries[i], (Entry){.symbol = parse_reference(as)});
    } else if (rows[i].payload == STRING) {
        VEC_PUSH(as->task, info->entries[i], (Entry){.string = lex_string(as)});
    } else {
        info->figures[i] = (uint32_t)parse_in_range(as, "value", 0, UINT32_MAX);
        info->has_figures = true;
    }
}
