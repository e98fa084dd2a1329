// .amdgpu_metadata and .amdgpu_pal_metadata: YAML in the text, MessagePack in a note.
//
// Keys are sorted and every value takes its shortest form, as in the notes that compilers write.
#include "as/directives.h"
#include "as/lexer.h"
#include "as/sections.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <msgpack.h>
#include <stdlib.h>
#include <yaml.h>

enum { MAX_YAML_DEPTH = 64, NOTE_ALIGN = 4 };

typedef struct Node Node;
struct Node {
    enum {
        NODE_NEGATIVE,
        NODE_UNSIGNED,
        NODE_BOOL,
        NODE_FLOAT,
        NODE_STRING,
        NODE_LIST,
        NODE_MAP
    } kind;
    size_t line, column;
    uint64_t number;
    double real;
    Str text;
    VEC(Node) items; // In a map, keys and values take turns.
};

// Released by the job, since an error unwinds past it.
typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    Assembler *as;
    Place start;
} Reader;

static void release_reader(void *state) {
    Reader *reader = state;
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
}

static Place place_at(const Reader *reader, size_t line, size_t column) {
    Place place = reader->start;
    Str text = place.text->source.text;
    while (line--)
        place.offset = line_after(text, place.offset);
    place.offset = min_u64(place.offset + column, text.size);
    return place;
}

static _Noreturn void fail_at(const Reader *reader, const Node *node, const char *cause) {
    as_fail(reader->as, place_at(reader, node->line, node->column), "metadata: %s", cause);
}

static yaml_event_type_t next_event(Reader *reader) {
    yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event))
        return reader->event.type;
    if (parser->error == YAML_MEMORY_ERROR)
        task_out_of_memory(reader->as->task);
    Place place = place_at(reader, parser->problem_mark.line, parser->problem_mark.column);
    if (parser->error == YAML_READER_ERROR)
        place.offset = reader->start.offset + parser->problem_offset;
    bool at_tab = str_starts_with(str_skip(place.text->source.text, place.offset), STR("\t"));
    as_fail(reader->as, place, "metadata is not valid YAML: %s",
            at_tab ? "indent with spaces, not tabs" : parser->problem);
}

// PAL's register numbers may be followed by a name: "0x2e12 (COMPUTE_PGM_RSRC1)".
static void classify(Node *node, bool is_key) {
    const char *text = node->text.data;
    if (text_equal(text, "true") || text_equal(text, "false")) {
        node->kind = NODE_BOOL;
        node->number = text[0] == 't';
        return;
    }
    const char *digits = text + (text[0] == '-');
    if (*digits < '0' || *digits > '9')
        return;
    char *end;
    errno = 0;
    node->number = digits > text ? (uint64_t)strtoll(text, &end, 0) : strtoull(text, &end, 0);
    if (!errno && (!*end || (is_key && text_after(end, " (")))) {
        node->kind = digits > text && node->number ? NODE_NEGATIVE : NODE_UNSIGNED;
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
    node->text = (Str){arena_copy(reader->as->task, text), text.size};
    if (tag && !text_equal(tag, "!str") && !text_equal(tag, YAML_STR_TAG))
        fail_at(reader, node, "the only tag that is supported is !str");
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
            fail_at(reader, &items[i], "a key must be a string or an integer");
        if (i && compare_keys(&items[i - 2], &items[i]) == 0)
            fail_at(reader, &items[items[i - 2].line > items[i].line ? i - 2 : i],
                    "the key is given twice");
    }
}

