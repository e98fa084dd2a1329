// Loads the inputs in command-line order, and with them the lazy files (archive members, and
// objects after --start-lib) that define what they need.
//
// The order is ld.lld's, since it decides which archive member is taken: a file's definitions
// first, then its references one by one, each loading its provider completely before the next.
// An archive may stand before or after the files that need it.
#include "symbols/resolve.h"

#include "input/bitcode.h"
#include "input/object.h"
#include "symbols/intern.h"
#include "symbols/libraries.h"
#include "symbols/precedence.h"
#include "symbols/roots.h"

enum { LOOK_AHEAD = 24 };

// A file whose references are being followed. Chains of members can be long, so these form a stack
// in the arena, in place of recursion.
typedef struct {
    InputFile *file;
    uint32_t next;
} Frame;

typedef struct {
    Task *task;
    Link *link;
    VEC(Frame) stack;
    StrMap sonames;
    FileRangeVec dropped; // Of one symbol each; see add_dropped_definition.
} Resolver;

static void prefetch_global(const InputFile *file, uint32_t index) {
    if (index < file->symbol_count)
        prefetch(file_global(file, index));
}

static void select_groups(InputFile *file) {
    for (uint32_t g = 0; g < file->group_count; g++) {
        Group *group = &file->groups[g];
        group->is_kept = !group->is_comdat || !symbol_has(group->key, SYMBOL_GROUP_TAKEN);
        if (group->is_comdat)
            symbol_change_flags(group->key, SYMBOL_GROUP_TAKEN, 0);
        for (uint32_t i = 0; !group->is_kept && i < group->member_count; i++) {
            Section *member = file_group_member(file, group, i);
            if (member)
                section_set_state(member, SECTION_DISCARDED);
        }
    }
}

static bool is_in_dropped_group(const InputFile *file, uint32_t index) {
    if (!file->group_count)
        return false;
    const Section *section = file_symbol_section(file, index);
    return section && section->group && !file->groups[section->group - 1].is_kept;
}

static void make_undefined(Symbol *symbol, InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    symbol->kind = SYMBOL_UNDEFINED;
    symbol->file = file;
    symbol->index = index;
    symbol->binding = ELF64_ST_BIND(raw->st_info);
    symbol->type = ELF64_ST_TYPE(raw->st_info);
}

// A COMDAT group that lost may define a name that the winner lacks.
static void add_dropped_definition(Resolver *resolver, InputFile *file, uint32_t index) {
    if (file_global(file, index)->kind == SYMBOL_UNSEEN)
        make_undefined(file_global(file, index), file, index);
    VEC_PUSH(resolver->task, resolver->dropped, (FileRange){file, index, index + 1});
}

// If such a name will be an error, it goes to the file that lost it, so that the message can say
// why.
static void blame_dropped_groups(const Resolver *resolver) {
    VEC_EACH (dropped, resolver->dropped) {
        Symbol *symbol = file_global(dropped->file, dropped->first);
        if (symbol->kind == SYMBOL_UNDEFINED && symbol->binding != STB_WEAK &&
            (resolver->link->config->unresolved == POLICY_ERROR ||
             symbol_visibility(symbol) != STV_DEFAULT)) {
            symbol->file = dropped->file;
            symbol->index = dropped->first;
        }
    }
}

static void add_definitions(Resolver *resolver, InputFile *file) {
    unsigned seen = file->kind == FILE_OBJECT ? SYMBOL_IN_OBJECT : 0;
    for (uint32_t i = 0; i < LOOK_AHEAD; i++)
        prefetch_global(file, file->first_global + i);
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        prefetch_global(file, i + LOOK_AHEAD);
        const ElfSymbol *raw = &file->elf_symbols[i];
        if (raw->st_shndx == SHN_UNDEF)
            continue;
        Symbol *symbol = file_global(file, i);
        symbol_change_flags(symbol, seen, 0);
        precedence_restrict(symbol, ELF64_ST_VISIBILITY(raw->st_other));
        // A weak definition cannot beat one that stands. Most copies of a template are such, so
        // this saves looking up their sections.
        if (symbol->kind == SYMBOL_DEFINED && ELF64_ST_BIND(raw->st_info) == STB_WEAK &&
            raw->st_shndx < SHN_LORESERVE && symbol->file != file)
            continue;
        if (!is_in_dropped_group(file, i))
            precedence_offer(resolver->task, resolver->link, file, i);
        else if (!symbol_is_defined(symbol))
            add_dropped_definition(resolver, file, i);
    }
}

