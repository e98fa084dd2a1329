// Says why a kernel's budget is not proved. Each cause is a flag on some function, and a rule says
// by which chains of calls it matters. One function may leave a thousand kernels unproved, so there
// is a message for each function and cause, and not for each kernel.
#include "amdgpu/doubts.h"

#include "amdgpu/budgets.h"
#include "amdgpu/call_chain.h"
#include "decode/function.h"
#include "explain/near_miss.h"

#include <inttypes.h>

enum { LISTED_KERNELS = 8 };

// In order of gravity. A flaw behind a pointer counts only if it hides needs: the wave size and the
// LDS of a function say nothing against a kernel that perhaps never calls it. The compiler has
// allowed for an unknown frame that it saw itself.
static const struct {
    Doubt doubt;
    ChainRule rule;
} causes[] = {
    {DOUBT_LATE, {IS_LATE, NODE_POINTER}},
    {DOUBT_NOT_DECODED, {IS_NOT_DECODED, NODE_POINTER}},
    {DOUBT_UNREADABLE, {IS_UNREADABLE, NODE_POINTER}},
    {DOUBT_WAVE_SIZE, {IS_WAVE32, NODE_CODE, CALLEE_UNSURE}},
    {DOUBT_WAVE_SIZE, {IS_WAVE64, NODE_CODE, CALLEE_UNSURE}},
    {DOUBT_FOREIGN_LDS, {USES_LDS_TABLE, NODE_CODE, CALLEE_FOREIGN}},
    {DOUBT_FRAME, {HAS_UNKNOWN_FRAME, NODE_POINTER, CALLEE_UNSURE}},
    {DOUBT_UNDEFINED, {IS_UNDEFINED, NODE_POINTER}},
    {DOUBT_UNBOUNDED, {USES_DYNAMIC_STACK, NODE_POINTER}},
};

// The descriptor of a kernel with a record holds nothing of its callees, so there is no compiler's
// figure to fall back on.
enum { HIDES_NEEDS = IS_LATE | IS_NOT_DECODED | IS_UNREADABLE | HAS_UNKNOWN_FRAME | IS_UNDEFINED };

typedef struct {
    struct {
        uint32_t function, doubt, has_record;
    } key;
    const Chains *chains; // Null for a doubt about the whole stack.
    VEC(const Kernel *) kernels;
} Complaint;

typedef struct {
    ChainRule rule;
    const Chains *chains;
} Search;

struct Doubts {
    const Link *link;
    VEC(Search) searches;
    VEC(Complaint *) complaints;
    StrMap by_key;
};

Doubts *doubts_new(Task *task, const Link *link) {
    Doubts *doubts = NEW(task, Doubts);
    doubts->link = link;
    return doubts;
}

static const Chains *search(Task *task, Doubts *doubts, ChainRule rule) {
    VEC_EACH (it, doubts->searches)
        if (memcmp(&it->rule, &rule, sizeof rule) == 0)
            return it->chains;
    const Chains *chains = chains_find(task, doubts->link->gpu->graph, rule);
    VEC_PUSH(task, doubts->searches, (Search){rule, chains});
    return chains;
}

static const char *undecoded_reason(Task *task, const Link *link, const Kernel *kernel) {
    const Processor *processor = link->gpu->processor;
    if (kernel->is_by_gcc || (kernel->function && kernel->function->is_gcc_kernel))
        return "the kernel is in GCC's calling convention";
    if (link->config->budgets == BUDGETS_KEEP)
        return "the link has --budgets=keep";
    return text_printf(task, "there is no decoder for %s",
                       processor ? processor->name
                                 : target_id_text(task, target_id_of(link->target)));
}

// What follows the function's name.
static const char *cause_text(Task *task, const Link *link, const Kernel *kernel, Doubt doubt,
                              const Function *function) {
    switch (doubt) {
    case DOUBT_LATE:
        return "gets its address only after layout";
    case DOUBT_NOT_DECODED:
        return text_printf(task, "%s %s",
                           kernel_source(kernel) == SOURCE_RECORD ? "has no resource record, and"
                                                                  : "is not counted, since",
                           undecoded_reason(task, link, kernel));
    case DOUBT_UNREADABLE:
        return text_printf(task, "%s at %s", scan_fault_text(function->fault),
                           section_place(task, function->place.section, function->fault_at));
    case DOUBT_WAVE_SIZE:
        return function->flags & IS_WAVE32 ? "is compiled for wave32, and the kernel for wave64"
                                           : "is compiled for wave64, and the kernel for wave32";
    case DOUBT_FOREIGN_LDS:
        return "uses LDS that its compiler laid out only for the kernels of its own unit";
    case DOUBT_FRAME:
        return "has a frame whose size its code does not show";
    case DOUBT_UNDEFINED:
        return "is an undefined symbol";
    case DOUBT_NO_STACK_POINTER:
        return "needs a stack, but the kernel does not set one up in s32";
    case DOUBT_TOO_DEEP:
        return "is in a chain of calls that would need more stack than the processor has";
    default:
        return "is recursive or has a variable-size alloca, and the stack cannot be dynamic";
    }
}

