// Gives offsets to LDS variables, and ids to named barriers: two spaces, packed in the same way.
//
// Each kernel gets room for what it reaches, above what its compiler has placed without leaving a
// symbol. Code whose calls are only inferred also counts as one more kernel, the "loose code",
// since nothing says for sure which parts of it run together.
#include "amdgpu/call_graph.h"
#include "amdgpu/lds_packing.h"
#include "amdgpu/notes.h"

#include <inttypes.h>

#define BARRIER_PREFIX "__amdgpu_named_barrier"

enum {
    BARRIER_SIZE = 16,
    BARRIER_BASE = 0x802000, // A barrier's address is this, with its id from bit 4.
    EXPLAINED_KERNELS = 20,  // Listing a kernel's variables takes a walk of the graph.
    LISTED_VARIABLES = 8,
};

typedef enum { SPACE_LDS, SPACE_BARRIERS, SPACE_COUNT } SpaceKind;

typedef struct {
    SymbolVec variables;
    VEC(Slot) slots;
    EdgeVec uses;   // From a variable to a node of `callers`.
    uint64_t *ends; // By kernel, then one for the loose code.
} Space;

typedef struct {
    SpaceKind space;
    uint32_t index;
    Symbol *symbol;
} Variable;

// The nodes are the call graph's components, then the kernels, then the loose code.
typedef struct {
    const Link *link;
    Space spaces[SPACE_COUNT];
    StrMap by_symbol;
    EdgeVec calls; // From callee to caller.
    Graph callers;
    uint32_t first_kernel, loose_code;
    size_t explained;
} Plan;

static Str key_of(Symbol *const *symbol) {
    return (Str){(const char *)symbol, sizeof *symbol};
}

static void add_variable(Task *task, Plan *plan, Symbol *symbol) {
    if (symbol->size > UINT32_MAX || symbol->alignment > UINT32_MAX)
        diag_fail(task, MSG_LDS_OVERFLOW,
                  "%s: LDS variable '%s' has size %" PRIu64 " and alignment %" PRIu64
                  "; LDS addresses have 32 bits",
                  file_label(task, symbol->file), link_name_label(task, plan->link, symbol->name),
                  symbol->size, symbol->alignment);
    SpaceKind kind = text_after(symbol->name, BARRIER_PREFIX) ? SPACE_BARRIERS : SPACE_LDS;
    Space *space = &plan->spaces[kind];
    Variable *variable = NEW(task, Variable);
    *variable = (Variable){kind, (uint32_t)space->variables.count, symbol};
    *strmap_slot(task, &plan->by_symbol, key_of(&variable->symbol)) = variable;
    VEC_PUSH(task, space->variables, symbol);
    Slot slot = {symbol->size, power_of_two_above(symbol->alignment)};
    if (kind == SPACE_BARRIERS)
        slot = (Slot){max_u64(align_up(symbol->size, BARRIER_SIZE) / BARRIER_SIZE, 1), 1};
    VEC_PUSH(task, space->slots, slot);
}

static void add_use(Task *task, Plan *plan, Symbol *symbol, uint32_t node) {
    if (!strmap_get(&plan->by_symbol, key_of(&symbol)))
        add_variable(task, plan, symbol);
    const Variable *variable = strmap_get(&plan->by_symbol, key_of(&symbol));
    VEC_PUSH(task, plan->spaces[variable->space].uses, (Edge){variable->index, node});
}