// Returns false for a second copy of a shared object.
static bool add_shared(Resolver *resolver, InputFile *file) {
    void **first = strmap_slot(resolver->task, &resolver->sonames, str_of(file->shared->soname));
    if (*first) {
        ((InputFile *)*first)->shared->is_needed |= file->shared->is_needed;
        return false;
    }
    *first = file;
    VEC_PUSH(resolver->task, resolver->link->shared_objects, file);
    for (uint32_t i = file->first_global; i < file->symbol_count; i++)
        if (file->elf_symbols[i].st_shndx != SHN_UNDEF && !file->shared->is_superseded[i])
            precedence_offer_shared(resolver->task, resolver->link, file, i);
    return true;
}

static void begin_file(Resolver *resolver, InputFile *file) {
    Task *task = resolver->task;
    Link *link = resolver->link;
    if (!file->is_parsed) {
        if (file->kind == FILE_BITCODE)
            bitcode_parse(task, link, file);
        else
            object_parse(task, link->config, file);
        intern_file(task, link, file);
    }
    file->is_loaded = true;
    if (file->kind != FILE_SHARED) {
        file->ordinal = (uint32_t)link->objects.count;
        VEC_PUSH(task, link->objects, file);
        select_groups(file);
        add_definitions(resolver, file);
    } else if (!add_shared(resolver, file)) {
        return;
    }
    libraries_provide_for(task, link, file);
    VEC_PUSH(task, resolver->stack, (Frame){file, file->first_global});
}

// Records a reference's binding, and returns the lazy file that it calls for, if any.
static InputFile *refer(Symbol *symbol, unsigned binding) {
    // A symbol stays weak only while every reference is.
    if (!symbol_is_defined(symbol) &&
        (binding != STB_WEAK || !symbol_has(symbol, SYMBOL_REFERENCED)))
        symbol->binding = (uint8_t)binding;
    symbol_change_flags(symbol, SYMBOL_REFERENCED, 0);
    if (symbol->kind != SYMBOL_UNDEFINED || binding == STB_WEAK)
        return NULL;
    return symbol->provider && !symbol->provider->is_loaded ? symbol->provider : NULL;
}

// Whether all that objects have said of the name is a weak definition in a group that lost. A weak
// reference may then be null, just as if it had come first.
static bool is_only_dropped_weak(const Symbol *symbol) {
    return symbol->kind == SYMBOL_UNDEFINED && symbol->binding == STB_WEAK &&
           !symbol_has(symbol, SYMBOL_REFERENCED) && symbol->file->kind == FILE_OBJECT;
}

static InputFile *refer_from_object(InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    Symbol *symbol = file_global(file, index);
    if (file->kind == FILE_OBJECT)
        symbol_change_flags(symbol, SYMBOL_IN_OBJECT, 0);
    precedence_restrict(symbol, ELF64_ST_VISIBILITY(raw->st_other));
    if (symbol->kind == SYMBOL_SHARED && symbol_visibility(symbol) != STV_DEFAULT) {
        symbol->provider = NULL;
        make_undefined(symbol, file, index);
    } else if (symbol->kind == SYMBOL_UNSEEN ||
               (ELF64_ST_BIND(raw->st_info) == STB_WEAK && is_only_dropped_weak(symbol))) {
        make_undefined(symbol, file, index);
    } else if (!symbol_is_defined(symbol) && symbol->file->kind == FILE_INTERNAL) {
        symbol->file = file; // Messages should name an object, not an option or a shared input.
        symbol->index = index;
    }
    return refer(symbol, ELF64_ST_BIND(raw->st_info));
}

// A shared object's reference can load a member, but does not put the name into the output.
static InputFile *refer_from_shared(Resolver *resolver, const InputFile *file, uint32_t index) {
    Symbol *symbol = file_global(file, index);
    unsigned binding = ELF64_ST_BIND(file->elf_symbols[index].st_info);
    symbol_change_flags(symbol, SYMBOL_WANTS_EXPORT, 0);
    if (symbol->kind == SYMBOL_UNSEEN) {
        link_adopt(resolver->task, resolver->link, symbol);
        symbol->kind = SYMBOL_UNDEFINED;
        symbol->binding = (uint8_t)binding;
    }
    bool calls_for_provider = symbol->kind == SYMBOL_UNDEFINED && binding != STB_WEAK;
    return calls_for_provider && symbol->provider && !symbol->provider->is_loaded ? symbol->provider
                                                                                  : NULL;
}

