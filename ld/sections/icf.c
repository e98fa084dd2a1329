// Folds identical sections into one, for --icf.
//
// Two sections are identical if their bytes are, and their relocations reach the same places or
// identical sections; so two cycles of calls can be identical too.
//
// Hashing proposes the classes: each round mixes the hashes of a section's targets into its own,
// until no class splits. Then each member is compared with the first of its class, and one that
// differs leaves, along with all that relied on it. The number of rounds is bounded, so a very
// deep chain of look-alikes costs a missed fold, never a wrong one or a slow link.
#include "sections/icf.h"

#include "base/hash.h"
#include "sections/descriptions.h"
#include "sections/icf_candidates.h"
#include "sections/match.h"

enum { MAX_ROUNDS = 64, NODES_PER_ITEM = 256, NODE_COST = 300, ROUND_COST = 30 };

typedef struct Node Node;
typedef VEC(Node *) NodeVec;

struct Node {
    Section *section;
    NodeVec targets;    // The candidates that its relocations reach, in their order.
    uint64_t hashes[2]; // Of this round and the next, in turn.
    Node *leader;       // The first of its class.
    Node *next_member;  // A list that starts at the leader.
    NodeVec users;
    bool differs, is_apart;
};

typedef struct {
    const Link *link;
    Node *nodes;
    size_t count;
    Node **node_of; // By section ordinal.
    unsigned round;
    Node **table; // Of leaders, by hash.
    size_t capacity;
} Folding;

// What must agree in two relocations, apart from the class of a target that is a candidate.
typedef struct {
    struct {
        uint64_t offset, value, addend;
        const void *type, *target;
        uint64_t piece_form;
    } plain;
    Str piece; // Mergeable data is the same if its bytes are.
    Node *node;
} RelocKey;

static void key_piece(RelocKey *key, Referent referent) {
    const Section *section = referent.section;
    uint64_t inside = referent.value + (referent.is_section ? key->plain.addend : 0);
    const Piece *piece = section_piece_at(section, inside);
    key->piece = section_piece_bytes(section, piece);
    key->plain.value = inside - piece->offset;
    key->plain.addend = referent.is_section ? 0 : key->plain.addend;
    uint32_t form[] = {section->flags, section->entsize, section->align_log2, section->rule};
    key->plain.piece_form = XXH3_64bits_withSeed(form, sizeof form, hash_of(str_of(section->name)));
}

static RelocKey key_of(Task *task, const Folding *folding, const Section *section, size_t index) {
    Reloc reloc = section_reloc(task, section, index);
    Referent referent = referent_of(section->file, reloc.symbol);
    const Section *target = referent.section;
    RelocKey key = {{reloc.offset, referent.value, (uint64_t)reloc.addend, reloc.row}};
    // The value of such a symbol is set later, by the loader, the script or another pass.
    if (referent.global &&
        (referent.kind < SYMBOL_ABSOLUTE || referent.global->file->kind == FILE_INTERNAL ||
         symbol_has(referent.global, SYMBOL_PREEMPTIBLE | SYMBOL_BY_SCRIPT)))
        key.plain.target = referent.global;
    else if (target && target->kind == SECTION_MERGE && target->pieces && target->piece_count)
        key_piece(&key, referent);
    else if (target && !(key.node = folding->node_of[target->ordinal]))
        key.plain.target = target;
    return key;
}

// Only sections of one output section can fold.
static Str destination_of(const Link *link, const Section *section) {
    return str_of(match_output_name(link, section));
}

static uint32_t flags_of(const Section *section) {
    return section->flags & ~(uint32_t)SHF_GROUP;
}

static void hash_contents(Task *task, Folding *folding, Node *node) {
    const Section *section = node->section;
    uint64_t hash = hash_of(destination_of(folding->link, section)) + flags_of(section);
    hash = XXH3_64bits_withSeed(section_bytes(task, section).data, section->size, hash);
    for (size_t i = 0; i < section->reloc_count; i++) {
        RelocKey key = key_of(task, folding, section, i);
        hash = XXH3_64bits_withSeed(&key.plain, sizeof key.plain, hash);
        if (key.piece.size)
            hash = XXH3_64bits_withSeed(key.piece.data, key.piece.size, hash);
        if (key.node)
            VEC_PUSH(task, node->targets, key.node);
    }
    node->hashes[0] = hash;
}

static void hash_targets(Task *task, Folding *folding, Node *node) {
    (void)task;
    unsigned now = folding->round % 2;
    uint64_t hash = node->hashes[now];
    VEC_EACH (target, node->targets)
        hash = XXH3_64bits_withSeed(&(*target)->hashes[now], sizeof hash, hash);
    node->hashes[!now] = hash;
}

static bool is_same_reloc(RelocKey a, RelocKey b) {
    return memcmp(&a.plain, &b.plain, sizeof a.plain) == 0 && str_equal(a.piece, b.piece) &&
           (a.node ? a.node->leader : NULL) == (b.node ? b.node->leader : NULL);
}

static void compare_with_leader(Task *task, Folding *folding, Node *node) {
    const Section *a = node->section, *b = node->leader->section;
    if (a == b)
        return;
    node->differs = flags_of(a) != flags_of(b) || a->reloc_count != b->reloc_count ||
                    !str_equal(section_bytes(task, a), section_bytes(task, b)) ||
                    !str_equal(destination_of(folding->link, a), destination_of(folding->link, b));
    for (size_t i = 0; i < a->reloc_count && !node->differs; i++)
        node->differs = !is_same_reloc(key_of(task, folding, a, i), key_of(task, folding, b, i));
}

