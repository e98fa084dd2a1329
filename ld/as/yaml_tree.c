// Builds a tree from libyaml's events. A plain scalar takes the type that its text suggests.
#include "as/yaml_tree.h"

#include "as/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <yaml.h>

enum { MAX_YAML_DEPTH = 64 };

// Released by the job, since an error unwinds past it.
typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    Document document;
} Reader;

static void release_reader(void *state) {
    Reader *reader = state;
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
}

static Place place_at(const Document *document, size_t line, size_t column) {
    Place place = document->start;
    Str text = place.text->source.text;
    while (line--)
        place.offset = line_after(text, place.offset);
    place.offset = min_u64(place.offset + column, text.size);
    return place;
}

void document_fail(const Document *document, const Node *node, const char *cause) {
    as_fail(document->as, place_at(document, node->line, node->column), "metadata: %s", cause);
}

static yaml_event_type_t next_event(Reader *reader) {
    yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event))
        return reader->event.type;
    if (parser->error == YAML_MEMORY_ERROR)
        task_out_of_memory(reader->document.as->task);
    Place place =
        place_at(&reader->document, parser->problem_mark.line, parser->problem_mark.column);
    if (parser->error == YAML_READER_ERROR)
        place.offset = reader->document.start.offset + parser->problem_offset;
    bool at_tab = str_starts_with(str_skip(place.text->source.text, place.offset), STR("\t"));
    as_fail(reader->document.as, place, "metadata is not valid YAML: %s",
            at_tab ? "indent with spaces, not tabs" : parser->problem);
}

// C's forms, and "0o17" and "0b11". False if it needs more than 64 bits.
static bool read_magnitude(const char *digits, uint64_t *number, char **end) {
    int base = text_after(digits, "0o") ? 8 : text_after(digits, "0b") ? 2 : 0;
    errno = 0;
    *number = base && isdigit((unsigned char)digits[2]) ? strtoull(digits + 2, end, base)
                                                        : strtoull(digits, end, 0);
    return !errno;
}

// PAL's register numbers may be followed by a name: "0x2e12 (COMPUTE_PGM_RSRC1)".
static void classify(Node *node, bool is_key) {
    const char *text = node->text.data;
    if (!*text && !is_key) {
        node->kind = NODE_LIST;
        return;
    }
    if (text_equal(text, "true") || text_equal(text, "false")) {
        node->kind = NODE_BOOL;
        node->number = text[0] == 't';
        return;
    }
    bool negative = text[0] == '-';
    const char *digits = text + (negative || text[0] == '+');
    if (!isdigit((unsigned char)digits[*digits == '.']))
        return;
    char *end;
    if (read_magnitude(digits, &node->number, &end) &&
        (!negative || node->number <= (uint64_t)1 << 63) &&
        (!*end || (is_key && text_after(end, " (")))) {
        node->kind = negative && node->number ? NODE_NEGATIVE : NODE_UNSIGNED;
        node->number = negative ? -node->number : node->number;
        return;
    }
    node->real = strtod(text, &end);
    if (!*end)
        node->kind = NODE_FLOAT;
}

static void read_scalar(Reader *reader, Node *node, bool is_key) {
    const yaml_event_t *event = &reader->event;
    Str text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    const char *tag = (const char *)event->data.scalar.tag;
    node->kind = NODE_STRING;
    node->text = (Str){arena_copy(reader->document.as->task, text), text.size};
    if (tag && !text_equal(tag, "!str") && !text_equal(tag, YAML_STR_TAG))
        document_fail(&reader->document, node, "the only tag that is supported is !str");
    if (!tag && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
        classify(node, is_key);
}

static int compare_keys(const void *left, const void *right) {
    const Node *a = left, *b = right;
    if (a->kind != b->kind)
        return compare_u64(a->kind, b->kind);
    if (a->kind != NODE_STRING)
        return compare_u64(a->number, b->number);
    int order = memcmp(a->text.data, b->text.data, min_u64(a->text.size, b->text.size));
    return order ? order : compare_u64(a->text.size, b->text.size);
}

static void sort_map(const Reader *reader, Node *map) {
    Node *items = map->items.items;
    vec_sort(items, map->items.count / 2, 2 * sizeof(Node), compare_keys);
    for (size_t i = 0; i < map->items.count; i += 2) {
        if (items[i].kind > NODE_STRING || items[i].kind == NODE_FLOAT)
            document_fail(&reader->document, &items[i], "a key must be a string or an integer");
        if (i && compare_keys(&items[i - 2], &items[i]) == 0)
            document_fail(&reader->document, &items[items[i - 2].line > items[i].line ? i - 2 : i],
                          "the key is given twice");
    }
}

// From the current event to the end of its node.
static Node read_node(Reader *reader, unsigned depth, bool is_key) {
    const yaml_event_t *event = &reader->event;
    Node node = {.line = event->start_mark.line, .column = event->start_mark.column};
    if (depth > MAX_YAML_DEPTH)
        document_fail(&reader->document, &node, "lists and maps nest more than 64 deep");
    if (event->type == YAML_ALIAS_EVENT)
        document_fail(&reader->document, &node, "aliases are not supported");
    if (event->type == YAML_SCALAR_EVENT) {
        read_scalar(reader, &node, is_key);
        return node;
    }
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    node.kind = is_map ? NODE_MAP : NODE_LIST;
    while (next_event(reader) != (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT))
        VEC_PUSH(reader->document.as->task, node.items,
                 read_node(reader, depth + 1, is_map && node.items.count % 2 == 0));
    if (is_map)
        sort_map(reader, &node);
    return node;
}

// The assembler's comments may stand in the YAML too. Blanks keep every place where it was.
static Str without_comments(Task *task, Str text) {
    char *copy = arena_copy(task, text), quote = '\0';
    bool in_comment = false;
    for (char *at = copy; *at; at++) {
        if (*at == '\n' || *at == '\r') {
            in_comment = false;
            quote = '\0';
        } else if (in_comment || (!quote && (*at == ';' || text_after(at, "//")))) {
            in_comment = true;
            *at = ' ';
        } else if (quote == '"' && *at == '\\' && at[1]) {
            at++;
        } else if (*at == quote) {
            quote = '\0';
        } else if (!quote && (*at == '"' || *at == '\'') && (at == copy || !is_name_char(at[-1]))) {
            quote = *at;
        }
    }
    return (Str){copy, text.size};
}

Document document_read(Assembler *as, Place start, Str text) {
    Reader *reader = task_defer(as->task, release_reader, sizeof(Reader));
    reader->document = (Document){as, start};
    text = without_comments(as->task, text);
    if (!yaml_parser_initialize(&reader->parser))
        task_out_of_memory(as->task);
    yaml_parser_set_input_string(&reader->parser, (const unsigned char *)text.data, text.size);
    Node root = {0};
    next_event(reader);
    if (next_event(reader) == YAML_DOCUMENT_START_EVENT) {
        next_event(reader);
        root = read_node(reader, 0, false);
        next_event(reader);
        next_event(reader);
    }
    if (root.kind != NODE_MAP || reader->event.type != YAML_STREAM_END_EVENT)
        document_fail(&reader->document, &root, "expected one document that is a map");
    release_reader(reader);
    return (Document){as, start, root};
}

const Node *node_value(const Node *map, const char *key) {
    if (!map->items.count)
        return NULL;
    const Node *found = bsearch(&(Node){NODE_STRING, .text = str_of(key)}, map->items.items,
                                map->items.count / 2, 2 * sizeof(Node), compare_keys);
    return found ? found + 1 : NULL;
}
