// Compares undefined names with all definitions, in one walk over the inputs.
//
// Demangling every definition would be slow. So a name is first cut around its identifier, which a
// mangled name spells out after its length. Only names with the same identifier are demangled, to
// see how they differ; the others can only be misspellings.
#include "explain/near_miss.h"

#include "base/demangle.h"

// Shorter identifiers are all one slip away from each other.
enum { SHORTEST_MISSPELT = 3 };

typedef struct Name {
    const char *raw;
    Str head, identifier,
        tail; // _ZN2ns4lerpEf is "_ZN2ns", "lerp" and "Ef". C has only the middle.
    bool is_mangled, is_static;

    // Of the demangled name, once they are needed: "ns::lerp" and "(float)".
    Str qualified, parameters;
} Name;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static Name cut_name(const char *raw) {
    Str whole = str_of(raw);
    Name name = {raw, STR(""), {raw, strcspn(raw, "@")}, STR("")};
    if (!text_after(raw, "_Z"))
        return name;
    name.is_mangled = true;
    bool is_nested = raw[2] == 'N';
    size_t at = 2 + strspn(raw + 2, "NKVROSt");
    do {
        name.is_static |= raw[at] == 'L';
        size_t head = at, size = 0;
        for (at += raw[at] == 'L'; is_digit(raw[at]) && size < whole.size; at++)
            size = size * 10 + (size_t)(raw[at] - '0');
        if (!size || size > whole.size - at)
            break;
        name.head = (Str){raw, head};
        name.identifier = (Str){raw + at, size};
        name.tail = str_skip(whole, at += size);
    } while (is_nested);
    return name;
}

// Where the last pair of brackets opens, or the text's size if there is none.
static size_t last_group(Str text, char open, char close) {
    size_t depth = 0;
    for (size_t i = text.size; i--;) {
        depth += text.data[i] == close;
        if (text.data[i] == open && depth == 1)
            return i;
        depth -= text.data[i] == open && depth;
    }
    return text.size;
}

// A template's arguments count among its parameters, and its return type is left out.
static void spell_out(Task *task, Name *name) {
    if (name->qualified.data)
        return;
    Str text = str_of(demangle(task, name->raw));
    Str front = {text.data, last_group(text, '(', ')')};
    if (str_ends_with(front, STR(">"))) {
        front.size = last_group(front, '<', '>');
        name->parameters = str_skip(text, front.size);
        const char *space = str_find_last(front, ' ');
        name->qualified = space ? str_skip(front, (size_t)(space + 1 - front.data)) : front;
    } else {
        name->parameters = str_skip(text, front.size);
        name->qualified = front;
    }
}

static bool is_inside(Str inner, Str outer) {
    return str_ends_with(inner, outer) &&
           str_ends_with((Str){inner.data, inner.size - outer.size}, STR("::"));
}

static MissKind compare_namesakes(Task *task, Name *wanted, Name *found) {
    if (!wanted->is_mangled && !found->is_mangled)
        return strchr(found->raw, '@') || strchr(wanted->raw, '@') ? MISS_VERSION : MISS_NONE;
    spell_out(task, wanted);
    spell_out(task, found);
    if (str_equal(wanted->qualified, found->qualified))
        return !wanted->is_mangled  ? MISS_WANTED_C
               : !found->is_mangled ? MISS_WANTED_CXX
                                    : MISS_SIGNATURE;
    bool is_nested = is_inside(wanted->qualified, found->qualified) ||
                     is_inside(found->qualified, wanted->qualified);
    return is_nested && str_equal(wanted->parameters, found->parameters) ? MISS_SCOPE : MISS_NONE;
}

