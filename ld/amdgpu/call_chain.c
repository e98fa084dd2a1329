// Chains of calls. A search goes backwards from all the goals at once, breadth first, so one search
// answers for every kernel. Each function has two states in it, for whether the chain from there to
// the goal has yet had a call of the view that the rule asks for.
#include "amdgpu/call_chain.h"

enum { SHOWN_CALLS = 10 };

// A state is 2 * id + 1 once the rule is met, and 2 * id before.
typedef struct {
    const Function *goal; // Null if the search did not get here.
    uint32_t next;        // A state; its own at the goal.
} Step;

struct Chains {
    Step *steps; // By state.
};

const Chains *chains_find(Task *task, const CallGraph *graph, ChainRule rule) {
    Graph calls_by_callee = graph_of_edges(task, graph->functions.count, &graph->calls, true);
    Step *steps = NEW_ARRAY(task, Step, 2 * graph->functions.count);
    IndexVec queue = {0};
    VEC_EACH (function, graph->functions) {
        uint32_t state = 2 * (*function)->id + (rule.view == CALLEE_SEEN);
        if (!rule.goal || (*function)->flags & rule.goal) {
            steps[state] = (Step){*function, state};
            VEC_PUSH(task, queue, state);
        }
    }
    for (size_t i = 0; i < queue.count; i++) {
        uint32_t state = queue.items[i];
        GRAPH_EACH_TARGET (call, &calls_by_callee, state / 2) {
            uint32_t caller = graph->calls.items[*call].from;
            uint32_t before =
                2 * caller + (state % 2 || graph->sites.items[*call].view >= rule.view);
            if (!steps[before].goal && graph->functions.items[caller]->kind <= rule.through) {
                steps[before] = (Step){steps[state].goal, state};
                VEC_PUSH(task, queue, before);
            }
        }
    }
    Chains *chains = NEW(task, Chains);
    chains->steps = steps;
    return chains;
}

const Function *chains_goal(const Chains *chains, const Function *from) {
    return chains->steps[2 * from->id + 1].goal;
}

static void add_step(Task *task, const Link *link, Buffer *text, const Function *function,
                     bool with_frame) {
    buffer_printf(task, text, "%s%s", text->count ? " -> " : "",
                  call_graph_label(task, link, function));
    if (with_frame && function->kind == NODE_CODE)
        buffer_printf(task, text, " (%u)", function->needs[NEED_STACK]);
}

const char *chains_text(Task *task, const Link *link, const Chains *chains, const Function *from) {
    const CallGraph *graph = link->gpu->graph;
    Buffer text = {0};
    uint32_t state = 2 * from->id + 1;
    for (size_t shown = 0; chains->steps[state].next != state; shown++) {
        if (shown == SHOWN_CALLS) {
            buffer_add_text(task, &text, " -> ...");
            break;
        }
        add_step(task, link, &text, graph->functions.items[state / 2], false);
        state = chains->steps[state].next;
    }
    add_step(task, link, &text, chains_goal(chains, from), false);
    return buffer_text(task, &text);
}

static const Function *step_to_peak(const CallGraph *graph, const Function *from, Need need) {
    uint32_t via = call_graph_totals(graph, from)->peaks[need].via;
    return via ? graph->functions.items[via - 1] : NULL;
}

// A cycle shows as the call into it.
static const char *peak_text(Task *task, const Link *link, const Function *function,
                             const Function *setter, Need need) {
    Buffer text = {0};
    bool is_setter_shown = false;
    for (size_t shown = 0; function && shown < SHOWN_CALLS; shown++) {
        add_step(task, link, &text, function, need == NEED_STACK);
        is_setter_shown |= function == setter;
        function = step_to_peak(link->gpu->graph, function, need);
    }
    if (function != setter && (function || !is_setter_shown))
        buffer_add_text(task, &text, " -> ...");
    if (!is_setter_shown)
        add_step(task, link, &text, setter, need == NEED_STACK);
    return buffer_text(task, &text);
}

const char *need_unit(Need need) {
    static const char *const units[NEED_COUNT] = {[NEED_VGPRS] = "VGPRs",
                                                  [NEED_AGPRS] = "AGPRs",
                                                  [NEED_SGPRS] = "SGPRs",
                                                  [NEED_STACK] = "bytes of stack"};
    return units[need];
}

void note_chain_to_peak(Task *task, const Link *link, const Function *from, Need need) {
    const CallGraph *graph = link->gpu->graph;
    const Peak *peak = &call_graph_totals(graph, from)->peaks[need];
    if (!peak->value)
        return;
    const Function *setter = graph->functions.items[peak->setter];
    diag_note(task, "%s: '%s' uses %u %s", call_graph_file_label(task, setter),
              call_graph_label(task, link, setter), setter->needs[need], need_unit(need));
    diag_note(task, "calls: %s", peak_text(task, link, from, setter, need));
}

bool chain_to_peak_may_be_false(const CallGraph *graph, const Function *from, Need need) {
    while (from && !call_graph_totals(graph, from)->may_be_false)
        from = step_to_peak(graph, from, need);
    return from;
}
