// The layout: output sections and segments, and the script commands that shape them.
// The default layout is the empty script, in which every section is an orphan.
#pragma once

#include "base/strmap.h"
#include "model/symbol.h"

// Far above any real code object, and low enough that a stray address cannot fill a disk.
#define MAX_FILE_SIZE ((uint64_t)64 << 30)

typedef enum {
    STATEMENT_ASSIGN,
    STATEMENT_ASSERT,
    STATEMENT_DATA,
    STATEMENT_MEMBERS, // Input sections: what one rule took, or the orphans.
    STATEMENT_OUTPUT,
} StatementKind;

// A symbol that a script assigns. A script may assign it many times and is walked many times, so
// expressions use the two copies here, and the real Symbol keeps one meaning; see layout/bind.c.
typedef struct {
    Symbol original; // As the inputs left it. Expressions before the first assignment see this.
    Symbol latest;   // As the latest assignment left it.
    Symbol *symbol;
    SourcePlace place;  // Of its last assignment.
    bool is_reassigned; // It has more than one.
    bool is_assigned;   // The current walk has passed one.
} ScriptSymbol;

// One item of the layout: a script command or something that the linker adds, with its results.
typedef struct {
    StatementKind kind;
    const Command *command; // Null for what the linker adds.
    ScriptSymbol *symbol;   // STATEMENT_ASSIGN: null for dot, and for a PROVIDE that nothing needs.
    OutputSection *output;  // STATEMENT_OUTPUT
    SectionVec members;     // STATEMENT_MEMBERS
    uint64_t address, size; // Dot before the statement, and how far the statement moved it.
    uint64_t data;          // STATEMENT_DATA
    size_t position;        // Breaks ties while statements are sorted.
} Statement;

typedef VEC(Statement *) StatementVec;

typedef struct {
    const RegionSpec *spec;
    uint64_t origin, length;
    uint64_t next;     // The first address that is still free.
    bool needs_layout; // Its origin or length depends on addresses.
} Region;

typedef struct {
    uint32_t type, flags;
    OutputSection *first, *last;
    bool has_headers; // It starts with the ELF and program headers.
    const PhdrSpec *spec;
    uint64_t load_offset; // Load address minus address.
    uint64_t offset, address, load_address, file_size, memory_size, align;
} Segment;

struct OutputSection {
    uint64_t address, load_address, offset, size;
    const char *name;
    const OutputSpec *spec;  // Null unless a script describes it.
    OutputSection *fallback; // What it overwrites, which stays if its ONLY_IF constraint fails.
    StatementVec statements;
    Section anchor; // Empty, at offset 0: symbols that count from this section are defined in it.

    uint32_t type, flags, entsize;
    uint64_t align;
    uint32_t fill; // Repeated, little-endian, in the gaps between members.
    bool has_members, is_relro, is_dropped;
    bool has_pieces, has_made; // Some member is mergeable; some is synthetic.
    bool is_orphan;            // No SECTIONS command gives its position.
    bool has_fixed_type;       // By (NOLOAD) or (TYPE=).
    bool starts_page;          // It opens a segment, so the default layout moves it to a new page.
    bool is_referenced;        // By ADDR, LOADADDR or __start_, which keeps it even when empty.
    uint32_t rank;
    const SectionStart *start; // From --section-start or -Ttext.

    Region *region, *load_region;
    TextVec phdrs;
    Segment *load;

    uint32_t index;                    // In the section header table.
    uint32_t name_offset;              // In .shstrtab.
    uint32_t symbol_index;             // Of its section symbol, when relocations are kept.
    OutputSection *relocations;        // The section that keeps them.
    const OutputSection *info_section; // Gives sh_info: the section that this one relocates.
    VEC(Str) compressed;               // When not empty, these blocks are its bytes in the file.
};

typedef VEC(OutputSection *) OutputVec;

// `member` points to each input section's pointer in turn. `break` ends only one statement.
#define OUTPUT_EACH_MEMBER(member, output)                                                         \
    VEC_EACH (statement_, (output)->statements)                                                    \
        VEC_EACH (member, (*statement_)->members)

