// Reads each field as the GPU would after loading, and looks at what lies where it points.
#include "meaning.h"
#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ABS64 = 3, RELATIVE64 = 13 };

static const ImageSymbol *numbered(const Image *image, char letter, int number) {
    char name[16];
    snprintf(name, sizeof name, "%c%d", letter, number);
    return image_symbol(image, name);
}

static bool is_preemptible(const Program *program, const Node *node) {
    return program->kind == SHARED && node->name != NONE && node->visibility == STV_DEFAULT;
}

static uint64_t pointer_at(const Program *program, const Image *image, uint64_t at,
                           const Node *to) {
    ImageReloc reloc;
    assert_int_equal(image_dynamic_reloc_at(image, at, &reloc), program->kind >= PIE);
    if (program->kind < PIE)
        return image_load_at(image, at, 8);
    assert_int_equal(reloc.type, is_preemptible(program, to) ? ABS64 : RELATIVE64);
    return (reloc.symbol ? reloc.symbol->raw.st_value : 0) + (uint64_t)reloc.addend;
}

static uint64_t follow(const Program *program, const Image *image, const Ref *ref, uint64_t at) {
    const Node *to = &program->nodes[ref->target];
    unsigned unused = 64 - 8 * ref->way->bytes;
    uint64_t field = image_load_at(image, at, ref->way->bytes), addend = (uint64_t)ref->addend;
    uint64_t distance = (uint64_t)((int64_t)(field << unused) >> unused);
    switch (ref->way->form) {
    case ADDRESS:
        return (ref->way->type == ABS64 ? pointer_at(program, image, at, to) : field) - addend;
    case DISTANCE:
        return at + distance - addend;
    case BRANCH:
        return at + 4 + 4 * distance - addend;
    default:
        return pointer_at(program, image, at + distance - addend, to);
    }
}

static void assert_node_at(const Program *program, const Image *image, int index, uint64_t at) {
    const Node *node = &program->nodes[index];
    if (node->kind == STRING) {
        for (size_t i = 0; i <= strlen(node->text); i++)
            assert_int_equal(image_load_at(image, at + i, 1), node->text[i]);
        return;
    }
    assert_int_equal(image_load_at(image, at, 8), node_tag(index));
    assert_int_equal((at - node->padding) % node->align, 0);
    uint64_t flags = image_section_at(image, at)->header.sh_flags;
    assert_int_equal(!!(flags & SHF_WRITE), node->kind == DATA);
    assert_int_equal(!!(flags & SHF_EXECINSTR), node->kind == CODE);
}

static void mark(const Program *program, int node, bool *live) {
    node = program_winner(program, node);
    if (live[node])
        return;
    live[node] = true;
    for (int i = 0; i < program->nodes[node].ref_count; i++)
        mark(program, program->nodes[node].refs[i].target, live);
}

static bool is_exported(const Program *program, const Node *node) {
    return program->kind == SHARED && node->name != NONE && node->visibility != STV_HIDDEN;
}

static void assert_node(const Program *program, const Image *image, int index, uint64_t at) {
    const Node *node = &program->nodes[index];
    assert_node_at(program, image, index, at);
    for (int i = 0; i < node->ref_count; i++)
        assert_node_at(program, image, program_winner(program, node->refs[i].target),
                       follow(program, image, &node->refs[i], at + 8 + 8 * (uint64_t)i));
    if (node->name != NONE && program_winner(program, index) == index)
        assert_int_equal(numbered(image, 'g', node->name)->raw.st_value, at);
}

void assert_meaning(const Program *program, Blob output, bool collected) {
    Image *image = image_from(output.bytes, output.size);
    bool live[MAX_NODES] = {0};
    size_t exports = 0;
    mark(program, 0, live);
    for (int i = 0; i < program->node_count; i++) {
        const Node *node = &program->nodes[i];
        exports += node->name == i && is_exported(program, node);
        if (!collected)
            live[i] = !node->is_comdat || program_winner(program, i) == i;
        else if (is_exported(program, node))
            mark(program, i, live);
    }
    for (int i = 0; i < program->node_count; i++) {
        const ImageSymbol *marker = numbered(image, 'n', i);
        // A dead string may share its bytes with a live one.
        if (program->nodes[i].kind != STRING)
            assert_int_equal(marker != NULL, live[i]);
        if (marker)
            assert_node(program, image, i, marker->raw.st_value);
    }
    assert_int_equal(image->dynsyms.count, program->kind >= PIE ? 1 + exports : 0);
    assert_node_at(program, image, program_winner(program, 0), image->header.e_entry);
    image_close(image);
    free(output.bytes);
}
