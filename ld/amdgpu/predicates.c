// Answers feature predicates. Code asks a question about the final target by referring to an
// undefined symbol, such as __amdgpu_has_dpp, and the linker defines it as the constant 0 or 1.
#include "amdgpu/gpu.h"
#include "symbols/define.h"
#include "target/features.h"

static void refuse(Task *task, const Symbol *symbol, MessageId id, const char *cause) {
    bool in_file = symbol->file && symbol->file->kind == FILE_OBJECT;
    diag_error(task, id, "%s%scannot answer %s: %s", in_file ? file_label(task, symbol->file) : "",
               in_file ? ": " : "", symbol->name, cause);
}

// A family's name asks whether the target is a member, or is that generic target.
static bool ask_processor(Task *task, const Processor *target, const Symbol *symbol,
                          const char *name) {
    const Processor *asked = processor_by_name(str_of(name));
    if (!asked) {
        char *dashed = arena_copy(task, str_of(name));
        for (char *at = dashed; (at = strchr(at, '_'));)
            *at = '-';
        asked = processor_by_name(str_of(dashed));
    }
    if (!asked) {
        refuse(task, symbol, MSG_UNKNOWN_PREDICATE,
               text_printf(task, "there is no processor '%s'", name));
        return false;
    }
    if (processor_is_generic(asked))
        return target->family == asked->mach;
    if (processor_is_generic(target)) {
        refuse(task, symbol, MSG_OPEN_PREDICATE,
               text_printf(task, "the output is for %s, which runs on a family of processors",
                           target->name));
        diag_note(task, "finalise it for one of them with --mcpu, or ask for a feature");
    }
    return target == asked;
}

static bool ask_feature(Task *task, const Processor *target, const Symbol *symbol,
                        const char *name) {
    const Feature *feature = feature_by_name(str_of(name));
    if (!feature) {
        refuse(task, symbol, MSG_UNKNOWN_PREDICATE,
               text_printf(task, "there is no feature '%s'", name));
        diag_note(task, "write the name of LLVM's target feature, with '_' for '-'");
        return false;
    }
    if (!processor_is_generic(target))
        return feature_is_in(feature, target);

    const Processor *with = NULL, *without = NULL, *member;
    for (size_t i = 0; (member = processor_at(i)); i++)
        if (member->family == target->mach && member != target)
            *(feature_is_in(feature, member) ? &with : &without) = member;
    if (with && without) {
        refuse(task, symbol, MSG_OPEN_PREDICATE,
               text_printf(task,
                           "the output is for %s, in which %s has the feature and %s lacks it",
                           target->name, with->name, without->name));
        diag_note(task, "finalise it for one processor with --mcpu");
    }
    return with;
}

static bool ask(Task *task, const Link *link, const Symbol *symbol) {
    const Processor *target = link->gpu->processor;
    if (!target) {
        refuse(task, symbol, MSG_OPEN_PREDICATE, "the output's header names no known processor");
        return false;
    }
    const char *processor = text_after(symbol->name, PREDICATE_PROCESSOR);
    const char *feature = text_after(symbol->name, PREDICATE_FEATURE);
    return processor ? ask_processor(task, target, symbol, processor)
                     : ask_feature(task, target, symbol, feature);
}

void resolve_predicates(Task *task, Link *link) {
    VEC_EACH (it, link->gpu->predicates) {
        Symbol *symbol = *it;
        if (symbol_is_defined(symbol) || !name_is_predicate(symbol->name))
            continue; // The user has answered it, or --wrap has renamed it.
        define_symbol(task, link, symbol, NULL, ask(task, link, symbol), STV_HIDDEN);
        symbol_mark(symbol, SYMBOL_PREDICATE);
    }
}
