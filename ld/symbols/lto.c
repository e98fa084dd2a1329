// Has the loaded bitcode compiled, and puts the resulting objects in its place.
//
// Until now each bitcode file has taken part in resolution as if it were an object. Here its
// definitions become undefined again, and the compiled objects are loaded like any other, after all
// the rest. A name that the compiler has dropped ends as if no file had mentioned it.
#include "symbols/lto.h"

#include "input/bitcode.h"
#include "input/format.h"
#include "input/object.h"
#include "symbols/intern.h"
#include "symbols/lto_resolutions.h"
#include "symbols/precedence.h"
#include "symbols/resolve.h"

static const InputFile *first_bitcode(const Link *link) {
    VEC_EACH (file, link->objects)
        if ((*file)->kind == FILE_BITCODE)
            return *file;
    return NULL;
}

static void warn_of_idle_options(Task *task, const Link *link) {
    static const char *const instead_of_linking[] = {"thinlto-index-only", "emit-llvm", "emit-asm"};
    VEC_EACH (option, link->config->lto_options)
        for (size_t i = 0; i < COUNT(instead_of_linking); i++)
            if (text_after(*option, instead_of_linking[i]))
                diag_warn(task, MSG_NO_BITCODE,
                          "the LTO option %s has no bitcode to work on, so %s is linked as usual; "
                          "compile with -flto",
                          instead_of_linking[i], link->output_path);
}

static FileVec take_bitcode(Task *task, Link *link) {
    FileVec taken = {0};
    size_t kept = 0;
    VEC_EACH (file, link->objects) {
        if ((*file)->kind == FILE_BITCODE)
            VEC_PUSH(task, taken, *file);
        else
            link->objects.items[kept++] = *file;
    }
    link->objects.count = kept;
    return taken;
}

// The members of one COMDAT can end up in several compiled objects, and all of them count.
static void release_groups(const InputFile *file) {
    for (const Group *group = file->groups; group < file->groups + file->group_count; group++)
        if (group->is_comdat && group->is_kept)
            symbol_change_flags(group->key, 0, SYMBOL_GROUP_TAKEN);
}

// The file stays on as each name's provider. That tells a version script that the name did exist,
// should the compiler drop it.
static void withdraw(InputFile *file) {
    release_groups(file);
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        Symbol *symbol = file_own_global(file, i);
        if (symbol && symbol_is_defined(symbol)) {
            symbol->kind = SYMBOL_UNDEFINED;
            symbol->binding = STB_GLOBAL;
            symbol->provider = file;
            symbol->value = 0;
        }
    }
}

static void load_compiled(Task *task, Link *link, Str image, size_t number) {
    InputFile *file = NEW(task, InputFile);
    file->name = number ? text_printf(task, "%s.lto.%zu.o", link->output_path, number)
                        : text_printf(task, "%s.lto.o", link->output_path);
    file->bytes = image;
    file->is_from_bitcode = true;
    if (format_of(image) == FORMAT_ELF)
        format_identify_elf(task, file);
    if (format_of(image) != FORMAT_ELF || file->kind != FILE_OBJECT)
        diag_fail(task, MSG_LTO_FAILED, "%s: LLVM made no relocatable object", file->name);
    if (number == 0 && !target_id_of(file->target).mach) {
        diag_warn(task, MSG_LTO_NO_PROCESSOR,
                  "the bitcode was compiled for no processor, so no GPU will load the output");
        diag_note(task, "name one with --mcpu");
    }
    object_parse(task, link->config, file);
    intern_file(task, link, file);
    resolve_file(task, link, file);
    release_groups(file);
}

// A name that bitcode was the first to mention is now listed under this object. If the object's own
// definition lost to one that the compiler has since dropped, it counts again.
static void take_over_symbols(Task *task, Link *link, InputFile *file) {
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        Symbol *symbol = file_global(file, i);
        if (symbol->file->kind == FILE_BITCODE) {
            symbol->file = file;
            symbol->index = i;
        }
        const Section *home = file_symbol_section(file, i);
        if (symbol->kind == SYMBOL_UNDEFINED && home && section_state(home) != SECTION_DISCARDED)
            precedence_offer(task, link, file, i);
    }
}

// The names that still belong to bitcode go to the linker's own file if anything needs them.
static void give_up_symbols(Task *task, Link *link, const InputFile *file) {
    for (uint32_t i = file->first_global; i < file->symbol_count; i++) {
        Symbol *symbol = file_own_global(file, i);
        if (!symbol)
            continue;
        if (symbol->kind == SYMBOL_SHARED ||
            symbol_has(symbol, SYMBOL_IN_OBJECT | SYMBOL_WRAPPED)) {
            link_adopt(task, link, symbol);
        } else {
            symbol->kind = SYMBOL_UNSEEN;
            symbol->file = NULL;
        }
    }
}

// Code generation can add a call to a name that an archive's bitcode defines.
static void check_late_bitcode(Task *task, const Link *link) {
    const InputFile *late = first_bitcode(link);
    if (!late)
        return;
    diag_error(task, MSG_LTO_FAILED,
               "%s is bitcode, but was not needed until after code generation",
               file_label(task, late));
    diag_note(task, "link with -u %s to load it in time", late->extracted_for->name);
    task_unwind(task);
}

void compile_bitcode(Task *task, Link *link) {
    FileVec files = take_bitcode(task, link);
    if (!files.count) {
        warn_of_idle_options(task, link);
        return;
    }
    lto_decide_resolutions(task, link, files);
    ObjectImages images = link->lto->compile(task, link, files);
    if (link->is_finished)
        return;
    VEC_EACH (file, files)
        withdraw(*file);
    for (size_t i = 0; i < images.count; i++)
        load_compiled(task, link, images.items[i], i);
    check_late_bitcode(task, link);
    VEC_EACH (file, link->objects)
        take_over_symbols(task, link, *file);
    VEC_EACH (root, link->roots)
        if ((*root)->file->kind == FILE_BITCODE)
            link_adopt(task, link, *root);
    VEC_EACH (file, files)
        give_up_symbols(task, link, *file);
}
