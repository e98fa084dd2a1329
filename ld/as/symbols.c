// Keeps the symbols, and implements the directives that define and describe them.
#include "as/symbols.h"

#include "as/directives.h"
#include "as/expr.h"
#include "as/sections.h"

#include <inttypes.h>

AsSymbol *symbol_create(Assembler *as, Str name, Place place) {
    AsSymbol *symbol = NEW(as->task, AsSymbol);
    *symbol = (AsSymbol){name, place, .temporary = str_starts_with(name, STR(".L"))};
    VEC_PUSH(as->task, as->symbols, symbol);
    return symbol;
}

AsSymbol *symbol_described(Assembler *as, Str name, Place place) {
    void **slot = strmap_slot(as->task, &as->symbol_names, name);
    if (!*slot)
        *slot = symbol_create(as, name, place);
    return *slot;
}

AsSymbol *symbol_named(Assembler *as, Str name, Place place) {
    AsSymbol *symbol = symbol_described(as, name, place);
    symbol->mentioned = true;
    return symbol;
}

static AsSymbol *parse_described(Assembler *as) {
    Place place = as->token.place;
    return symbol_described(as, lex_name(as, "a symbol name"), place);
}

AsSymbol *parse_symbol(Assembler *as) {
    Place place = as->token.place;
    return symbol_named(as, lex_name(as, "a symbol name"), place);
}

static AsSymbol *new_temporary(Assembler *as, Place place) {
    return symbol_create(as, str_of(text_printf(as->task, ".Ltmp%" PRIu64, as->temporaries++)),
                         place);
}

typedef struct {
    uint64_t number;
    AsSymbol *backward, *forward;
} NumberedLabel;

static NumberedLabel *numbered_label(Assembler *as, uint64_t number) {
    NumberedLabel *label = strmap_get(&as->numbered_labels, (Str){(char *)&number, sizeof number});
    if (!label) {
        label = NEW(as->task, NumberedLabel);
        label->number = number;
        Str key = {(char *)&label->number, sizeof number};
        *strmap_slot(as->task, &as->numbered_labels, key) = label;
    }
    return label;
}

static AsSymbol *use_numbered_label(Assembler *as, Token token) {
    NumberedLabel *label = numbered_label(as, token.value);
    if (str_ends_with(token.text, STR("b"))) {
        if (!label->backward)
            as_fail(as, token.place, "no label '%" PRIu64 ":' stands above", token.value);
        return label->backward;
    }
    if (!label->forward) {
        label->forward = symbol_create(as, token.text, token.place);
        label->forward->temporary = true;
    }
    return label->forward;
}

AsSymbol *parse_symbol_use(Assembler *as) {
    Token token = as->token;
    if (token.kind == TOKEN_NUMBERED) {
        lex_advance(as);
        return use_numbered_label(as, token);
    }
    if (!lex_accept(as, "."))
        return symbol_named(as, lex_name(as, "an expression"), token.place);
    AsSymbol *here = new_temporary(as, token.place);
    define_label(as, here, token.place);
    return here;
}

static void define(Assembler *as, AsSymbol *symbol, AsSymbolKind kind, Place place) {
    if (symbol->kind != SYM_UNDEFINED)
        as_fail(as, place, "symbol '%.*s' is already defined, at %s", STR_ARG(symbol->name),
                place_label(as, symbol->place));
    symbol->kind = kind;
    symbol->place = place;
}

void define_label(Assembler *as, AsSymbol *symbol, Place place) {
    define(as, symbol, SYM_LABEL, place);
    symbol->section = as->at.current;
    symbol->value = as->at.current->size;
    if (symbol->section->flags & SHF_TLS)
        symbol->type = STT_TLS;
}

void define_numbered_label(Assembler *as, uint64_t number, Place place) {
    NumberedLabel *label = numbered_label(as, number);
    AsSymbol *fresh = new_temporary(as, place);
    label->backward = label->forward ? label->forward : fresh;
    label->backward->name = fresh->name;
    label->forward = NULL;
    define_label(as, label->backward, place);
}