// From the current event to the end of its node.
static Node read_node(Reader *reader, unsigned depth, bool is_key) {
    const yaml_event_t *event = &reader->event;
    Node node = {.line = event->start_mark.line, .column = event->start_mark.column};
    if (depth > MAX_YAML_DEPTH)
        fail_at(reader, &node, "lists and maps nest more than 64 deep");
    if (event->type == YAML_ALIAS_EVENT)
        fail_at(reader, &node, "aliases are not supported");
    if (event->type == YAML_SCALAR_EVENT) {
        read_scalar(reader, &node, is_key);
        return node;
    }
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    node.kind = is_map ? NODE_MAP : NODE_LIST;
    while (next_event(reader) != (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT))
        VEC_PUSH(reader->as->task, node.items,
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

static Node read_document(Reader *reader, Str text) {
    if (!yaml_parser_initialize(&reader->parser))
        task_out_of_memory(reader->as->task);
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
        fail_at(reader, &root, "expected one document that is a map");
    release_reader(reader);
    return root;
}

// What the runtime needs at each level of amdhsa metadata. Other keys pass as they are.
typedef struct Key {
    const char *name;
    unsigned kind;
    const struct Key *each; // For the maps of a list.
    bool optional;
} Key;

static const Key argument_keys[] = {
    {".size", NODE_UNSIGNED}, {".offset", NODE_UNSIGNED}, {".value_kind", NODE_STRING}, {NULL}};

static const Key kernel_keys[] = {
    {".name", NODE_STRING},
    {".symbol", NODE_STRING},
    {".kernarg_segment_size", NODE_UNSIGNED},
    {".kernarg_segment_align", NODE_UNSIGNED},
    {".group_segment_fixed_size", NODE_UNSIGNED},
    {".private_segment_fixed_size", NODE_UNSIGNED},
    {".wavefront_size", NODE_UNSIGNED},
    {".sgpr_count", NODE_UNSIGNED},
    {".vgpr_count", NODE_UNSIGNED},
    {".max_flat_workgroup_size", NODE_UNSIGNED},
    {".uses_dynamic_stack", NODE_BOOL, .optional = true},
    {".args", NODE_LIST, argument_keys, .optional = true},
    {NULL},
};

static const Key root_keys[] = {
    {"amdhsa.version", NODE_LIST}, {"amdhsa.kernels", NODE_LIST, kernel_keys}, {NULL}};

static void check_keys(const Reader *reader, const Node *map, const Key *keys) {
    static const char *const kinds[] = {[NODE_UNSIGNED] = "a number",
                                        [NODE_BOOL] = "true or false",
                                        [NODE_STRING] = "a string",
                                        [NODE_LIST] = "a list"};
    Task *task = reader->as->task;
    if (map->kind != NODE_MAP)
        fail_at(reader, map, "expected a map");
    for (const Key *key = keys; key->name; key++) {
        Node wanted = {NODE_STRING, .text = str_of(key->name)};
        const Node *found = map->items.count
                                ? bsearch(&wanted, map->items.items, map->items.count / 2,
                                          2 * sizeof(Node), compare_keys)
                                : NULL;
        if (!found && key->optional)
            continue;
        if (!found)
            fail_at(reader, map, text_printf(task, "the key %s is missing", key->name));
        const Node *value = found + 1;
        if (value->kind != key->kind)
            fail_at(reader, value, text_printf(task, "%s must be %s", key->name, kinds[key->kind]));
        for (size_t i = 0; key->each && i < value->items.count; i++)
            check_keys(reader, &value->items.items[i], key->each);
    }
}

typedef struct {
    Assembler *as;
    AsSection *note;
} Sink;

// The packer is inline code that holds nothing, so this may unwind through it.
static int write_to_note(void *state, const char *bytes, size_t size) {
    Sink *sink = state;
    section_add(sink->as, sink->note, bytes, size, sink->as->statement);
    return 0;
}

static void pack(msgpack_packer *packer, const Node *node) {
    switch (node->kind) {
    case NODE_NEGATIVE:
        msgpack_pack_int64(packer, (int64_t)node->number);
        break;
    case NODE_UNSIGNED:
        msgpack_pack_uint64(packer, node->number);
        break;
    case NODE_BOOL:
        (node->number ? msgpack_pack_true : msgpack_pack_false)(packer);
        break;
    case NODE_FLOAT:
        if (fabs(node->real) >= FLT_MIN && fabs(node->real) <= FLT_MAX)
            msgpack_pack_float(packer, (float)node->real);
        else
            msgpack_pack_double(packer, node->real);
        break;
    case NODE_STRING:
        msgpack_pack_str_with_body(packer, node->text.data, node->text.size);
        break;
    case NODE_LIST:
        msgpack_pack_array(packer, node->items.count);
        break;
    case NODE_MAP:
        msgpack_pack_map(packer, node->items.count / 2);
        break;
    }
    VEC_EACH (item, node->items)
        pack(packer, item);
}

static void emit_note(Assembler *as, const Node *root) {
    static const char owner[] = "AMDGPU";
    Place place = as->statement;
    uint64_t flags = as->os_abi == ELFOSABI_AMDGPU_HSA ? SHF_ALLOC : 0;
    AsSection *note = section_special(as, STR(".note"), SHT_NOTE, flags, place);
    section_align(as, note, NOTE_ALIGN, place);
    uint64_t header_at = note->size;
    Elf64_Nhdr header = {sizeof owner, 0, NT_AMDGPU_METADATA};
    section_add(as, note, &header, sizeof header, place);
    section_add(as, note, owner, sizeof owner, place);
    section_align(as, note, NOTE_ALIGN, place);

    uint64_t data_at = note->size;
    pack(&(msgpack_packer){&(Sink){as, note}, write_to_note}, root);
    header.n_descsz = (uint32_t)(note->size - data_at);
    memcpy(note->bytes.items + header_at, &header, sizeof header);
    section_align(as, note, NOTE_ALIGN, place);
}

// The lines up to the one that starts with `closer`; the lexer goes on after that word.
static Str take_lines(Assembler *as, Str closer) {
    Str text = as->next.text->source.text;
    size_t start = as->next.offset;
    for (size_t line = start; line < text.size; line = line_after(text, line)) {
        size_t at = line;
        while (at < text.size && (text.data[at] == ' ' || text.data[at] == '\t'))
            at++;
        if (str_starts_with(str_skip(text, at), closer)) {
            as->next.offset = at + closer.size;
            lex_advance(as);
            return (Str){text.data + start, line - start};
        }
    }
    as->next.offset = text.size;
    as_fail(as, as->statement, "no %.*s closes this", STR_ARG(closer));
}

void directive_metadata(Assembler *as, int os_abi) {
    bool hsa = os_abi == ELFOSABI_AMDGPU_HSA;
    lex_expect_end(as);
    Reader *reader = task_defer(as->task, release_reader, sizeof(Reader));
    reader->as = as;
    reader->start = as->next;
    Str text = take_lines(as, hsa ? STR(".end_amdgpu_metadata") : STR(".end_amdgpu_pal_metadata"));
    if (as->os_abi != os_abi)
        as_fail(as, as->statement, "this metadata needs the triple amdgcn-amd-%s",
                target_os_name((uint8_t)os_abi));
    Node root = read_document(reader, without_comments(as->task, text));
    if (hsa)
        check_keys(reader, &root, root_keys);
    emit_note(as, &root);
}
