// A map file demangles every symbol, and with libiberty that takes longer than the link.
//
// Without function types, arrays and expressions, a type reads from left to right in the order in
// which it is mangled. So there is no tree here, and a substitution is a copy of earlier text.
// Anything else is left to libiberty, against which a test compares this on random names.
#include "base/demangle_quick.h"

enum { TEXT_ROOM = 4096, MOST_SUBSTITUTIONS = 36, MOST_ARGUMENTS = 32, MOST_DEPTH = 32 };

typedef struct {
    const char *at;
    size_t size, depth;
    size_t substitution_count, argument_count;
    bool is_past_name; // Only then is it known what T_ means.
    Str substitutions[MOST_SUBSTITUTIONS];
    Str arguments[MOST_ARGUMENTS]; // The function's own template arguments.
    char text[TEXT_ROOM];
} Reader;

// What the function's name says about its type.
typedef struct {
    bool has_return_type, is_const;
} Traits;

// By letter. `suffix` marks a literal of the type.
static const struct {
    const char *name, *suffix;
} builtins['z' + 1] = {
    ['a'] = {"signed char"},
    ['b'] = {"bool"},
    ['c'] = {"char"},
    ['d'] = {"double"},
    ['f'] = {"float"},
    ['h'] = {"unsigned char"},
    ['i'] = {"int", ""},
    ['j'] = {"unsigned int", "u"},
    ['l'] = {"long", "l"},
    ['m'] = {"unsigned long", "ul"},
    ['s'] = {"short"},
    ['t'] = {"unsigned short"},
    ['v'] = {"void"},
    ['x'] = {"long long", "ll"},
    ['y'] = {"unsigned long long", "ull"},
};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static inline bool take(Reader *reader, const char *text) {
    const char *rest = text_after(reader->at, text);
    reader->at = rest ? rest : reader->at;
    return rest;
}

static inline bool put(Reader *reader, Str text) {
    if (text.size > TEXT_ROOM - reader->size)
        return false;
    memcpy(reader->text + reader->size, text.data, text.size);
    reader->size += text.size;
    return true;
}

static Str since(const Reader *reader, size_t start) {
    return (Str){reader->text + start, reader->size - start};
}

// Those past the table cannot be named by one digit, and longer numbers are not read.
static bool remember(Reader *reader, size_t start) {
    if (reader->substitution_count < MOST_SUBSTITUTIONS)
        reader->substitutions[reader->substitution_count++] = since(reader, start);
    return true;
}

static bool read_identifier(Reader *reader, Str *name) {
    size_t size = 0;
    for (; is_digit(*reader->at) && size < TEXT_ROOM; reader->at++)
        size = size * 10 + (size_t)(*reader->at - '0');
    if (size == 0 || strnlen(reader->at, size) < size || text_after(reader->at, "_GLOBAL_"))
        return false;
    *name = (Str){reader->at, size};
    reader->at += size;
    return true;
}

// After S or T: "_" is the first entry, and "0_" the second.
static bool put_entry(Reader *reader, const Str *table, size_t count, bool takes_letters) {
    char c = *reader->at;
    bool is_letter = takes_letters && c >= 'A' && c <= 'Z';
    size_t index = is_digit(c) ? 1 + (size_t)(c - '0') : is_letter ? 11 + (size_t)(c - 'A') : 0;
    reader->at += index > 0;
    return take(reader, "_") && index < count && put(reader, table[index]);
}

static bool read_literal(Reader *reader) {
    if (take(reader, "b0E"))
        return put(reader, STR("false"));
    if (take(reader, "b1E"))
        return put(reader, STR("true"));
    const char *suffix = is_lower(*reader->at) ? builtins[(uint8_t)*reader->at++].suffix : NULL;
    if (!suffix || (take(reader, "n") && !put(reader, STR("-"))))
        return false;
    Str digits = {reader->at, 0};
    for (; is_digit(*reader->at); reader->at++)
        digits.size++;
    return digits.size && put(reader, digits) && put(reader, str_of(suffix)) && take(reader, "E");
}

static bool read_type(Reader *reader);

// After I. The last list in the function's own name is the one that T_ refers to.
static bool read_template_arguments(Reader *reader, bool are_own) {
    size_t count = 0;

    do {
        if (count == MOST_ARGUMENTS || !put(reader, count ? STR(", ") : STR("<")))
            return false;
        size_t start = reader->size;
        if (!(take(reader, "L") ? read_literal(reader) : read_type(reader)))
            return false;
        if (are_own)
            reader->arguments[count] = since(reader, start);
        count++;
    } while (!take(reader, "E"));
    if (are_own)
        reader->argument_count = count;
    return put(reader, reader->text[reader->size - 1] == '>' ? STR(" >") : STR(">"));
}

