// A reader of JSON (RFC 8259), for baselines.
#include "amdgpu/report_json.h"

#include "base/diag.h"
#include "base/number.h"

enum { MAX_DEPTH = 64, END_OF_TEXT = -1 };

void json_reject(const JsonReader *json, const char *cause) {
    size_t line = 1, line_start = 0;
    for (size_t i = 0; i < json->at; i++) {
        if (json->text.data[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    }
    diag_error(json->task, MSG_BAD_BASELINE, "%s:%zu:%zu: not a kernel report: %s", json->path,
               line, json->at - line_start + 1,
               json->at < json->text.size ? cause : "it ends early");
    diag_note(json->task, "make a baseline with amdgpu-inspect --json, or with --kernel-report");
    task_unwind(json->task);
}

JsonReader json_start(Task *task, const char *path, Str text) {
    JsonReader json = {task, path, text};
    if (str_starts_with(text, STR("\xef\xbb\xbf")))
        json.text = str_skip(text, 3);
    if (str_starts_with(text, STR("\xff\xfe")) || str_starts_with(text, STR("\xfe\xff")))
        diag_fail(task, MSG_BAD_TEXT, "%s is UTF-16, as PowerShell's > writes; save it as UTF-8",
                  path);
    return json;
}

// The next byte that is not white space.
static int peek(JsonReader *json) {
    for (; json->at < json->text.size; json->at++) {
        char c = json->text.data[json->at];
        if (c != ' ' && c != '\n' && c != '\t' && c != '\r')
            return (uint8_t)c;
    }
    return END_OF_TEXT;
}

static bool take(JsonReader *json, Str token) {
    bool is_there =
        peek(json) != END_OF_TEXT && str_starts_with(str_skip(json->text, json->at), token);
    json->at += is_there ? token.size : 0;
    return is_there;
}

void json_finish(JsonReader *json) {
    if (peek(json) != END_OF_TEXT)
        json_reject(json, "text follows its end");
}

void json_enter(JsonReader *json, char bracket) {
    if (!take(json, (Str){&bracket, 1}))
        json_reject(json, bracket == '{' ? "expected '{'" : "expected '['");
    json->is_at_start = true;
}

static bool next_before(JsonReader *json, Str bracket) {
    bool is_first = json->is_at_start;
    json->is_at_start = false;
    if (take(json, bracket))
        return false;
    if (!is_first && !take(json, STR(",")))
        json_reject(json, bracket.data[0] == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
    return true;
}

bool json_next_item(JsonReader *json) {
    return next_before(json, STR("]"));
}

bool json_next_key(JsonReader *json, Str *key) {
    if (!next_before(json, STR("}")))
        return false;
    *key = json_string(json);
    if (!take(json, STR(":")))
        json_reject(json, "expected ':'");
    return true;
}

// The four digits of \u.
static uint32_t read_code_unit(JsonReader *json) {
    uint64_t unit;
    if (json->text.size - json->at < 4 ||
        !number_parse((Str){json->text.data + json->at, 4}, 16, &unit))
        json_reject(json, "expected four hexadecimal digits");
    json->at += 4;
    return (uint32_t)unit;
}

static void add_code_point(JsonReader *json) {
    uint32_t point = read_code_unit(json);
    if (point >> 10 == 0xd800 >> 10 &&
        str_starts_with(str_skip(json->text, json->at), STR("\\u"))) {
        json->at += 2;
        point = 0x10000 + ((point & 0x3ff) << 10 | (read_code_unit(json) & 0x3ff));
    }
    unsigned more = (unsigned)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    VEC_PUSH(json->task, json->unescaped, (char)((more ? 0xff80 >> more : 0) | point >> 6 * more));
    while (more--)
        VEC_PUSH(json->task, json->unescaped, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

static void add_escape(JsonReader *json) {
    static const char letters[] = "\"\\/bfnrtu", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = json->at < json->text.size
                             ? memchr(letters, json->text.data[json->at], sizeof letters - 1)
                             : NULL;
    if (!letter)
        json_reject(json, "a string has an unknown escape");
    json->at++;
    if (*letter == 'u')
        add_code_point(json);
    else
        VEC_PUSH(json->task, json->unescaped, meanings[letter - letters]);
}

Str json_string(JsonReader *json) {
    if (!take(json, STR("\"")))
        json_reject(json, "expected a string");
    json->unescaped.count = 0;
    for (const char *text = json->text.data;;) {
        size_t start = json->at, at = start;
        while (at < json->text.size && text[at] != '"' && text[at] != '\\' && text[at] != '\n')
            at++;
        json->at = at;
        if (at == json->text.size || text[at] == '\n')
            json_reject(json, "a string is not closed");
        json->at++;
        if (text[at] == '"' && !json->unescaped.count)
            return (Str){text + start, at - start};
        buffer_add(json->task, &json->unescaped, text + start, at - start);
        if (text[at] == '"')
            return buffer_str(&json->unescaped);
        add_escape(json);
    }
}

// The characters of a number, without checking their order.
static Str take_numeral(JsonReader *json) {
    static const char marks[] = "0123456789+-.eE";
    peek(json);
    size_t start = json->at;
    while (json->at < json->text.size && memchr(marks, json->text.data[json->at], sizeof marks - 1))
        json->at++;
    return (Str){json->text.data + start, json->at - start};
}

bool json_number(JsonReader *json, uint64_t *number) {
    if (take(json, STR("null")))
        return false;
    if ((*number = take(json, STR("true"))) || take(json, STR("false")))
        return true;
    Str numeral = take_numeral(json);
    if (!number_parse(numeral, 10, number)) {
        json->at -= numeral.size;
        json_reject(json, "expected a whole number");
    }
    return true;
}

void json_skip(JsonReader *json) {
    uint64_t in_object = 0; // A bit for each open bracket, the innermost lowest.
    unsigned depth = 0;
    do {
        int c = peek(json);
        if (c == '{' || c == '[') {
            if (++depth > MAX_DEPTH)
                json_reject(json, "values are nested more than 64 deep");
            in_object = in_object << 1 | (c == '{');
            json_enter(json, (char)c);
        } else if (c == '"') {
            json_string(json);
        } else if (!take(json, STR("null")) && !take(json, STR("true")) &&
                   !take(json, STR("false")) && !take_numeral(json).size) {
            json_reject(json, "expected a value");
        }
        for (Str key; depth && !(in_object & 1 ? json_next_key(json, &key) : json_next_item(json));
             depth--)
            in_object >>= 1;
    } while (depth);
}
