// Hands each script and list to its parser. The texts are kept, because a link changes its trees,
// so each target of a device link parses them again; and a pipe cannot be read twice.
#include "input/texts.h"

struct InputText {
    TextKind kind;
    const Source *source;
};

void parse_text(Task *task, Link *link, TextKind kind, const Source *source) {
    VEC_PUSH(task, link->texts, (struct InputText){kind, source});
    switch (kind) {
    case TEXT_SCRIPT:
        script_parse(task, &link->script, source, &link->config->library_dirs);
        break;
    case TEXT_DEFSYM:
        script_parse_defsym(task, &link->script, source);
        break;
    case TEXT_VERSIONS:
        script_parse_versions(task, &link->script, source);
        break;
    case TEXT_SYMBOL_LIST:
        script_parse_dynamic_list(task, &link->script, source);
        break;
    case TEXT_RETAINED:
        script_parse_retained(task, &link->script, source);
        break;
    case TEXT_SYMBOL_ORDER:
        link->symbol_order = source;
        break;
    }
}

void read_scripts_again(Task *task, Link *link, const Link *outer) {
    VEC_EACH (text, outer->texts)
        parse_text(task, link, text->kind,
                   source_new(task, text->source->name, text->source->text));
    if (!task->error_count)
        diag_take(task); // The outer link has given these warnings.
}
