// Makes only programs that must link: each reference is legal for its target and output.
#include "program/program.h"

#include <stdlib.h>

static const Way ways[] = {
    {ADDRESS, 3, 0, 8},    // ABS64
    {ADDRESS, 6, 0, 4},    // ABS32
    {ADDRESS, 1, 2, 8},    // ABS32_LO and _HI
    {DISTANCE, 4, 0, 4},   // REL32
    {DISTANCE, 5, 0, 8},   // REL64
    {DISTANCE, 10, 11, 8}, // REL32_LO and _HI
    {SLOT, 7, 0, 4},       // GOTPCREL
    {SLOT, 8, 9, 8},       // GOTPCREL32_LO and _HI
    {BRANCH, 14, 0, 2},    // REL16
};

static int below(unsigned short *state, int limit) {
    return (int)(nrand48(state) % limit);
}

static bool defines(const Program *program, int file, int name) {
    for (int i = 0; i < program->node_count; i++)
        if (program->nodes[i].file == file && program->nodes[i].name == name)
            return true;
    return false;
}

static Node new_node(const Program *program, unsigned short *state) {
    static const char *const texts[] = {"", "e", "one", "stone", "tone", "two"};
    static const uint8_t visibilities[] = {STV_DEFAULT, STV_HIDDEN, STV_HIDDEN, STV_PROTECTED};
    int index = program->node_count;
    Node node = {.name = NONE, .binding = STB_GLOBAL};
    node.kind = index ? below(state, 4) : DATA;
    node.file = below(state, program->file_count);
    node.padding = 4 * below(state, 4);
    node.align = 4U << below(state, 4);
    node.text = texts[below(state, COUNT(texts))];
    if (node.kind == STRING || (index && below(state, 4) == 0))
        return node;

    const Node *rival = index ? &program->nodes[below(state, index)] : NULL;
    if (rival && rival->name != NONE && below(state, 2) &&
        !defines(program, node.file, rival->name)) {
        node.name = rival->name;
        node.visibility = rival->visibility;
        node.is_comdat = rival->is_comdat;
        bool has_strong = program->nodes[program_winner(program, node.name)].binding == STB_GLOBAL;
        node.binding = has_strong || node.is_comdat || below(state, 2) ? STB_WEAK : STB_GLOBAL;
        return node;
    }
    node.name = index;
    node.visibility = visibilities[below(state, COUNT(visibilities))];
    node.is_comdat = below(state, 4) == 0;
    node.binding = node.is_comdat || below(state, 2) ? STB_WEAK : STB_GLOBAL;
    return node;
}

static bool is_legal(const Program *program, const Node *from, const Way *way, const Node *to) {
    if (to->name == NONE && (to->file != from->file || way->form == SLOT))
        return false;
    if (way->form == SLOT)
        return true;
    if (way->form != ADDRESS)
        return !(program->kind == SHARED && to->name != NONE && to->visibility == STV_DEFAULT) &&
               !(way->form == BRANCH && to->kind == STRING);
    if (program->kind >= PIE)
        return way->bytes == 8 && !way->high_type && from->kind == DATA;
    return way->bytes == 8 || program->kind == EXECUTABLE;
}

static void try_reference(Program *program, Node *from, unsigned short *state) {
    Ref ref = {&ways[below(state, COUNT(ways))]};
    ref.target = below(state, program->node_count);
    const Node *to = &program->nodes[ref.target];
    if (!is_legal(program, from, ref.way, to))
        return;
    ref.by_section =
        to->name == NONE && below(state, 2) && !(to->kind == STRING && ref.way->high_type);
    // REL cannot hold a negative addend for a high half, and a section symbol's picks the string.
    ref.addend = 4 * (below(state, 16) - (ref.way->high_type ? 0 : 8));
    if (ref.by_section && to->kind == STRING)
        ref.addend = 0;
    from->refs[from->ref_count++] = ref;
}

Program *program_generate(unsigned seed) {
    unsigned short state[] = {0x330e, (unsigned short)seed, (unsigned short)(seed >> 16)};
    Program *program = calloc(1, sizeof *program);
    program->kind = seed % OUTPUT_KINDS;
    program->file_count = 1 + below(state, MAX_FILES);
    int count = seed % 25 == 0 ? MAX_NODES : 1 + below(state, 60);
    for (; program->node_count < count; program->node_count++)
        program->nodes[program->node_count] = new_node(program, state);
    for (Node *node = program->nodes; node < program->nodes + count; node++)
        for (int tries = below(state, 9); node->kind != STRING && tries; tries--)
            if (node->ref_count < MAX_REFS)
                try_reference(program, node, state);
    return program;
}

int program_winner(const Program *program, int node) {
    int name = program->nodes[node].name, best = node;
    for (int i = 0; name != NONE && i < program->node_count; i++) {
        const Node *other = &program->nodes[i];
        if (other->name == name && other->binding == STB_GLOBAL)
            return i;
        if (other->name == name && other->file < program->nodes[best].file)
            best = i;
    }
    return best;
}
