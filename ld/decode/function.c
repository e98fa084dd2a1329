// Scans a function, and turns what the walk met into its calls, its taken addresses and its frame.
#include "decode/scanner.h"

enum {
    MAX_FUNCTION_SIZE = 1 << 30, // So that every offset from the entry fits an int32_t.
    // Compiled code takes about one step a byte, so only a contrived function runs out of them.
    STEPS_PER_BYTE = 16,
    STEPS_FOR_ANY = 1 << 14,
    FIRST_SAVED_FACTS = 64,
};

bool decoder_knows(const Processor *processor) {
    return processor && decoder_table_of(processor);
}

const char *scan_fault_text(ScanFault fault) {
    static const char *const texts[] = {
        [SCAN_COMPLETE] = "was read in full",
        [SCAN_UNKNOWN_OPCODE] = "has an instruction that the linker does not know",
        [SCAN_LEAVES_CODE] = "runs or branches out of its section",
        [SCAN_COMPUTED_JUMP] = "jumps to a place that is known only at run time",
        [SCAN_TOO_COMPLEX] = "has branches too tangled to follow",
    };
    return texts[fault];
}

Scanner *scanner_new(Task *task) {
    Scanner *scanner = NEW(task, Scanner);
    scanner->state.facts = RAW_ARRAY(task, Fact, MAX_FACTS);
    scanner->merged.facts = RAW_ARRAY(task, Fact, MAX_FACTS);
    VEC_RESERVE(task, scanner->saved_facts, FIRST_SAVED_FACTS);
    return scanner;
}

static void start_scan(Task *task, Scanner *scanner, const FunctionCode *function) {
    uint64_t end = min_u64(function->end, function->code.size);
    uint64_t size = min_u64(end - min_u64(function->entry, end), MAX_FUNCTION_SIZE);
    size_t count = function->relocation_count;
    size_t first = scan_relocation_from(function, 0, count, function->entry);
    scanner->task = task;
    scanner->scan = (Scan){
        .function = function,
        .table = decoder_table_of(function->processor),
        .size = (uint32_t)size,
        .first_relocation = first,
        // Relocations do not overlap, so there are no more of them than bytes.
        .end_of_relocations = scan_relocation_from(function, first, min_u64(count, first + size),
                                                   function->entry + size),
        .steps_left = (int64_t)size * STEPS_PER_BYTE + STEPS_FOR_ANY,
    };
    scanner->blocks.count = scanner->saved_facts.count = scanner->waiting.count = 0;
    scanner->joins.joins.count = scanner->joins.sources.count = scanner->joins.waiting.count = 0;
    scanner->joins.expansions = 0;
    scanner->sites.count = scanner->made.count = scanner->escaped.count = 0;
    scanner->followed.count = scanner->block_starts.count = 0;
}

static CodeAddress address_of(const Scan *scan, Value value) {
    int64_t origin = value.index == NO_RELOCATION ? (int64_t)scan->function->entry : 0;
    return (CodeAddress){value.index, value.is_loaded, origin + value.offset};
}

// Whether it lies in the function, after the entry.
static bool is_interior(const Scan *scan, Value value) {
    return value.index == NO_RELOCATION && !value.is_loaded && value.offset > 0 &&
           (uint32_t)value.offset < scan->size;
}

// Where scratch memory is a buffer, the stack pointer counts bytes for all lanes together.
static uint32_t bytes_of_a_lane(const Scan *scan, int64_t pointer) {
    int64_t lanes = scan->function->wave_size;
    if ((scan->function->has_flat_stack && !scan->stack.has_buffer_access) ||
        scan->stack.has_scratch_instruction || scan->stack.highest_pointer % lanes ||
        processor_has(scan->function->processor, TRAIT_ARCHITECTED_SCRATCH))
        lanes = 1;
    return pointer > 0 ? (uint32_t)((pointer + lanes - 1) / lanes) : 0;
}

// Loaded or not, so that a call through a GOT slot accounts for the slot's address.
static int compare_places(const CodeAddress *a, const CodeAddress *b) {
    return a->relocation != b->relocation ? compare_u64(a->relocation, b->relocation)
                                          : (a->offset > b->offset) - (a->offset < b->offset);
}