static void find_variables(Task *task, Plan *plan) {
    const Link *link = plan->link;
    VEC_EACH (it, link->objects) {
        const InputFile *file = *it;
        for (uint32_t i = file->first_global; file->has_lds && i < file->symbol_count; i++) {
            Symbol *symbol = file_global(file, i);
            if (symbol->kind == SYMBOL_LDS && !strmap_get(&plan->by_symbol, key_of(&symbol)))
                add_variable(task, plan, symbol);
        }
    }
    CallGraph *graph = link->gpu->graph;
    VEC_EACH (use, graph->lds_uses) {
        add_use(task, plan, use->variable,
                use->user ? graph->cycles.of[use->user->id] : plan->loose_code);
        if (use->user && !text_after(use->variable->name, BARRIER_PREFIX)) {
            uint32_t *largest =
                &graph->functions.items[use->user->id]->needs[NEED_LARGEST_VARIABLE];
            *largest = (uint32_t)max_u64(*largest, use->variable->size);
        }
    }
    // In a link without records, every variable gets room: a graphics driver may fill one that no
    // code here refers to.
    if (!link->gpu->infos.count && !link->config->gc_sections)
        for (SpaceKind kind = 0; kind < SPACE_COUNT; kind++)
            VEC_EACH (symbol, plan->spaces[kind].variables)
                add_use(task, plan, *symbol, plan->loose_code);
}

static void find_callers(Task *task, Plan *plan) {
    const Gpu *gpu = plan->link->gpu;
    const CallGraph *graph = gpu->graph;
    const uint32_t *component = graph->cycles.of;
    VEC_EACH (call, graph->calls)
        if (component[call->from] != component[call->to])
            VEC_PUSH(task, plan->calls, (Edge){component[call->to], component[call->from]});
    for (uint32_t i = 0; i < gpu->kernels.count; i++)
        if (gpu->kernels.items[i].function)
            VEC_PUSH(task, plan->calls,
                     (Edge){component[gpu->kernels.items[i].function->id], plan->first_kernel + i});
    VEC_EACH (function, graph->functions)
        if ((*function)->kind == NODE_CODE && (*function)->flags & (IS_NOT_DECODED | IS_UNREADABLE))
            VEC_PUSH(task, plan->calls, (Edge){component[(*function)->id], plan->loose_code});
    plan->callers = graph_make(task, plan->loose_code + 1, &plan->calls);
}

// For Mesa the compiler puts a shader's own variables at 0. Their size shows only in
// .AMDGPU.config, a list of hardware registers and their values, as a number of granules.
static uint64_t configured_lds_size(Str config, const Processor *processor) {
    enum { COMPUTE_PGM_RSRC2 = 0xb84c, SPI_SHADER_PGM_RSRC2_PS = 0xb02c };
    uint64_t granules = 0;
    for (size_t at = 0; config.data && at + 8 <= config.size; at += 8) {
        uint32_t name = load32(config.data + at), value = load32(config.data + at + 4);
        if (name == COMPUTE_PGM_RSRC2)
            granules = max_u64(granules, value >> 15 & 0x1ff);
        else if (name == SPI_SHADER_PGM_RSRC2_PS)
            granules = max_u64(granules, (value >> 8 & 0xff)
                                             << (processor_generation(processor) >= GFX11));
    }
    return granules * processor->design->lds_granule;
}

// The room that compilers have given out without leaving symbols.
static uint64_t preassigned_size(Task *task, const Link *link) {
    const Gpu *gpu = link->gpu;
    uint64_t size = 0;
    if (link->target.os_abi == ELFOSABI_AMDGPU_PAL) {
        // In an object that has LDS symbols, the note's size is meant to cover them.
        VEC_EACH (note, gpu->notes)
            if (!(*note)->file->has_lds)
                size = max_u64(size, note_pal_lds_size(task, *note));
    } else if (link->target.os_abi != ELFOSABI_AMDGPU_HSA && gpu->processor) {
        VEC_EACH (range, link->section_ranges)
            RANGE_EACH_SECTION (section, range)
                if (text_equal(section->name, ".AMDGPU.config"))
                    size = max_u64(
                        size, configured_lds_size(section_bytes(task, section), gpu->processor));
    }
    return min_u64(size, UINT32_MAX);
}

static bool names_lds_symbol(const InputFile *file) {
    for (uint32_t i = file->first_global; i < file->symbol_count; i++)
        if (file_global(file, i)->kind == SYMBOL_LDS)
            return true;
    return false;
}

