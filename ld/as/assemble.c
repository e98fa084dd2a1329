// Assembles a text: one pass over its statements, then the fixups, then the object file.
#include "as/control.h"
#include "as/directives.h"
#include "as/expr.h"
#include "as/fixups.h"
#include "as/gpu.h"
#include "as/object.h"
#include "as/sections.h"
#include "as/symbols.h"

static void read_labels(Assembler *as) {
    for (Token ahead = lex_peek(as); token_is(&ahead, ":"); ahead = lex_peek(as)) {
        Token label = as->token;
        if (is_skipping(as)) {
            lex_advance(as);
        } else if (label.kind == TOKEN_INTEGER) {
            define_numbered_label(as, label.value, label.place);
            lex_advance(as);
        } else {
            define_label(as, parse_symbol(as), label.place);
        }
        lex_advance(as);
    }
}

// Directives and mnemonics may be written in either case.
static Str lower_case(Assembler *as, Str name) {
    char *copy = NULL;
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] >= 'A' && name.data[i] <= 'Z') {
            copy = copy ? copy : arena_copy(as->task, name);
            copy[i] |= 0x20;
        }
    }
    return copy ? (Str){copy, name.size} : name;
}

static void run_named(Assembler *as, Str name) {
    Str word = lower_case(as, name);
    if ((!is_skipping(as) && run_macro(as, name)) || run_directive(as, word))
        return;
    if (is_skipping(as))
        lex_skip_statement(as);
    else if (word.data[0] == '.')
        as_fail(as, as->statement, "directive '%.*s' is unknown or not supported", STR_ARG(name));
    else
        assemble_instruction(as, word);
}

static bool belongs_to_block(const Assembler *as, Str name) {
    return !is_skipping(as) && !strmap_get(&as->macros, name) && !is_control_directive(as, name);
}

static void read_statement(Assembler *as, void *unused) {
    (void)unused;
    lex_advance(as);
    read_labels(as);
    if (is_skipping(as) && as->token.kind != TOKEN_NAME)
        lex_skip_statement(as);
    if (lex_at_end(as))
        return;
    as->statement = as->token.place;
    Str name = lex_name(as, "a label, a directive or an instruction");
    // The rest of a name such as "café" is the fault, and not its first part.
    if (!is_skipping(as) && as->token.kind == TOKEN_BAD &&
        as->token.text.data == name.data + name.size)
        lex_expect_end(as);
    if (!is_skipping(as) && lex_accept(as, "="))
        define_variable(as, name, as->statement, false);
    else if (as->kernel && belongs_to_block(as, name))
        kernel_statement(as, name);
    else if (as->info && belongs_to_block(as, name))
        info_statement(as, name);
    else
        run_named(as, name);
    lex_expect_end(as);
}

static void read_text(Assembler *as, const Text *text) {
    as->next = (Place){text, 0};
    while (!as->stopped) {
        if (as->pending.text) {
            VEC_PUSH(as->task, as->suspended, as->next);
            as->next = as->pending;
            as->pending.text = NULL;
        } else if (as->next.offset < as->next.text->source.text.size) {
            as_try(as, read_statement, NULL);
            lex_skip_statement(as);
        } else if (as->suspended.count) {
            as->next = as->suspended.items[--as->suspended.count];
        } else {
            break;
        }
    }
}

static void check_closed(Assembler *as, void *unused) {
    (void)unused;
    if (as->conditions.count)
        as_fail(as, as->conditions.items[as->conditions.count - 1].place, "no .endif closes this");
    if (as->kernel || as->info)
        as_fail(as, as->block, "no %s closes this",
                as->kernel ? ".end_amdhsa_kernel" : ".end_amdgpu_info");
}

static void define_from_option(Assembler *as, void *definition) {
    as->next = (Place){text_of_file(as, "--defsym", str_of(*(const char **)definition)), 0};
    lex_advance(as);
    Place place = as->token.place;
    Str name = lex_name(as, "a symbol name");
    lex_expect(as, "=");
    define_variable(as, name, place, false);
    lex_expect_end(as);
}

typedef struct {
    const AsOptions *options;
    const char *name;
    Str text;
    Str *object;
} Request;

static void assemble(Task *task, void *arg) {
    const Request *request = arg;
    Assembler *as = NEW(task, Assembler);
    *as = (Assembler){task, request->options};
    const Text *text = text_of_file(as, request->name, request->text);
    choose_target(as);
    index_directives(as);
    index_instructions(as);
    as->at.current = section_named(as, STR(".text"), (Place){text, 0});
    as->at.current->align = 4;

    VEC_EACH (definition, as->options->definitions)
        as_try(as, define_from_option, (void *)definition);
    as->token.kind = TOKEN_END;
    read_text(as, text);
    as_try(as, check_closed, NULL);
    finish_symbols(as);
    resolve_fixups(as);
    if (as->errors)
        task_unwind(task);
    *request->object = write_object(as);
}

bool as_assemble(Task *task, const AsOptions *options, const char *name, Str text, Str *object) {
    return task_run(task, assemble, &(Request){options, name, text, object});
}
