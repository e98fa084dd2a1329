// .amdgpu_metadata and .amdgpu_pal_metadata: YAML in the text, MessagePack in a note.
//
// Every value takes its shortest form, as in the notes that compilers write.
#include "as/directives.h"
#include "as/lexer.h"
#include "as/sections.h"
#include "as/yaml_tree.h"

#include <float.h>
#include <math.h>
#include <msgpack.h>

enum { NOTE_ALIGN = 4 };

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

static void check_keys(const Document *document, const Node *map, const Key *keys) {
    static const char *const kinds[] = {[NODE_UNSIGNED] = "a number",
                                        [NODE_BOOL] = "true or false",
                                        [NODE_STRING] = "a string",
                                        [NODE_LIST] = "a list"};
    Task *task = document->as->task;
    if (map->kind != NODE_MAP)
        document_fail(document, map, "expected a map");
    for (const Key *key = keys; key->name; key++) {
        const Node *value = node_value(map, key->name);
        if (!value && key->optional)
            continue;
        if (!value)
            document_fail(document, map, text_printf(task, "the key %s is missing", key->name));
        if (value->kind != key->kind)
            document_fail(document, value,
                          text_printf(task, "%s must be %s", key->name, kinds[key->kind]));
        for (size_t i = 0; key->each && i < value->items.count; i++)
            check_keys(document, &value->items.items[i], key->each);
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
    Place start = as->next;
    Str text = take_lines(as, hsa ? STR(".end_amdgpu_metadata") : STR(".end_amdgpu_pal_metadata"));
    if (as->os_abi != os_abi)
        as_fail(as, as->statement, "this metadata needs the triple amdgcn-amd-%s",
                target_os_name((uint8_t)os_abi));
    Document document = document_read(as, start, text);
    if (hsa)
        check_keys(&document, &document.root, root_keys);
    emit_note(as, &document.root);
}