// The first offset or id that a kernel leaves to the linker. If a hand-written object names LDS
// symbols itself, the sizes in its descriptors are meant to cover them. That does not hold for a
// compiled kernel that -r has joined with such code.
static void find_starts(const Gpu *gpu, SpaceKind kind, uint64_t *starts) {
    bool covers_symbols = false;
    for (size_t i = 0; i < gpu->kernels.count; i++) {
        const Kernel *kernel = &gpu->kernels.items[i];
        const char *descriptor = kernel_descriptor(kernel);
        bool has_record = kernel_source(kernel) == SOURCE_RECORD;
        if (!i || kernel[-1].file != kernel->file)
            covers_symbols = names_lds_symbol(kernel->file);
        if (!kernel->function || (covers_symbols && !has_record && !kernel_is_compiled(kernel)))
            continue;
        if (kind == SPACE_LDS)
            starts[i] = descriptor_get(descriptor, KD_LDS_SIZE);
        else if (!has_record && gpu->processor &&
                 descriptor_has(gpu->processor, KD_NAMED_BARRIER_BLOCKS))
            starts[i] =
                (uint64_t)descriptor_get(descriptor, KD_NAMED_BARRIER_BLOCKS) * BARRIER_GRANULE;
    }
}

static void pack_space(Task *task, Plan *plan, SpaceKind kind) {
    const Gpu *gpu = plan->link->gpu;
    Space *space = &plan->spaces[kind];
    uint32_t count = (uint32_t)gpu->kernels.count;
    uint64_t *starts = NEW_ARRAY(task, uint64_t, count + 1);
    find_starts(gpu, kind, starts);
    if (kind == SPACE_LDS)
        starts[count] = preassigned_size(task, plan->link);
    space->ends =
        memcpy(RAW_ARRAY(task, uint64_t, count + 1), starts, (count + 1) * sizeof *starts);
    if (space->slots.count) {
        Graph users = graph_make(task, space->slots.count, &space->uses);
        pack_slots(task,
                   &(Packing){&plan->callers, count + 1, space->ends, &users, space->slots.items});
    }
    // A kernel without a record needs nothing of the linker unless it reaches a variable. If it
    // does, and its calls are only inferred, it may reach any of the loose code's.
    for (uint32_t i = 0; i < count; i++) {
        const Kernel *kernel = &gpu->kernels.items[i];
        if (space->ends[i] == starts[i] && kernel_source(kernel) != SOURCE_RECORD)
            space->ends[i] = 0;
        else if (kernel_source(kernel) == SOURCE_RELOCATIONS)
            space->ends[i] = max_u64(space->ends[i], space->ends[count]);
    }
}

static void assign_values(Plan *plan) {
    const Space *lds = &plan->spaces[SPACE_LDS], *barriers = &plan->spaces[SPACE_BARRIERS];
    // Variables that no kernel reaches take no room, but get distinct offsets for a debugger's
    // sake.
    uint64_t unreached_end = 0;
    for (size_t i = 0; i < lds->slots.count; i++) {
        Slot *slot = &lds->slots.items[i];
        if (!slot->is_reached) {
            slot->offset = (uint32_t)align_up(unreached_end, slot->align);
            unreached_end = slot->offset + slot->size;
        }
        lds->variables.items[i]->value = slot->offset;
    }
    for (size_t i = 0; i < barriers->slots.count; i++) // Id 0 is the work-group's own barrier.
        barriers->variables.items[i]->value = BARRIER_BASE | (barriers->slots.items[i].offset + 1)
                                                                 << 4;
}

static int compare_sizes(const void *left, const void *right) {
    const Symbol *a = *(Symbol *const *)left, *b = *(Symbol *const *)right;
    if (a->size != b->size)
        return compare_u64(b->size, a->size);
    return a->value != b->value ? compare_u64(a->value, b->value) : strcmp(a->name, b->name);
}

static SymbolVec variables_of(Task *task, const Plan *plan, const Space *space, uint32_t node) {
    EdgeVec calls = {0};
    VEC_EACH (call, plan->calls)
        VEC_PUSH(task, calls, (Edge){call->to, call->from});
    Graph callees = graph_make(task, plan->callers.node_count, &calls);
    const bool *is_reached = graph_reach(task, &callees, node);
    bool *is_found = NEW_ARRAY(task, bool, space->variables.count);
    SymbolVec found = {0};
    VEC_EACH (use, space->uses) {
        if (is_reached[use->to] && !is_found[use->from]) {
            is_found[use->from] = true;
            VEC_PUSH(task, found, space->variables.items[use->from]);
        }
    }
    VEC_SORT(found, compare_sizes);
    return found;
}