// Returns the next lazy file that the frame's references call for, or null at their end.
static InputFile *follow_references(Resolver *resolver, Frame *frame) {
    InputFile *file = frame->file;
    for (uint32_t i = frame->next; i < file->symbol_count; i++) {
        prefetch_global(file, i + LOOK_AHEAD);
        if (file->elf_symbols[i].st_shndx != SHN_UNDEF)
            continue;
        InputFile *provider = file->kind == FILE_SHARED ? refer_from_shared(resolver, file, i)
                                                        : refer_from_object(file, i);
        if (provider) {
            provider->extracted_for = file_global(file, i);
            provider->extracted_by = file;
            frame->next = i + 1;
            return provider;
        }
    }
    return NULL;
}

static void load(Resolver *resolver, InputFile *file) {
    begin_file(resolver, file);
    while (resolver->stack.count) {
        Frame *top = &resolver->stack.items[resolver->stack.count - 1];
        InputFile *provider = follow_references(resolver, top);
        if (provider)
            begin_file(resolver, provider);
        else
            resolver->stack.count--;
    }
}

// The first lazy file to offer a name is the one that provides it.
static void offer_lazily(Resolver *resolver, InputFile *file, Symbol *symbol) {
    if (symbol->kind > SYMBOL_UNDEFINED || (symbol->provider && !symbol->provider->is_loaded))
        return;
    symbol->provider = file;
    if (symbol->kind == SYMBOL_UNDEFINED && symbol->binding != STB_WEAK) {
        file->extracted_for = symbol;
        file->extracted_by = symbol->file;
        load(resolver, file);
    } else if (resolver->link->config->traced_symbols.count) {
        VEC_PUSH(resolver->task, resolver->link->symbols.lazy_definitions,
                 (LazyDefinition){file, symbol});
    }
}

static void add_library(Resolver *resolver, Library *library) {
    LibraryWalk walk = {library};
    InputFile *member;
    for (Symbol *symbol;
         (symbol = library_next_offer(resolver->task, resolver->link, &walk, &member));)
        offer_lazily(resolver, member, symbol);
}

static void add_lazy(Resolver *resolver, const Input *input) {
    InputFile *file = input->file;
    libraries_offer_first(resolver->task, resolver->link, input);
    for (size_t i = 0; i < input->indexed_count && !file->is_loaded; i++)
        offer_lazily(resolver, file, input->indexed_symbols[i]);
    for (uint32_t i = file->first_global; i < file->symbol_count && !file->is_loaded; i++) {
        prefetch_global(file, i + LOOK_AHEAD);
        if (file->elf_symbols[i].st_shndx != SHN_UNDEF)
            offer_lazily(resolver, file, file_global(file, i));
    }
}

void resolve_file(Task *task, Link *link, InputFile *file) {
    load(&(Resolver){task, link}, file);
}

Symbol *resolve_reference(Task *task, Link *link, const char *name, unsigned binding,
                          const char *option) {
    Symbol *symbol = symbol_table_intern(task, &link->symbols, name);
    if (symbol->kind == SYMBOL_UNSEEN) {
        link_adopt(task, link, symbol);
        symbol->kind = SYMBOL_UNDEFINED;
    }
    libraries_provide(task, link, symbol);
    InputFile *provider = refer(symbol, binding);
    if (provider) {
        provider->extracted_for = symbol;
        provider->extracted_by_option = option;
        resolve_file(task, link, provider);
    }
    return symbol;
}

void resolve_symbols(Task *task, Link *link) {
    link->internal = NEW(task, InputFile);
    *link->internal =
        (InputFile){FILE_INTERNAL, "<internal>", .is_parsed = true, .is_loaded = true};
    roots_add_early(task, link);
    Resolver resolver = {task, link};
    VEC_EACH (input, link->inputs) {
        if (input->library)
            add_library(&resolver, input->library);
        else if (input->file->is_lazy)
            add_lazy(&resolver, input);
        else
            load(&resolver, input->file);
    }
    roots_add_late(task, link);
    blame_dropped_groups(&resolver);
    link->is_dynamic = config_is_pic(link->config) || link->shared_objects.count;
}