static char lower(char c) {
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

// Apart from case: one character more, fewer or other, or two neighbours swapped.
static bool is_one_slip(Str a, Str b) {
    if (a.size > b.size + 1 || b.size > a.size + 1 || max_u64(a.size, b.size) < SHORTEST_MISSPELT)
        return false;
    while (a.size && b.size && lower(a.data[0]) == lower(b.data[0])) {
        a = str_skip(a, 1);
        b = str_skip(b, 1);
    }
    while (a.size && b.size && lower(a.data[a.size - 1]) == lower(b.data[b.size - 1])) {
        a.size--;
        b.size--;
    }
    return (a.size <= 1 && b.size <= 1) ||
           (a.size == 2 && b.size == 2 && a.data[0] == b.data[1] && a.data[1] == b.data[0]);
}

static MissKind compare(Task *task, Name *wanted, Name *found, bool is_local) {
    bool same_rest = wanted->is_mangled == found->is_mangled &&
                     str_equal(wanted->head, found->head) && str_equal(wanted->tail, found->tail);
    if (!str_equal(wanted->identifier, found->identifier))
        return same_rest && !is_local && is_one_slip(wanted->identifier, found->identifier)
                   ? MISS_SPELLING
                   : MISS_NONE;
    if (is_local) // C++ mangles a static variable, but not a global one.
        return same_rest || (found->is_static && !wanted->is_mangled && !found->tail.size)
                   ? MISS_STATIC
                   : MISS_NONE;
    return text_equal(wanted->raw, found->raw) ? MISS_NONE : compare_namesakes(task, wanted, found);
}

// A function often has a name like that of one that it calls, as `squares` calls `square`.
static bool holds_reference(const NearMiss *miss, const InputFile *file, uint32_t index) {
    return miss->section && file == miss->section->file && index &&
           file_symbol_section(file, index) == miss->section &&
           miss->offset - file->elf_symbols[index].st_value < file->elf_symbols[index].st_size;
}

void near_miss_offer(const NearMissSearch *search, const char *raw, const InputFile *file,
                     uint32_t index) {
    Name found = cut_name(raw);
    bool is_local = index && index < file->first_global;
    for (size_t i = 0; i < search->count; i++) {
        NearMiss *miss = &search->misses[i];
        MissKind kind = compare(search->task, &search->wanted[i], &found, is_local);
        if (kind > miss->kind && !(kind == MISS_SPELLING && holds_reference(miss, file, index)))
            *miss = (NearMiss){miss->wanted, miss->section, miss->offset, kind, raw, file, index};
    }
}

static void offer_file(const NearMissSearch *search, const InputFile *file) {
    for (uint32_t i = 1; file->elf_symbols && i < file->symbol_count; i++) {
        const ElfSymbol *raw = &file->elf_symbols[i];
        unsigned type = ELF64_ST_TYPE(raw->st_info);
        if (raw->st_shndx != SHN_UNDEF && type != STT_SECTION && type != STT_FILE)
            near_miss_offer(search, file_symbol_name(file, i), file, i);
    }
}

NearMissSearch near_miss_search(Task *task, const Link *link, NearMiss *misses, size_t count) {
    NearMissSearch search = {task, misses, RAW_ARRAY(task, Name, count), count};
    for (size_t i = 0; i < count; i++)
        search.wanted[i] = cut_name(misses[i].wanted);
    VEC_EACH (file, link->objects)
        offer_file(&search, *file);
    // The member that was meant has not been loaded, precisely because of the slip. For the same
    // reason, LTO may have dropped a definition in bitcode.
    VEC_EACH (input, link->inputs) {
        if (input->file->is_loaded && input->file->kind == FILE_OBJECT)
            continue;
        if (input->file->is_parsed)
            offer_file(&search, input->file);
        else
            for (size_t i = 0; i < input->indexed_count; i++)
                near_miss_offer(&search, input->indexed_names[i].data, input->file, 0);
    }
    return search;
}

bool near_miss_note(Task *task, const Link *link, const NearMiss *miss) {
    static const struct {
        const char *before, *after;
    } advice[] = {
        [MISS_SPELLING] = {"did you mean: ", ""},
        [MISS_SCOPE] = {"did you mean: ", ", which is in another namespace or class"},
        [MISS_SIGNATURE] = {"did you mean: ", ", which has another signature"},
        [MISS_WANTED_C] = {"did you mean to declare ", " as extern \"C\"?"},
        [MISS_WANTED_CXX] = {"did you mean: extern \"C\" ", ""},
        [MISS_VERSION] = {"did you mean: ", ", which differs in its version"},
        [MISS_STATIC] = {"", " is static, so only its own file can use it"},
    };
    if (!miss->kind)
        return false;
    diag_note(task, "%s%s%s", advice[miss->kind].before, link_name_label(task, link, miss->found),
              advice[miss->kind].after);
    const InputFile *file = miss->file;
    const Section *home =
        miss->index && file->kind == FILE_OBJECT ? file_symbol_section(file, miss->index) : NULL;
    if (home)
        diag_note(task, "defined at %s",
                  section_place(task, home, file->elf_symbols[miss->index].st_value));
    else
        diag_note(task, "defined in %s", file_label(task, file));
    return true;
}

void near_miss_suggest(Task *task, const Link *link, const char *name) {
    if (diag_is_full(task) || task->error_count > MAX_NEAR_MISSES)
        return;
    NearMiss miss = {name};
    near_miss_search(task, link, &miss, 1);
    near_miss_note(task, link, &miss);
}
