// Demangles C++ names with libiberty, through its callback interface, which allocates nothing.
#include "base/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

// The demangler's stack grows with the name, and its output can grow much faster than that.
enum { MAX_MANGLED = 1024, MAX_DEMANGLED = 16384 };

typedef struct {
    size_t size;
    jmp_buf overflow;
    char text[MAX_DEMANGLED];
} Collector;

// Jumping out is safe here: the demangler keeps everything on the stack.
static void collect(const char *piece, size_t size, void *arg) {
    Collector *collector = arg;
    if (size > MAX_DEMANGLED - collector->size)
        longjmp(collector->overflow, 1);
    memcpy(collector->text + collector->size, piece, size);
    collector->size += size;
}

static bool run_demangler(const char *mangled, Str suffix, Collector *collector) {
    collector->size = 0;
    if (setjmp(collector->overflow))
        return false;
    if (!cplus_demangle_v3_callback(mangled, DMGL_PARAMS | DMGL_ANSI, collect, collector))
        return false;
    collect(suffix.data, suffix.size, collector);
    return true;
}

// Returns `name` itself, or the collector's text.
static Str readable(const char *name, Collector *collector) {
    Str whole = str_of(name);
    if (!text_after(name, "_Z") || whole.size > MAX_MANGLED)
        return whole;
    Str suffix = str_ends_with(whole, STR(".kd")) ? STR(".kd") : STR("");
    char stem[MAX_MANGLED + 1];
    *(char *)mempcpy(stem, name, whole.size - suffix.size) = '\0';
    return run_demangler(stem, suffix, collector) ? (Str){collector->text, collector->size} : whole;
}

const char *demangle(Task *task, const char *name) {
    Collector collector;
    Str text = readable(name, &collector);
    return text.data == name ? name : arena_copy(task, text);
}

void demangle_into(Task *task, Buffer *buffer, const char *name) {
    Collector collector;
    buffer_add_printable(task, buffer, readable(name, &collector));
}