static const char *remedy_text(Task *task, const Link *link, Doubt doubt,
                               const Function *function) {
    const char *file = function->file ? file_label(task, function->file) : "";
    switch (doubt) {
    case DOUBT_LATE:
        return "assign it a function's name, chosen without addresses or section sizes";
    case DOUBT_NOT_DECODED:
        if (link->config->budgets == BUDGETS_KEEP)
            return "link without --budgets=keep";
        return "compile all the units with clang 23 and -mllvm -amdgpu-enable-object-linking, or "
               "with -flto";
    case DOUBT_UNREADABLE:
        return text_printf(task,
                           "compile %s with -mllvm -amdgpu-enable-object-linking, or add an "
                           ".amdgpu_info block",
                           file);
    case DOUBT_WAVE_SIZE:
        return "compiled code suits only one size; build all of it with -mwavefrontsize64, or none";
    case DOUBT_FOREIGN_LDS:
        return text_printf(task,
                           "pass the LDS as a pointer, or compile the kernel and %s with -flto, or "
                           "with clang 23 and -mllvm -amdgpu-enable-object-linking",
                           file);
    case DOUBT_FRAME:
        if (function->file && function->file->is_from_bitcode)
            return "link with -mllvm -stack-size-section";
        return text_printf(task, "compile %s with -fstack-size-section or -fno-omit-frame-pointer",
                           file);
    case DOUBT_UNDEFINED:
        return "add the object that defines it; loaders do not bind calls between code objects";
    case DOUBT_NO_STACK_POINTER:
        return "set s32 to the end of the kernel's own frame, and call through s[30:31]";
    case DOUBT_TOO_DEEP:
        return "no run may take that chain, so the compiler's stack is kept; records (-mllvm "
               "-amdgpu-enable-object-linking) narrow calls through pointers";
    default:
        return "build with -mcode-object-version=5, from which a kernel can ask the runtime for "
               "more";
    }
}

const char *kernel_doubt_text(Task *task, const Link *link, const Kernel *kernel) {
    return text_printf(task, "'%s' %s", call_graph_label(task, link, kernel->doubted),
                       cause_text(task, link, kernel, kernel->doubt, kernel->doubted));
}

// A kernel that is left alone on purpose gets no warning. Nor does one with an undefined callee,
// which is the business of the checks on undefined symbols.
static bool is_quiet(const Link *link, const Kernel *kernel, Doubt doubt,
                     const Function *function) {
    if (link->config->budgets == BUDGETS_REQUIRE)
        return false;
    if (doubt != DOUBT_NOT_DECODED || kernel_source(kernel) == SOURCE_RECORD)
        return doubt == DOUBT_UNDEFINED;
    return link->config->budgets == BUDGETS_KEEP || kernel->is_by_gcc ||
           kernel->function->is_gcc_kernel || function == kernel->function;
}

static void add_doubt(Task *task, Doubts *doubts, Kernel *kernel, Doubt doubt,
                      const Function *function, const Chains *chains) {
    if (!kernel->doubt) {
        kernel->doubt = (uint8_t)doubt;
        kernel->doubted = function;
    }
    if (is_quiet(doubts->link, kernel, doubt, function))
        return;
    Complaint wanted = {{function->id, doubt, kernel_source(kernel) == SOURCE_RECORD}, chains};
    Complaint *complaint =
        strmap_get(&doubts->by_key, (Str){(const char *)&wanted.key, sizeof wanted.key});
    if (!complaint) {
        *(complaint = NEW(task, Complaint)) = wanted;
        *strmap_slot(task, &doubts->by_key,
                     (Str){(const char *)&complaint->key, sizeof complaint->key}) = complaint;
        VEC_PUSH(task, doubts->complaints, complaint);
    }
    VEC_PUSH(task, complaint->kernels, kernel);
}

static void refuse(Task *task, const Link *link, const Kernel *kernel, const Chains *chains) {
    const Function *function = chains_goal(chains, kernel->function);
    size_t i = 0;
    while (!(function->flags & causes[i].rule.goal & HIDES_NEEDS))
        i++;
    diag_error(task, MSG_MISSING_RECORD,
               "kernel '%s' reaches '%s', which %s, so its needs are unknown",
               kernel_label(task, link, kernel), call_graph_label(task, link, function),
               cause_text(task, link, kernel, causes[i].doubt, function));
    diag_note(task, "calls: %s", chains_text(task, link, chains, kernel->function));
    if (causes[i].doubt == DOUBT_UNDEFINED && function->name)
        near_miss_suggest(task, link, function->name);
    diag_note(task, "%s", remedy_text(task, link, causes[i].doubt, function));
}