static void explain(Task *task, Plan *plan, SpaceKind kind, uint32_t owner) {
    if (plan->explained++ >= EXPLAINED_KERNELS)
        return;
    const Space *space = &plan->spaces[kind];
    SymbolVec found = variables_of(task, plan, space, plan->first_kernel + owner);
    uint64_t total = 0;
    for (size_t i = 0; i < found.count; i++) {
        const Symbol *symbol = found.items[i];
        uint64_t size = kind == SPACE_LDS ? symbol->size : symbol->size / BARRIER_SIZE;
        total += size;
        if (i < LISTED_VARIABLES)
            diag_note(task, "%s: '%s' takes %" PRIu64, file_label(task, symbol->file),
                      link_name_label(task, plan->link, symbol->name), size);
    }
    if (found.count > LISTED_VARIABLES)
        diag_note(task, "and %zu more", found.count - LISTED_VARIABLES);
    if (total < space->ends[owner])
        diag_note(task,
                  "the other %" PRIu64
                  " go to alignment, to what the compiler placed, or to keeping one "
                  "address for variables that other kernels share",
                  space->ends[owner] - total);
}

static void check_limits(Task *task, Plan *plan, uint32_t owner) {
    const Gpu *gpu = plan->link->gpu;
    const Processor *processor = gpu->processor;
    uint64_t limits[SPACE_COUNT] = {UINT32_MAX, MAX_NAMED_BARRIERS};
    if (processor) {
        limits[SPACE_LDS] =
            owner < gpu->kernels.count
                ? descriptor_max_lds(kernel_descriptor(&gpu->kernels.items[owner]), processor)
                : processor->design->max_lds;
        limits[SPACE_BARRIERS] *= processor_has(processor, TRAIT_NAMED_BARRIERS);
    }
    for (SpaceKind kind = 0; kind < SPACE_COUNT; kind++) {
        uint64_t end = plan->spaces[kind].ends[owner];
        if (end <= limits[kind])
            continue;
        const char *who =
            owner < gpu->kernels.count
                ? text_printf(task, "kernel '%s'",
                              kernel_label(task, plan->link, &gpu->kernels.items[owner]))
                : "the code without resource records";
        diag_error(task, kind == SPACE_LDS ? MSG_LDS_OVERFLOW : MSG_BARRIER_OVERFLOW,
                   "%s needs %" PRIu64 " %s, but %s has %" PRIu64, who, end,
                   kind == SPACE_LDS ? "bytes of LDS" : "named barriers",
                   processor ? processor->name : "the processor", limits[kind]);
        explain(task, plan, kind, owner);
    }
}

void lay_out_lds(Task *task, Link *link) {
    Gpu *gpu = link->gpu;
    if (!gpu->has_lds)
        return;
    uint32_t kernel_count = (uint32_t)gpu->kernels.count;
    Plan plan = {link, .first_kernel = gpu->graph->cycles.members.node_count};
    plan.loose_code = plan.first_kernel + kernel_count;
    find_variables(task, &plan);
    find_callers(task, &plan);
    for (SpaceKind kind = 0; kind < SPACE_COUNT; kind++)
        pack_space(task, &plan, kind);
    assign_values(&plan);

    const uint64_t *sizes = plan.spaces[SPACE_LDS].ends;
    for (uint32_t i = 0; i <= kernel_count; i++) {
        check_limits(task, &plan, i);
        if (gpu->lds_end)
            gpu->lds_end->value = max_u64(gpu->lds_end->value, sizes[i]);
    }
    for (uint32_t i = 0; i < kernel_count; i++) {
        gpu->kernels.items[i].lds_end = (uint32_t)sizes[i];
        gpu->kernels.items[i].barrier_count = (uint32_t)plan.spaces[SPACE_BARRIERS].ends[i];
    }
}