// After N. `traits` is null within a type.
static bool read_nested_name(Reader *reader, Traits *traits) {
    size_t start = reader->size;
    if (traits)
        traits->is_const = take(reader, "K");
    if (take(reader, "St") ? !put(reader, STR("std"))
                           : take(reader, "S") && !put_entry(reader, reader->substitutions,
                                                             reader->substitution_count, true))
        return false;
    if (str_ends_with(since(reader, start), STR(" const")))
        return false;
    Str last = {0};
    for (bool is_structor = false, is_template = false;; remember(reader, start)) {
        is_template = !is_template && reader->size > start && take(reader, "I");
        if (is_template) {
            if (!read_template_arguments(reader, traits))
                return false;
        } else {
            bool is_destructor = take(reader, "D0") || take(reader, "D1") || take(reader, "D2");
            is_structor = is_destructor || take(reader, "C1") || take(reader, "C2");
            if (!(is_structor ? last.size > 0 : read_identifier(reader, &last)) ||
                (reader->size > start && !put(reader, is_destructor ? STR("::~") : STR("::"))) ||
                !put(reader, last))
                return false;
        }
        if (!take(reader, "E"))
            continue;
        if (traits) {
            traits->has_return_type = is_template && !is_structor;
            reader->argument_count = is_template ? reader->argument_count : 0;
        }
        return true;
    }
}

static bool read_name(Reader *reader, Traits *traits) {
    if (take(reader, "N"))
        return read_nested_name(reader, traits);
    size_t start = reader->size;
    Str name;
    if ((take(reader, "St") && !put(reader, STR("std::"))) || !read_identifier(reader, &name) ||
        !put(reader, name))
        return false;
    if (!take(reader, "I"))
        return true;
    if (traits)
        traits->has_return_type = true;
    return remember(reader, start) && read_template_arguments(reader, traits);
}

// Qualifiers that meet their like are merged or reordered, which is libiberty's business.
static bool read_modified(Reader *reader, Str modifier) {
    if (!read_type(reader))
        return false;
    Str type = since(reader, 0);
    bool is_repeat = modifier.data[0] == ' ' && str_ends_with(type, STR(" const"));
    return !is_repeat && !str_ends_with(type, STR("&")) && put(reader, modifier);
}

static bool read_compound_type(Reader *reader, size_t start) {
    Str qualifier;
    if (take(reader, "P"))
        return read_modified(reader, STR("*"));
    if (take(reader, "R"))
        return read_modified(reader, STR("&"));
    if (take(reader, "O"))
        return read_modified(reader, STR("&&"));
    if (take(reader, "K"))
        return read_modified(reader, STR(" const"));
    if (take(reader, "U"))
        return read_identifier(reader, &qualifier) && read_type(reader) && put(reader, STR(" ")) &&
               put(reader, qualifier);
    if (take(reader, "T"))
        return reader->is_past_name &&
               put_entry(reader, reader->arguments, reader->argument_count, false) &&
               *reader->at != 'I';
    if (reader->size > start)
        return take(reader, "I") && read_template_arguments(reader, false);
    return read_name(reader, NULL);
}

static bool read_type(Reader *reader) {
    if (is_lower(*reader->at)) {
        const char *name = builtins[(uint8_t)*reader->at++].name;
        return name && put(reader, str_of(name));
    }
    size_t start = reader->size;
    if (!text_after(reader->at, "St") && take(reader, "S")) {
        if (!put_entry(reader, reader->substitutions, reader->substitution_count, true))
            return false;
        if (*reader->at != 'I')
            return true;
    }
    if (++reader->depth > MOST_DEPTH || !read_compound_type(reader, start))
        return false;
    reader->depth--;
    return remember(reader, start);
}

static bool read_parameters(Reader *reader, bool is_const) {
    if (!put(reader, STR("(")))
        return false;
    for (bool is_first = true; !(is_first && text_equal(reader->at, "v")); is_first = false) {
        if ((!is_first && !put(reader, STR(", "))) || !read_type(reader))
            return false;
        if (!*reader->at)
            break;
    }
    return put(reader, is_const ? STR(") const") : STR(")"));
}

size_t demangle_quick(const char *mangled, char *to, size_t room) {
    Reader reader;
    reader.at = mangled;
    reader.size = reader.depth = reader.substitution_count = reader.argument_count = 0;
    reader.is_past_name = false;
    Traits traits = {0};
    if (!take(&reader, "_Z") || !read_name(&reader, &traits) || (!*reader.at && traits.is_const))
        return 0;
    reader.is_past_name = true;
    Str name = since(&reader, 0);
    bool is_function = *reader.at;
    if (is_function && traits.has_return_type && !(read_type(&reader) && put(&reader, STR(" "))))
        return 0;
    Str result = since(&reader, name.size);
    if ((is_function && !read_parameters(&reader, traits.is_const)) || reader.size > room)
        return 0;
    Str parameters = since(&reader, name.size + result.size);
    memcpy(mempcpy(mempcpy(to, result.data, result.size), name.data, name.size), parameters.data,
           parameters.size);
    return reader.size;
}