typedef struct {
    Folding *folding;
    void (*visit)(Task *task, Folding *folding, Node *node);
} Walk;

static void walk_item(Task *task, void *arg, size_t item) {
    const Walk *walk = arg;
    size_t end = min_u64((item + 1) * NODES_PER_ITEM, walk->folding->count);
    for (size_t i = item * NODES_PER_ITEM; i < end; i++)
        walk->visit(task, walk->folding, &walk->folding->nodes[i]);
}

static void walk_nodes(Task *task, Walk walk, uint64_t cost) {
    size_t count = walk.folding->count;
    parallel_for(task, (count + NODES_PER_ITEM - 1) / NODES_PER_ITEM, count * cost, walk_item,
                 &walk);
}

// Returns the number of classes.
static size_t choose_leaders(Folding *folding) {
    unsigned now = folding->round % 2;
    size_t classes = 0, mask = folding->capacity - 1;
    memset((void *)folding->table, 0, folding->capacity * sizeof *folding->table);
    for (Node *node = folding->nodes; node < folding->nodes + folding->count; node++) {
        size_t at = node->hashes[now] & mask;
        while (folding->table[at] && folding->table[at]->hashes[now] != node->hashes[now])
            at = (at + 1) & mask;
        if (!folding->table[at]) {
            folding->table[at] = node;
            classes++;
        }
        node->leader = folding->table[at];
    }
    return classes;
}

static void propose_classes(Task *task, Folding *folding) {
    folding->capacity = power_of_two_above(2 * folding->count);
    folding->table = RAW_ARRAY(task, Node *, folding->capacity);
    walk_nodes(task, (Walk){folding, hash_contents}, NODE_COST);
    for (size_t before = 0, classes;
         (classes = choose_leaders(folding)) > before && folding->round < MAX_ROUNDS;
         before = classes) {
        walk_nodes(task, (Walk){folding, hash_targets}, ROUND_COST);
        folding->round++;
    }
    for (Node *node = folding->nodes + folding->count; node-- > folding->nodes;) {
        if (node->leader != node) {
            node->next_member = node->leader->next_member;
            node->leader->next_member = node;
        }
    }
}

// A member leaves its class. A leader is left by all its members.
static void set_apart(Task *task, NodeVec *leavers, Node *node) {
    if (node->is_apart)
        return;
    node->is_apart = true;
    if (node->leader != node) {
        VEC_PUSH(task, *leavers, node);
        return;
    }
    for (Node *member = node->next_member; member; member = member->next_member)
        set_apart(task, leavers, member);
}

static void remove_false_members(Task *task, Folding *folding) {
    Node *end = folding->nodes + folding->count;
    walk_nodes(task, (Walk){folding, compare_with_leader}, NODE_COST);
    NodeVec leavers = {0};
    for (Node *node = folding->nodes; node < end; node++)
        if (node->differs)
            set_apart(task, &leavers, node);
    if (leavers.count == 0)
        return;
    for (Node *node = folding->nodes; node < end; node++)
        VEC_EACH (target, node->targets)
            VEC_PUSH(task, (*target)->users, node);
    while (leavers.count) {
        Node *node = leavers.items[--leavers.count];
        VEC_EACH (user, node->users)
            set_apart(task, &leavers, *user);
    }
}

static void add_line(Task *task, Buffer *out, const char *words, const Section *section) {
    buffer_add_text(task, out, words);
    buffer_add_printable(task, out, str_of(section_label(task, section)));
    VEC_PUSH(task, *out, '\n');
}

// `listing` may be null.
static void fold_class(Task *task, const Node *leader, Buffer *listing) {
    Section *kept = leader->section;
    bool is_first = true;
    for (const Node *member = leader->next_member; member; member = member->next_member) {
        if (member->is_apart)
            continue;
        Section *section = member->section;
        section_set_state(section, SECTION_FOLDED);
        section->parent = kept;
        kept->align_log2 = (uint8_t)max_u64(kept->align_log2, section->align_log2);
        if (listing && is_first)
            add_line(task, listing, "selected section ", kept);
        if (listing)
            add_line(task, listing, "  removing identical section ", section);
        is_first = false;
    }
}

void fold_sections(Task *task, Link *link) {
    if (link->config->icf == ICF_NONE)
        return;
    SectionVec candidates = icf_candidates(task, link);
    Folding folding = {link, NEW_ARRAY(task, Node, candidates.count), candidates.count,
                       NEW_ARRAY(task, Node *, link->section_count)};
    for (size_t i = 0; i < candidates.count; i++) {
        folding.nodes[i].section = candidates.items[i];
        folding.node_of[candidates.items[i]->ordinal] = &folding.nodes[i];
    }
    propose_classes(task, &folding);
    remove_false_members(task, &folding);

    Buffer listing = {0};
    for (const Node *node = folding.nodes; node < folding.nodes + folding.count; node++)
        if (node->leader == node)
            fold_class(task, node, link->config->print_icf_sections ? &listing : NULL);
    // The section that stays has its own descriptions, such as its entry in .stack_sizes.
    descriptions_drop(task, link, descriptions_index(task, link));
    diag_text(task, MSG_ICF_SECTIONS, listing);
}