static int compare_addresses(const void *a_, const void *b_) {
    const CodeAddress *a = a_, *b = b_;
    int order = compare_places(a, b);
    return order ? order : a->is_loaded - b->is_loaded;
}

static int compare_calls(const void *a_, const void *b_) {
    const Call *a = a_, *b = b_;
    if (a->at != b->at)
        return compare_u64(a->at, b->at);
    if (a->is_indirect != b->is_indirect)
        return a->is_indirect - b->is_indirect;
    int order = compare_addresses(&a->target, &b->target);
    return order ? order : compare_u64(a->stack, b->stack);
}

static int compare_values(const void *a_, const void *b_) {
    const Value *a = a_, *b = b_;
    return compare_places(&(CodeAddress){a->index, .offset = a->offset},
                          &(CodeAddress){b->index, .offset = b->offset});
}

static int compare_indices(const void *a, const void *b) {
    return compare_u64(*(const uint32_t *)a, *(const uint32_t *)b);
}

// Sorts the items, drops repeats and returns how many are left. As a rule they are in order
// already.
static inline size_t sort_unique(void *items, size_t count, size_t size,
                                 int (*compare)(const void *, const void *)) {
    char *bytes = items;
    size_t kept = 1;
    while (kept < count && compare(bytes + (kept - 1) * size, bytes + kept * size) < 0)
        kept++;
    if (kept >= count)
        return count;
    vec_sort(items, count, size, compare);
    kept = 1;
    for (size_t i = 1; i < count; i++)
        if (compare(bytes + (kept - 1) * size, bytes + i * size))
            memmove(bytes + kept++ * size, bytes + i * size, size);
    return kept;
}

#define SORT_UNIQUE(vec, compare)                                                                  \
    ((vec).count = sort_unique((vec).items, (vec).count, sizeof *(vec).items, compare))

// Marks an address in Scanner.made as accounted for.
static void mark_called(Scanner *scanner, Value target) {
    size_t low = 0, high = scanner->made.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = compare_values(&scanner->made.items[middle], &target);
        if (!order) {
            scanner->made.items[middle].kind = VALUE_UNKNOWN;
            return;
        }
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
}

// Returns whether there is a jump whose target is not known.
static bool list_calls(Scanner *scanner) {
    Scan *scan = &scanner->scan;
    bool has_unknown_jump = false;
    SORT_UNIQUE(scanner->made, compare_values);
    VEC_EACH (site, scanner->sites) {
        scan->at = site->at;
        if (site->stack.kind != VALUE_STACK && !scan->stack.is_pointer_set)
            scan->needs.frame_kind = FRAME_UNSET;
        else if (site->stack.kind != VALUE_STACK)
            scan->stack.is_pointer_lost = true;
        int64_t pointer =
            site->stack.kind == VALUE_STACK ? site->stack.offset : scan->stack.highest_pointer;
        if (site->target.kind == VALUE_JOIN && scan->steps_left < 0) {
            scan_fail(scan, SCAN_TOO_COMPLEX);
            continue;
        }
        scan->steps_left -= (int64_t)joins_expand(scanner->task, &scanner->joins, &site->target, 1);
        VEC_EACH (target, scanner->joins.expanded) {
            Call call = {.target = {NO_RELOCATION},
                         .is_indirect = target->kind != VALUE_ADDRESS,
                         .is_tail = site->is_tail,
                         .link = site->link,
                         .stack = bytes_of_a_lane(scan, pointer),
                         .at = scan->function->entry + site->at};
            if (site->is_tail && target->kind == VALUE_RETURN)
                continue;
            has_unknown_jump |= site->is_tail && call.is_indirect;
            if (!call.is_indirect) {
                mark_called(scanner, *target);
                call.target = address_of(scan, *target);
                // The walk has followed a long branch, unless it has several targets.
                bool is_entry = target->index == NO_RELOCATION && !target->offset;
                if (site->is_tail && (is_interior(scan, *target) || is_entry)) {
                    if (site->target.kind == VALUE_JOIN || target->offset % 4)
                        scan_fail(scan, SCAN_COMPUTED_JUMP);
                    continue;
                }
            }
            VEC_PUSH(scanner->task, scan->needs.calls, call);
        }
    }
    SORT_UNIQUE(scan->needs.calls, compare_calls);
    return has_unknown_jump;
}

