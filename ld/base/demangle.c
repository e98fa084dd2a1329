// Demangles C++ names with libiberty.
//
// Its callback interface allocates nothing, so a failure may unwind through it. But it keeps the
// name's whole tree on the stack and walks it by recursion, which takes up to megabytes. So each
// name is given the stack that the worst name of its length could need.
#include "base/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <demangle.h>

enum {
    MAX_MANGLED = 64 << 10,
    // A name can refer to its own parts, and so double its text every few bytes.
    TEXT_FOR_ANY_NAME = 64 << 10,
    TEXT_PER_BYTE = 256,

    STACK_FOR_ANY_NAME = 16 << 10,
    STACK_PER_BYTE = 320,  // The tree, and the parser's recursion.
    STACK_PER_LEVEL = 768, // Of the printer's recursion, which visits a node at most twice.
    MOST_LEVELS = 1024,    // The printer gives up there.
    STACK_PER_PAIR = 64,   // Of a template and a reference; the printer has a table of them.
    MAX_STACK = 256 << 20,
};

typedef struct {
    Task *task;
    Str mangled;
    Buffer *text;
    size_t end; // The most that `text` may hold.
    jmp_buf too_long;
    bool is_done;
} Demangling;

static void collect(const char *piece, size_t size, void *arg) {
    Demangling *demangling = arg;
    if (size > demangling->end - demangling->text->count)
        longjmp(demangling->too_long, 1);
    buffer_add(demangling->task, demangling->text, piece, size);
}

static void run_demangler(Task *task, void *arg) {
    (void)task;
    Demangling *demangling = arg;
    char mangled[demangling->mangled.size + 1];
    memcpy(mangled, demangling->mangled.data, demangling->mangled.size);
    mangled[demangling->mangled.size] = '\0';
    if (!setjmp(demangling->too_long))
        demangling->is_done = cplus_demangle_v3_callback(
            mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, collect, demangling);
}

// Arguments of a template start with I. A reference to a parameter is R or O, and then T or S.
static size_t stack_needed(Str name) {
    size_t templates = 0, references = 0;
    for (const char *at = name.data; at + 1 < name.data + name.size; at++) {
        templates += *at == 'I';
        references += (at[0] == 'R' || at[0] == 'O') && (at[1] == 'T' || at[1] == 'S');
    }
    return STACK_FOR_ANY_NAME + STACK_PER_BYTE * name.size +
           STACK_PER_LEVEL * min_u64(4 * name.size, MOST_LEVELS) +
           STACK_PER_PAIR * templates * references;
}

// Adds nothing and returns false if the name is not mangled, or is beyond the limits.
static bool append_demangled(Task *task, Buffer *text, const char *name) {
    if (!text_after(name, "_Z"))
        return false;
    Str mangled = str_of(name);
    Str suffix = str_ends_with(mangled, STR(".kd")) ? STR(".kd") : STR("");
    mangled.size -= suffix.size;
    size_t start = text->count, stack = stack_needed(mangled);
    Demangling demangling = {task, mangled, text,
                             start + TEXT_FOR_ANY_NAME + TEXT_PER_BYTE * mangled.size};
    if (mangled.size <= MAX_MANGLED && stack <= MAX_STACK)
        task_with_stack(task, stack, run_demangler, &demangling);
    if (demangling.is_done)
        buffer_add(task, text, suffix.data, suffix.size);
    else
        text->count = start;
    return demangling.is_done;
}

const char *demangle(Task *task, const char *name) {
    char room[4096]; // A text that outgrows it moves to the arena.
    Buffer text = {room, 0, sizeof room};
    if (!append_demangled(task, &text, name))
        return name;
    return text.items == room ? arena_copy(task, buffer_str(&text)) : buffer_text(task, &text);
}

void demangle_into(Task *task, Buffer *buffer, const char *name) {
    size_t start = buffer->count;
    if (!append_demangled(task, buffer, name)) {
        buffer_add_printable(task, buffer, str_of(name));
        return;
    }
    Str text = str_skip(buffer_str(buffer), start);
    if (printable_prefix(text) < text.size) {
        text.data = arena_copy(task, text);
        buffer->count = start;
        buffer_add_printable(task, buffer, text);
    }
}
