// Keeps the sections and groups, and implements the directives that choose the current section.
#include "as/sections.h"

#include "as/directives.h"
#include "as/expr.h"
#include "as/symbols.h"

#include <stdlib.h>

// What a name implies, and what else may follow it.
static const struct {
    const char *name;
    enum { NOTHING, A_DOT, ANYTHING } goes_on;
    uint32_t type;
    uint64_t flags;
} well_known[] = {
    [KNOWN_TEXT] = {".text", A_DOT, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    [KNOWN_RODATA] = {".rodata", A_DOT, SHT_PROGBITS, SHF_ALLOC},
    [KNOWN_DATA] = {".data", A_DOT, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE},
    [KNOWN_BSS] = {".bss", A_DOT, SHT_NOBITS, SHF_ALLOC | SHF_WRITE},
    {".rodata1", NOTHING, SHT_PROGBITS, SHF_ALLOC},
    {".data1", NOTHING, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE},
    {".init_array", A_DOT, SHT_INIT_ARRAY, SHF_ALLOC | SHF_WRITE},
    {".fini_array", A_DOT, SHT_FINI_ARRAY, SHF_ALLOC | SHF_WRITE},
    {".preinit_array", A_DOT, SHT_PREINIT_ARRAY, SHF_ALLOC | SHF_WRITE},
    {".tdata", A_DOT, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE | SHF_TLS},
    {".tbss", A_DOT, SHT_NOBITS, SHF_ALLOC | SHF_WRITE | SHF_TLS},
    {".init", NOTHING, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    {".fini", NOTHING, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    {".note", ANYTHING, SHT_NOTE, 0},
};

// What a whole name implies when no flags are given.
static const struct {
    const char *name;
    uint64_t flags, entry_size;
} usual_flags[] = {
    {".eh_frame", SHF_ALLOC},
    {".gcc_except_table", SHF_ALLOC},
    {".debug_str", SHF_MERGE | SHF_STRINGS, 1},
    {".debug_line_str", SHF_MERGE | SHF_STRINGS, 1},
};

static const struct {
    const char *name;
    uint32_t type;
} types[] = {
    {"progbits", SHT_PROGBITS},
    {"nobits", SHT_NOBITS},
    {"note", SHT_NOTE},
    {"init_array", SHT_INIT_ARRAY},
    {"fini_array", SHT_FINI_ARRAY},
    {"preinit_array", SHT_PREINIT_ARRAY},
    {"unwind", SHT_X86_64_UNWIND},
    {"llvm_linker_options", SHT_LLVM_LINKER_OPTIONS},
    {"llvm_dependent_libraries", SHT_LLVM_DEPENDENT_LIBRARIES},
    {"llvm_call_graph_profile", SHT_LLVM_CALL_GRAPH_PROFILE},
};

static const struct {
    char letter;
    const char *word; // After '#', as compilers for this machine have written it.
    uint64_t flag;
} flag_names[] = {
    {'a', "alloc", SHF_ALLOC},     {'w', "write", SHF_WRITE}, {'x', "execinstr", SHF_EXECINSTR},
    {'e', "exclude", SHF_EXCLUDE}, {'T', "tls", SHF_TLS},     {'M', NULL, SHF_MERGE},
    {'S', NULL, SHF_STRINGS},      {'G', NULL, SHF_GROUP},    {'o', NULL, SHF_LINK_ORDER},
    {'R', NULL, SHF_GNU_RETAIN},
};

static AsSection implied_by(Str name, Place place) {
    for (size_t i = 0; i < COUNT(well_known); i++) {
        Str known = str_of(well_known[i].name);
        if (str_starts_with(name, known) &&
            (name.size == known.size || well_known[i].goes_on == ANYTHING ||
             (well_known[i].goes_on == A_DOT && name.data[known.size] == '.')))
            return (AsSection){name, place, well_known[i].type, well_known[i].flags};
    }
    return (AsSection){name, place, SHT_PROGBITS};
}

// In an expression, the name of a section stands for the start of the first one so named.
static AsSymbol *make_section_symbol(Assembler *as, AsSection *section) {
    AsSymbol *symbol = strmap_get(&as->symbol_names, section->name);
    if (!symbol && str_starts_with(section->name, STR(".")))
        symbol = symbol_named(as, section->name, section->place);
    if (!symbol || symbol->kind != SYM_UNDEFINED || symbol->has_binding ||
        !str_starts_with(section->name, STR(".")))
        symbol = symbol_create(as, section->name, section->place);
    *symbol = (AsSymbol){section->name, section->place,      SYM_LABEL,
                         section,       .type = STT_SECTION, .temporary = true};
    return symbol;
}

// Sections are told apart by name, group, linked symbol and unique id (-1 for none).
static AsSection *find_or_add(Assembler *as, const AsSection *wanted, int64_t unique) {
    uint64_t rest[] = {(uintptr_t)wanted->group, (uintptr_t)wanted->linked_to, (uint64_t)unique};
    Buffer key = {0};
    buffer_add(as->task, &key, wanted->name.data, wanted->name.size);
    buffer_add(as->task, &key, rest, sizeof rest);
    void **slot = strmap_slot(as->task, &as->section_keys, buffer_str(&key));
    if (*slot)
        return *slot;
    AsSection *section = *slot = NEW(as->task, AsSection);
    *section = *wanted;
    section->align = 1;
    section->symbol = make_section_symbol(as, section);
    VEC_PUSH(as->task, as->sections, section);
    if (section->group)
        VEC_PUSH(as->task, section->group->members, section);
    return section;
}

AsSection *section_named(Assembler *as, Str name, Place place) {
    AsSection wanted = implied_by(name, place);
    return find_or_add(as, &wanted, -1);
}

AsSection *section_special(Assembler *as, Str name, uint32_t type, uint64_t flags, Place place) {
    return find_or_add(as, &(AsSection){name, place, type, flags}, -1);
}

char *section_grow(Assembler *as, AsSection *section, uint64_t size, Place place) {
    if (section->type == SHT_NOBITS) {
        if (size > INT64_MAX - section->size)
            as_fail(as, place, "section '%.*s' would pass 2^63 bytes", STR_ARG(section->name));
        section->size += size;
        return NULL;
    }
    if (size > MAX_CONTENTS - as->contents)
        as_stop(as, place, "the sections would hold more than %d MiB; keep zeros in @nobits",
                MAX_CONTENTS >> 20);
    as->contents += size;
    VEC_RESERVE(as->task, section->bytes, size + !section->bytes.items);
    char *start = memset(section->bytes.items + section->size, 0, size);
    section->bytes.count = section->size += size;
    return start;
}

void section_add(Assembler *as, AsSection *section, const void *bytes, size_t size, Place place) {
    char *room = section_grow(as, section, size, place);
    if (room)
        memcpy(room, bytes, size);
    for (size_t i = 0; !room && i < size; i++)
        if (((const char *)bytes)[i])
            as_fail(as, place, "section '%.*s' is @nobits, and can hold only zeros",
                    STR_ARG(section->name));
}

void section_align(Assembler *as, AsSection *section, uint64_t align, Place place) {
    section->align = max_u64(section->align, align);
    section_grow(as, section, -section->size & (align - 1), place);
}

static uint64_t parse_flag_words(Assembler *as) {
    uint64_t flags = 0;
    do {
        lex_expect(as, "#");
        size_t i = 0;
        while (!flag_names[i].word || !lex_accept(as, flag_names[i].word))
            if (++i == COUNT(flag_names))
                lex_unexpected(as, "a section flag");
        flags |= flag_names[i].flag;
    } while (lex_accept(as, ","));
    return flags;
}

// '?' asks for the group of the current section.
static uint64_t parse_flags(Assembler *as, bool *same_group) {
    if (token_is(&as->token, "#"))
        return parse_flag_words(as);
    Place place = as->token.place;
    Str letters = lex_string(as);
    char *end;
    const char *text = arena_copy(as->task, letters);
    uint64_t flags = strtoull(text, &end, 0);
    for (const char *letter = end; *letter; letter++) {
        size_t i = 0;
        while (i < COUNT(flag_names) && flag_names[i].letter != *letter)
            i++;
        if (i < COUNT(flag_names))
            flags |= flag_names[i].flag;
        else if (*letter == '?')
            *same_group = true;
        else
            as_fail(as, place, "unknown section flag '%c'", *letter);
    }
    return flags;
}

static uint32_t parse_type(Assembler *as) {
    Place place = as->token.place;
    if (as->token.kind != TOKEN_STRING && !lex_accept(as, "@") && !lex_accept(as, "%"))
        lex_unexpected(as, "a section type such as @progbits");
    if (as->token.kind == TOKEN_INTEGER)
        return (uint32_t)parse_in_range(as, "section type", 0, UINT32_MAX);
    Str name = lex_name(as, "a section type");
    for (size_t i = 0; i < COUNT(types); i++)
        if (str_equal(name, str_of(types[i].name)))
            return types[i].type;
    as_fail(as, place, "unknown section type '%.*s'", STR_ARG(name));
}

static void expect_argument(Assembler *as, const char *wanted) {
    if (!lex_accept(as, ","))
        lex_unexpected(as, wanted);
}

static bool accept_keyword(Assembler *as, const char *keyword) {
    Token ahead = lex_peek(as);
    return token_is(&as->token, ",") && token_is(&ahead, keyword) && lex_accept(as, ",") &&
           lex_accept(as, keyword);
}

static AsGroup *parse_group(Assembler *as) {
    Place place = as->token.place;
    Str name = lex_word(as, "a group name");
    bool comdat = accept_keyword(as, "comdat");
    void **slot = strmap_slot(as->task, &as->group_names, name);
    if (!*slot) {
        AsGroup *group = *slot = NEW(as->task, AsGroup);
        group->signature = symbol_described(as, name, place);
        VEC_PUSH(as->task, as->groups, group);
    }
    AsGroup *group = *slot;
    group->comdat |= comdat;
    return group;
}

// "flags" [, @type [, entry size] [, linked symbol] [, group [, comdat]] [, unique, id]]
// Returns the unique id.
static int64_t parse_attributes(Assembler *as, AsSection *section, bool *has_type) {
    bool same_group = false;
    section->flags |= parse_flags(as, &same_group);
    *has_type = lex_accept(as, ",");
    if (*has_type)
        section->type = parse_type(as);
    if (section->flags & SHF_MERGE) {
        expect_argument(as, "the entry size that flag M needs");
        section->entry_size = (uint64_t)parse_in_range(as, "entry size", 0, UINT32_MAX);
    }
    if (section->flags & SHF_LINK_ORDER) {
        expect_argument(as, "the symbol that flag o needs");
        if (as->token.kind == TOKEN_INTEGER && as->token.value == 0)
            lex_advance(as);
        else
            section->linked_to = parse_symbol(as);
    }
    if (section->flags & SHF_GROUP) {
        expect_argument(as, "the group name that flag G needs");
        section->group = parse_group(as);
    } else if (same_group && (section->group = as->at.current->group)) {
        section->flags |= SHF_GROUP;
    }
    if (!accept_keyword(as, "unique"))
        return -1;
    lex_expect(as, ",");
    return parse_in_range(as, "unique id", 0, UINT32_MAX - 1);
}

static void switch_to(Assembler *as, AsSection *section) {
    as->at = (SectionPair){section, as->at.current};
}

void directive_section(Assembler *as, int push) {
    Place place = as->token.place;
    AsSection wanted = implied_by(lex_word(as, "a section name"), place);
    bool described = lex_accept(as, ","), has_type = false;
    int64_t unique = described ? parse_attributes(as, &wanted, &has_type) : -1;
    for (size_t i = 0; !described && i < COUNT(usual_flags); i++) {
        if (str_equal(wanted.name, str_of(usual_flags[i].name))) {
            wanted.flags = usual_flags[i].flags;
            wanted.entry_size = usual_flags[i].entry_size;
        }
    }
    AsSection *section = find_or_add(as, &wanted, unique);
    if (push)
        VEC_PUSH(as->task, as->section_stack, as->at);
    switch_to(as, section);
    if (described && ((has_type && section->type != wanted.type) ||
                      section->flags != wanted.flags || section->entry_size != wanted.entry_size))
        as_fail(as, place,
                "section '%.*s' has another type, flags or entry size at %s; add ',unique,N' to "
                "make a second one",
                STR_ARG(section->name), place_label(as, section->place));
}

void directive_known_section(Assembler *as, int which) {
    switch_to(as, section_named(as, str_of(well_known[which].name), as->statement));
}

void directive_pop_section(Assembler *as, int unused) {
    (void)unused;
    if (!as->section_stack.count)
        as_fail(as, as->statement, ".popsection without .pushsection");
    as->at = as->section_stack.items[--as->section_stack.count];
}

void directive_previous(Assembler *as, int unused) {
    (void)unused;
    if (!as->at.previous)
        as_fail(as, as->statement, ".previous without an earlier section");
    switch_to(as, as->at.previous);
}