// Returns the highest stack address that escapes, or -1.
static int64_t list_taken(Scanner *scanner, bool has_unknown_jump) {
    Task *task = scanner->task;
    Scan *scan = &scanner->scan;
    // An address that is made and never called must be for some other use, as an argument in SGPRs.
    VEC_EACH (value, scanner->made)
        if (value->kind == VALUE_ADDRESS)
            VEC_PUSH(task, scanner->escaped, *value);
    int64_t highest = -1;
    joins_expand(task, &scanner->joins, scanner->escaped.items, scanner->escaped.count);
    VEC_EACH (value, scanner->joins.expanded) {
        if (value->kind == VALUE_STACK && value->offset > highest)
            highest = value->offset;
        if (value->kind != VALUE_ADDRESS)
            continue;
        VEC_PUSH(task, scan->needs.taken, address_of(scan, *value));
        if (has_unknown_jump && is_interior(scan, *value)) {
            scan->at = (uint32_t)value->offset;
            scan_fail(scan, SCAN_COMPUTED_JUMP);
        }
    }

    SORT_UNIQUE(scanner->followed, compare_indices);
    const FunctionCode *function = scan->function;
    uint64_t end = function->entry + (function->is_sized ? scan->size : scan->needs.size);
    for (size_t i = scan->first_relocation, next = 0;
         i < scan->end_of_relocations && function->relocations[i] < end; i++) {
        if (next < scanner->followed.count && scanner->followed.items[next] == i)
            next++;
        else
            VEC_PUSH(task, scan->needs.taken, (CodeAddress){(uint32_t)i});
    }
    SORT_UNIQUE(scan->needs.taken, compare_addresses);
    return highest;
}

// What lies below the highest stack pointer is the function's own, however it is indexed. An
// address that escapes at or above it has no bound.
static void measure_frame(Scan *scan, int64_t highest_escape) {
    const StackUse *stack = &scan->stack;
    scan->needs.frame = (uint32_t)max_u64(bytes_of_a_lane(scan, stack->highest_pointer),
                                          min_u64((uint64_t)stack->highest_access, UINT32_MAX));
    scan->needs.raises_pointer = stack->highest_pointer > 0;
    if (stack->is_pointer_lost)
        scan->needs.frame_kind = FRAME_DYNAMIC;
    else if (highest_escape >= stack->highest_pointer)
        scan->needs.frame_kind = FRAME_ESCAPES;
}

// A width that is only an upper bound, or an index, may run past the last register.
static RegisterCounts counts_of(const Processor *processor, const uint32_t *a, const uint32_t *b) {
    uint64_t vgprs = processor_nameable_vgprs(processor);
    return (RegisterCounts){
        (uint16_t)min_u64(max_u64(a[FILE_VGPR], b[FILE_VGPR]), vgprs),
        (uint16_t)min_u64(max_u64(a[FILE_AGPR], b[FILE_AGPR]), vgprs),
        (uint16_t)min_u64(max_u64(a[FILE_SGPR], b[FILE_SGPR]), processor->design->max_sgprs),
    };
}

FunctionNeeds function_scan(Task *task, Scanner *scanner, const FunctionCode *function) {
    start_scan(task, scanner, function);
    Scan *scan = &scanner->scan;
    if (!scan->size) {
        if (!function->is_sized || function->entry != function->end)
            scan_fail(scan, SCAN_LEAVES_CODE);
        return scan->needs;
    }
    // Following the return address through its spills is a quarter of the work on a small function,
    // and matters only if the function returns through other registers, as up to clang 14.
    scan_walk(scanner, false);
    bool has_unknown_jump = list_calls(scanner);
    if (has_unknown_jump) {
        start_scan(task, scanner, function);
        scan_walk(scanner, true);
        has_unknown_jump = list_calls(scanner);
    }
    skim_finish(scan->table, &scan->skim);
    measure_frame(scan, list_taken(scanner, has_unknown_jump));
    scan->needs.named = counts_of(function->processor, scan->skim.named, scan->skim.named);
    scan->needs.indexed = counts_of(function->processor, scan->skim.named, scan->indexed);
    return scan->needs;
}