// Earlier uses keep the earlier value, so setting a variable again makes a new symbol.
static AsSymbol *supersede(Assembler *as, AsSymbol *old) {
    AsSymbol *symbol = symbol_create(as, old->name, old->place);
    *symbol = (AsSymbol){old->name,
                         .size_expr = old->size_expr,
                         .binding = old->binding,
                         .type = old->type,
                         .visibility = old->visibility,
                         .has_binding = old->has_binding,
                         .temporary = old->temporary};
    *strmap_slot(as->task, &as->symbol_names, old->name) = symbol;
    old->temporary = true;
    old->has_binding = false;
    return symbol;
}

static AsSymbol *assign(Assembler *as, Str name, Place place, const Expr *expr, bool fixed) {
    AsSymbol *symbol = symbol_named(as, name, place);
    if (symbol->kind == SYM_VARIABLE && !symbol->fixed && !fixed)
        symbol = supersede(as, symbol);
    define(as, symbol, SYM_VARIABLE, place);
    symbol->expr = expr;
    symbol->fixed = fixed;
    // Settling it now keeps a counter from growing into a chain.
    Value unused;
    expr_try(as, &(Expr){EXPR_SYMBOL, .symbol = symbol}, &unused);
    return symbol;
}

void define_variable(Assembler *as, Str name, Place place, bool fixed) {
    if (str_equal(name, STR(".")))
        as_fail(as, place, "'.' cannot be assigned; use .org");
    assign(as, name, place, parse_expression(as).expr, fixed);
}

void define_builtin(Assembler *as, const char *name, uint64_t value) {
    Expr *number = NEW(as->task, Expr);
    number->number = value;
    assign(as, str_of(name), as->token.place, number, false)->temporary = true;
}

void directive_set(Assembler *as, int fixed) {
    Place place = as->token.place;
    Str name = lex_name(as, "a symbol name");
    lex_expect(as, ",");
    define_variable(as, name, place, fixed);
}

void directive_binding(Assembler *as, int binding) {
    do {
        Place place = as->token.place;
        AsSymbol *symbol = parse_symbol(as);
        if (symbol->type == STT_SECTION ||
            (symbol->has_binding && symbol->binding != binding && binding != STB_WEAK))
            as_fail(as, place, "'%.*s' already has another binding", STR_ARG(symbol->name));
        symbol->binding = (uint8_t)binding;
        symbol->has_binding = true;
    } while (lex_accept(as, ","));
}

void directive_visibility(Assembler *as, int visibility) {
    do
        parse_symbol(as)->visibility = (uint8_t)visibility;
    while (lex_accept(as, ","));
}

// A type gives way only to a more particular one.
static unsigned rank_of(uint8_t type) {
    static const uint8_t ranks[] = {
        [STT_OBJECT] = 1, [STT_FUNC] = 2, [STT_GNU_IFUNC] = 3, [STT_TLS] = 4, [STT_SECTION] = 5};
    return ranks[type];
}

void directive_type(Assembler *as, int unused) {
    static const struct {
        const char *name, *constant;
        uint8_t type;
    } types[] = {
        {"function", "STT_FUNC", STT_FUNC},
        {"object", "STT_OBJECT", STT_OBJECT},
        {"notype", "STT_NOTYPE", STT_NOTYPE},
        {"common", "STT_COMMON", STT_OBJECT},
        {"tls_object", "STT_TLS", STT_TLS},
        {"gnu_indirect_function", "STT_GNU_IFUNC", STT_GNU_IFUNC},
        {"gnu_unique_object", "", STT_OBJECT},
    };
    (void)unused;
    AsSymbol *symbol = parse_symbol(as);
    lex_accept(as, ",");
    Place place = as->token.place;
    if (!lex_accept(as, "@"))
        lex_accept(as, "%");
    Str name = lex_name(as, "a symbol type");
    size_t i = 0;
    while (!str_equal(name, str_of(types[i].name)) && !str_equal(name, str_of(types[i].constant)))
        if (++i == COUNT(types))
            as_fail(as, place, "unknown symbol type '%.*s'", STR_ARG(name));
    if (rank_of(types[i].type) > rank_of(symbol->type))
        symbol->type = types[i].type;
    if (str_equal(name, STR("gnu_unique_object"))) {
        symbol->binding = STB_GNU_UNIQUE;
        symbol->has_binding = true;
    }
}

void directive_size(Assembler *as, int unused) {
    (void)unused;
    AsSymbol *symbol = parse_described(as);
    lex_expect(as, ",");
    symbol->size_expr = parse_expression(as);
}