static inline const Section *output_first_member(const OutputSection *output) {
    OUTPUT_EACH_MEMBER (member, output)
        return *member;
    return NULL;
}

// One pattern of a script's input rule, and where its sections go.
typedef struct {
    const InputRule *rule;
    const SectionPattern *pattern;
    OutputSection *output;
    Statement *statement;
} Match;

typedef struct {
    StatementVec statements; // Top-level assignments and output sections, in their final order.
    VEC(ScriptSymbol *) symbols;
    StrMap symbols_by_name;
    bool assignments_may_move; // Some stand in output sections whose order is not yet known.
    VEC(Match) matches;
    VEC(Region) regions;
    StrMap by_name; // The first output section of each name.
    StrMap starts;  // By name: the SectionStart that counts.
    uint64_t page_size, common_page_size;
    OutputVec sections; // Those that get a header, in order; sections.items[i]->index is i + 1.
    VEC(Segment *) segments;
    OutputSection headers; // The ELF and program headers, for symbols such as __ehdr_start.
    bool headers_are_loaded;
    uint64_t entry;
    uint64_t section_table_offset, file_size;
} Layout;

static inline uint64_t layout_header_size(const Layout *layout) {
    return sizeof(Elf64_Ehdr) + layout->segments.count * sizeof(Elf64_Phdr);
}

// Whether one of the linker's sections, which may be null, has a place in the output.
static inline bool synthetic_is_placed(const Synthetic *made) {
    return made && made->section.output;
}

static inline uint64_t synthetic_address(const Synthetic *made) {
    return made->section.output->address + made->section.offset;
}

static inline bool output_is_discard(const OutputSection *output) {
    return output->spec && text_equal(output->name, "/DISCARD/");
}

// The section that is placed for `section`: itself, or the one that took its contents.
static inline const Section *section_placed(const Section *section) {
    return section->parent ? section->parent : section;
}

// Where byte `offset` of a live or folded section lies in its output section.
static inline uint64_t section_output_offset(const Section *section, uint64_t offset) {
    if (section->pieces) {
        const Piece *piece = section_piece_at(section, offset);
        offset = offset - piece->offset + piece->output_offset;
    }
    return section_placed(section)->offset + offset;
}

static inline uint64_t section_address(const Section *section, uint64_t offset) {
    return section_placed(section)->output->address + section_output_offset(section, offset);
}

// Whether byte `offset` of the section is in the output.
static inline bool section_keeps(const Section *section, uint64_t offset) {
    return section_has_address(section) &&
           (!section->pieces || section_piece_at(section, offset)->output_offset != PIECE_DEAD);
}

// Sets *address to the referent's value plus the addend, or returns false if it was left out.
static inline bool referent_address(Referent referent, int64_t addend, uint64_t *address) {
    const Section *section = referent.section;
    if (!section) {
        *address = (referent.kind >= SYMBOL_LDS ? referent.value : 0) + (uint64_t)addend;
        return true;
    }
    // Merging moves a section's pieces apart. With a section symbol the addend says which piece is
    // meant; with any other symbol the value says so, and the addend counts from there.
    uint64_t inside = referent.value + (referent.is_section ? (uint64_t)addend : 0);
    if (!section_has_address(section))
        return false;
    if (section->pieces) {
        const Piece *piece = section_piece_at(section, inside);
        if (piece->output_offset == PIECE_DEAD)
            return false;
        inside = inside - piece->offset + piece->output_offset;
    }
    *address = section_address(section_placed(section), inside) +
               (referent.is_section ? 0 : (uint64_t)addend);
    return true;
}

// 0 for a symbol that is undefined or was left out.
static inline uint64_t symbol_address(const Symbol *symbol) {
    if (symbol->kind == SYMBOL_DEFINED)
        return section_has_address(symbol->section)
                   ? section_address(symbol->section, symbol->value)
                   : 0;
    return symbol_is_defined(symbol) ? symbol->value : 0;
}
