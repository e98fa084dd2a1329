// Keeps the known values of a function's registers, and merges them where paths meet.
#include "decode/values.h"

static void remove_facts(State *state, uint32_t from, uint32_t to) {
    if (from == to)
        return;
    memmove(state->facts + from, state->facts + to, (state->count - to) * sizeof(Fact));
    state->count -= to - from;
}

bool state_set(State *state, uint32_t place, Value value) {
    uint32_t i = state_find(state, place);
    bool is_present = i < state->count && state->facts[i].place == place;
    if (value.kind == VALUE_UNKNOWN) {
        remove_facts(state, i, i + is_present);
        return true;
    }
    if (!is_present) {
        if (state->count == MAX_FACTS)
            return false;
        for (uint32_t at = state->count++; at > i; at--)
            state->facts[at] = state->facts[at - 1];
    }
    state->facts[i] = (Fact){place, value};
    return true;
}

void state_forget(State *state, uint32_t first_holder, uint32_t holder_count) {
    remove_facts(state, state_find(state, place_of(first_holder, 0)),
                 state_find(state, place_of(first_holder + holder_count, 0)));
}

static void add_source(Task *task, Joins *joins, uint32_t index, Value value) {
    Join *join = &joins->joins.items[index];
    if (join->first_source &&
        value_equal(joins->sources.items[join->first_source - 1].value, value))
        return;
    VEC_PUSH(task, joins->sources, (JoinSource){value, join->first_source});
    join->first_source = (uint32_t)joins->sources.count;
}

static Value join_values(Task *task, Joins *joins, uint32_t owner, uint32_t place, Value before,
                         Value incoming) {
    const Join *join = before.kind == VALUE_JOIN ? &joins->joins.items[before.index] : NULL;
    if (!join || join->owner != owner || join->place != place) {
        Value made = {VALUE_JOIN, .index = (uint32_t)joins->joins.count};
        VEC_PUSH(task, joins->joins, (Join){owner, place});
        add_source(task, joins, made.index, before);
        before = made;
    }
    add_source(task, joins, before.index, incoming);
    return before;
}

// The larger of each pair of bits.
static uint8_t merge_high_bits(unsigned a, unsigned b) {
    unsigned merged = 0;
    for (unsigned mask = 3; mask <= UINT8_MAX; mask <<= 2)
        merged |= (unsigned)max_u64(a & mask, b & mask);
    return (uint8_t)merged;
}

bool state_merge(Task *task, Joins *joins, uint32_t owner, const State *before,
                 const State *incoming, State *merged, ValueVec *lost) {
    merged->high_bits = merge_high_bits(before->high_bits, incoming->high_bits);
    merged->indexed = before->indexed | incoming->indexed;
    merged->count = 0;
    bool is_changed = merged->high_bits != before->high_bits || merged->indexed != before->indexed;
    uint32_t room = MAX_FACTS - before->count;
    const Fact *a = before->facts, *a_end = a + before->count;
    const Fact *b = incoming->facts, *b_end = b + incoming->count;
    while (a < a_end || b < b_end) {
        uint32_t place = b == b_end || (a < a_end && a->place < b->place) ? a->place : b->place;
        Value old = a < a_end && a->place == place ? a++->value : (Value){0};
        Value value = b < b_end && b->place == place ? b++->value : (Value){0};
        if (old.kind == VALUE_UNKNOWN && !room) {
            VEC_PUSH(task, *lost, value);
            continue;
        }
        room -= old.kind == VALUE_UNKNOWN;
        if (!value_equal(old, value))
            value = join_values(task, joins, owner, place, old, value);
        is_changed |= !value_equal(old, value);
        merged->facts[merged->count++] = (Fact){place, value};
    }
    return is_changed;
}

size_t joins_expand(Task *task, Joins *joins, const Value *values, size_t count) {
    joins->expansions++;
    joins->expanded.count = 0;
    size_t steps = 0;
    while (count || joins->waiting.count) {
        Value value =
            joins->waiting.count ? joins->waiting.items[--joins->waiting.count] : values[--count];
        steps++;
        if (value.kind != VALUE_JOIN) {
            VEC_PUSH(task, joins->expanded, value);
            continue;
        }
        Join *join = &joins->joins.items[value.index];
        if (join->visits[value.is_loaded] == joins->expansions)
            continue;
        join->visits[value.is_loaded] = joins->expansions;
        for (uint32_t at = join->first_source; at; at = joins->sources.items[at - 1].next) {
            Value source = joins->sources.items[at - 1].value;
            bool can_load = source.kind == VALUE_ADDRESS || source.kind == VALUE_JOIN;
            if (value.is_loaded && (source.is_loaded || !can_load))
                source = (Value){0};
            else
                source.is_loaded |= value.is_loaded;
            VEC_PUSH(task, joins->waiting, source);
        }
    }
    return steps;
}