static void reserve_in_bss(Assembler *as, AsSymbol *symbol, Place place, uint64_t align) {
    AsSection *current = as->at.current;
    AsSection *bss = section_named(as, STR(".bss"), place);
    section_align(as, bss, align, place);
    as->at.current = bss;
    define_label(as, symbol, place);
    as->at.current = current;
    section_grow(as, bss, symbol->size, place);
}

void directive_common(Assembler *as, int kind) {
    Place place = as->token.place;
    AsSymbol *symbol = parse_described(as);
    lex_expect(as, ",");
    uint64_t size = (uint64_t)parse_in_range(as, "size", 0, INT64_MAX);
    uint64_t align = kind == SYM_LDS ? 4 : 1;
    // For this machine, unlike most, .comm gives the exponent.
    if (lex_accept(as, ","))
        align = kind == SYM_LDS ? parse_alignment(as) : parse_log_alignment(as);
    if (kind == SYM_LDS && as->processor && size > as->processor->design->max_lds)
        as_fail(as, place, "'%.*s' takes %" PRIu64 " bytes, but %s has %" PRIu32 " bytes of LDS",
                STR_ARG(symbol->name), size, as->processor->name, as->processor->design->max_lds);
    if ((int)symbol->kind == kind && kind != SYM_LABEL && symbol->size == size &&
        symbol->value == align)
        return;
    symbol->type = STT_OBJECT;
    symbol->size = size;
    if (kind == SYM_LABEL || (kind == SYM_COMMON && symbol_binding(symbol) == STB_LOCAL)) {
        reserve_in_bss(as, symbol, place, align);
    } else {
        symbol->size_expr.expr = NULL;
        define(as, symbol, (AsSymbolKind)kind, place);
        symbol->value = align;
    }
}

void directive_file(Assembler *as, int unused) {
    (void)unused;
    Place place = as->token.place;
    if (as->token.kind == TOKEN_INTEGER)
        as_fail(as, place, "'.file NUMBER' is not supported: no line tables are made");
    AsSymbol *symbol = symbol_create(as, lex_name(as, "a file name"), place);
    *symbol = (AsSymbol){symbol->name, place, SYM_LABEL, .type = STT_FILE};
}

void directive_addrsig(Assembler *as, int names_symbol) {
    if (names_symbol)
        VEC_PUSH(as->task, as->significant, lex_name(as, "a symbol name"));
    else
        as->has_addrsig = true;
}

uint8_t symbol_binding(const AsSymbol *symbol) {
    if (symbol->has_binding)
        return symbol->binding;
    return symbol->kind == SYM_LABEL || symbol->kind == SYM_VARIABLE ? STB_LOCAL : STB_GLOBAL;
}

// An alias takes the type and size that it lacks from the symbol it names.
static void inherit(AsSymbol *symbol) {
    const AsSymbol *base = symbol;
    for (unsigned depth = 0; base->kind == SYM_VARIABLE && depth < MAX_NESTING; depth++) {
        if (!(base = expr_leading_symbol(base->expr)) || base->type == STT_SECTION)
            return;
        if (symbol->type == STT_NOTYPE)
            symbol->type = base->type;
        if (!symbol->size_expr.expr) {
            symbol->size_expr = base->size_expr;
            symbol->size = base->size;
        }
    }
}

static void finish_symbol(Assembler *as, void *arg) {
    AsSymbol *symbol = arg;
    if (symbol->kind == SYM_VARIABLE) {
        Expr self = {EXPR_SYMBOL, .symbol = symbol};
        operand_value(as, &(Operand){NULL, &self, symbol->place});
        if (!symbol->settled && symbol_binding(symbol) != STB_LOCAL)
            as_fail(as, symbol->place, "global '%.*s' must be a number or an address in this file",
                    STR_ARG(symbol->name));
        symbol->temporary |= !symbol->settled;
        if (symbol->section && !symbol->temporary)
            inherit(symbol);
    }
    // As in llvm-mc, a size alone does not put a symbol in the object.
    if (!symbol->mentioned && (symbol->kind == SYM_UNDEFINED || symbol->kind == SYM_LDS))
        symbol->temporary = true;
    if (symbol->size_expr.expr)
        symbol->size = operand_constant(as, &symbol->size_expr);
}

void finish_symbols(Assembler *as) {
    VEC_EACH (symbol, as->symbols)
        as_try(as, finish_symbol, *symbol);
}