// The flags that would count against the kernel, among those that it reaches.
static unsigned suspect_flags(const Link *link, const Kernel *kernel) {
    unsigned flags = call_graph_totals(link->gpu->graph, kernel->function)->flags;
    bool is_wave32 = descriptor_wave_size(kernel_descriptor(kernel), link->gpu->processor) == 32;
    flags &= ~(unsigned)(is_wave32 ? IS_WAVE32 : IS_WAVE64);
    if (target_code_object_version(link->target) >= 5 ||
        (kernel_source(kernel) == SOURCE_CODE && !kernel->function->sets_up_stack))
        flags &= ~(unsigned)USES_DYNAMIC_STACK;
    return flags;
}

bool doubts_examine(Task *task, Doubts *doubts, Kernel *kernel) {
    unsigned flags = suspect_flags(doubts->link, kernel);
    if (kernel_source(kernel) == SOURCE_RECORD && flags & HIDES_NEEDS) {
        const Chains *chains = search(task, doubts, (ChainRule){HIDES_NEEDS, NODE_TYPE});
        if (chains_goal(chains, kernel->function)) {
            refuse(task, doubts->link, kernel, chains);
            return false;
        }
    }
    for (size_t i = 0; i < COUNT(causes); i++) {
        const Chains *chains =
            flags & causes[i].rule.goal ? search(task, doubts, causes[i].rule) : NULL;
        const Function *function = chains ? chains_goal(chains, kernel->function) : NULL;
        if (function)
            add_doubt(task, doubts, kernel, causes[i].doubt, function, chains);
    }
    return true;
}

// The inferred calls name a callee in another object, if there is one. If there is none, only a
// dynamic stack shows that the compiler guessed.
void doubts_add_undecoded(Task *task, Doubts *doubts, Kernel *kernel) {
    if (kernel->late_entry) {
        add_doubt(task, doubts, kernel, DOUBT_LATE, kernel->function, NULL);
        return;
    }
    const Chains *chains = search(task, doubts, (ChainRule){0, NODE_POINTER, CALLEE_FOREIGN});
    const Function *callee = chains_goal(chains, kernel->function);
    if (callee)
        add_doubt(task, doubts, kernel, DOUBT_NOT_DECODED, callee, chains);
    else if (kernel->is_by_gcc || kernel->function->is_gcc_kernel || kernel->was_dynamic)
        add_doubt(task, doubts, kernel, DOUBT_NOT_DECODED, kernel->function, NULL);
}

void doubts_add_for_stack(Task *task, Doubts *doubts, Kernel *kernel, Doubt doubt) {
    const CallGraph *graph = doubts->link->gpu->graph;
    const Peak *stack = &call_graph_totals(graph, kernel->function)->peaks[NEED_STACK];
    add_doubt(task, doubts, kernel, doubt, graph->functions.items[stack->setter], NULL);
}

// A mere lack of proof has an id that --fatal-warnings passes over. Signs of a wrong program do
// not.
static MessageId id_of(const Complaint *complaint) {
    if (complaint->key.doubt == DOUBT_WAVE_SIZE)
        return MSG_WAVE_SIZE_MISMATCH;
    if (complaint->key.doubt == DOUBT_FOREIGN_LDS)
        return MSG_FOREIGN_LDS;
    if (complaint->key.has_record && complaint->key.doubt == DOUBT_NOT_DECODED)
        return MSG_UNRECORDED_POINTER;
    if (complaint->key.has_record && complaint->key.doubt == DOUBT_UNBOUNDED)
        return MSG_UNBOUNDED_STACK;
    return MSG_UNPROVED_BUDGET;
}

static void note_other_kernels(Task *task, const Link *link, const Complaint *complaint) {
    Buffer names = {0};
    size_t count = complaint->kernels.count, listed = min_u64(count, LISTED_KERNELS);
    for (size_t i = 1; i < listed; i++)
        buffer_printf(task, &names, "%s'%s'", i > 1 ? ", " : "",
                      kernel_label(task, link, complaint->kernels.items[i]));
    if (count > listed)
        buffer_printf(task, &names, " and %zu more", count - listed);
    if (count > 1)
        diag_note(task, "the same holds for %s", buffer_text(task, &names));
}

void doubts_report(Task *task, const Doubts *doubts) {
    const Link *link = doubts->link;
    VEC_EACH (it, doubts->complaints) {
        const Complaint *complaint = *it;
        const Kernel *kernel = complaint->kernels.items[0];
        const Function *function = link->gpu->graph->functions.items[complaint->key.function];
        Doubt doubt = complaint->key.doubt;
        (link->config->budgets == BUDGETS_REQUIRE ? diag_error : diag_warn)(
            task, id_of(complaint), "%s: kernel '%s' is not proved: '%s' %s",
            kernel->function->file ? call_graph_file_label(task, kernel->function)
                                   : file_label(task, kernel->file),
            kernel_label(task, link, kernel), call_graph_label(task, link, function),
            cause_text(task, link, kernel, doubt, function));
        if (complaint->chains && function != kernel->function)
            diag_note(task, "calls: %s",
                      chains_text(task, link, complaint->chains, kernel->function));
        note_other_kernels(task, link, complaint);
        diag_note(task, "%s", remedy_text(task, link, doubt, function));
    }
}
