// Puts into the call graph what machine code says of functions without records.
//
// The work starts at the kernels whose callees the compiler guessed, and at the ordinary callees of
// functions with records, and goes in rounds: the functions that are waiting are decoded in
// parallel, and then one thread makes nodes and edges of their calls, in a fixed order. New callees
// wait for the next round. So each function is decoded once, and only if a budget depends on it.
#include "amdgpu/call_graph_decode.h"

#include "amdgpu/code_object.h"
#include "amdgpu/scan_cache.h"

enum {
    GCC_LINK_REGISTER = 18,
    FUNCTIONS_PER_ROUND = 1024,
    MAX_BATCHES = 32,
    BYTES_PER_BATCH = 8192, // At the least, on average.
    LARGEST_WORKGROUP = 1024,
    // Code with very many entry points could be read over and over. A round starts only while the
    // bytes read so far are within this factor of all the code.
    MAX_REREADING = 64,
};

// A CodeAddress after resolution.
typedef struct {
    enum { TO_NOTHING, TO_PLACE, TO_SYMBOL, TO_POINTER } kind;
    uint32_t
        symbol; // With TO_SYMBOL: one of the referring file that has no place yet, or none at all.
    CodePlace place;
    bool is_by_name; // Through a global symbol.
} Destination;

typedef struct {
    Function *caller;
    NodeKey callee; // With TO_PLACE.
    CallSite site;
    uint32_t symbol; // As in Destination,
    uint8_t kind;    // and likewise.
    uint8_t link;
    // The caller makes an address above its stack pointer, as for a large argument by value.
    bool has_unmeasured_arguments;
} ResolvedCall;

// A function to decode, and then what it adds to the graph beyond its own needs.
typedef struct {
    Function *function;
    const FunctionNeeds *scan; // Null if there is nothing to add.
} Decoding;

// Memory that one batch after another uses.
typedef struct {
    _Alignas(CACHE_LINE) Scanner *scanner;
    VEC(uint64_t) reloc_offsets;
    VEC(ResolvedCall) calls; // Of this round, in order,
    uint64_t bytes_read;     // and likewise.
} Workspace;

struct Decoder {
    const Link *link;
    CallGraph *graph;
    ScanCache *cache;
    unsigned wave_size;
    bool has_flat_stack; // As in FunctionCode.
    VEC(Decoding) jobs;  // In order of discovery.
    size_t done;         // Those before it are decoded, and those from it on wait.
    size_t round_size, batch_count;
    Workspace *workspaces; // By batch.
    size_t taken_done;     // The jobs whose taken addresses have been handed out.
    uint64_t bytes_read, byte_limit;
};

// In a finished code object, a call through the GOT is as direct as it was in its object.
static Destination resolve_finished(const CodeObject *finished, const Section *section,
                                    CodeAddress address) {
    uint64_t at = code_object_address(section) + (uint64_t)address.offset;
    CodePlace place = code_object_place(finished, at);
    if (place.section && text_equal(place.section->name, ".got"))
        place = code_object_pointer_at(finished, at);
    else if (address.is_loaded)
        return (Destination){TO_POINTER, .place = place};
    return (Destination){place.section ? TO_PLACE : TO_NOTHING, .place = place};
}

// With TO_POINTER, the place is where the pointer is stored. A PC-relative address that the scan
// lost track of has no offset, and its addend holds the way from s_getpc; it takes just its symbol.
static Destination resolve(Task *task, const Decoder *decoder, const RelocRange *relocs,
                           CodeAddress address, bool is_taken) {
    const Section *section = relocs->section;
    if (decoder->link->gpu->finished)
        return resolve_finished(decoder->link->gpu->finished, section, address);
    Destination target = {address.is_loaded ? TO_POINTER : TO_PLACE,
                          .place = {section, (uint64_t)address.offset}};
    if (address.relocation == NO_RELOCATION)
        return target;
    Reloc reloc = section_reloc(task, section, reloc_range_at(relocs, address.relocation));
    Referent referent = referent_of(section->file, reloc.symbol);
    target.is_by_name = referent.global;
    target.place = (CodePlace){referent.section, referent.value};
    if (reloc.row->form == AMDGPU_RELOC_GOTREL)
        target.kind = TO_PLACE;
    else if (referent.is_section || !is_taken || address.offset ||
             reloc.row->form != AMDGPU_RELOC_PCREL)
        target.place.offset += (uint64_t)reloc.addend + (uint64_t)address.offset;
    if (referent.section && !(referent.global && symbol_is_late(referent.global)))
        return target;
    return (Destination){target.kind == TO_PLACE ? TO_SYMBOL : TO_POINTER, reloc.symbol};
}

static RelocRange relocs_of(Task *task, const Decoder *decoder, const Function *function) {
    return reloc_range(task, decoder->graph->reloc_orders, function->place.section,
                       function->place.offset, function->end);
}

static bool uses_lds_table(Task *task, const Decoder *decoder, const Decoding *job,
                           const RelocRange *relocs) {
    const Section *section = job->function->place.section;
    const CodeIndex *index = call_graph_index(decoder->graph, section);
    for (size_t i = 0; (index->lds_tables[0] || index->lds_tables[1]) && i < job->scan->taken.count;
         i++) {
        CodePlace place = resolve(task, decoder, relocs, job->scan->taken.items[i], true).place;
        if (place.section && place.section->file == section->file &&
            code_index_is_lds_table(index, place))
            return true;
    }
    return false;
}

static void add_taken(Task *task, const Decoder *decoder, const Decoding *job,
                      CodePlaceVec *taken) {
    const Function *function = job->function;
    if (!job->scan || !job->scan->taken.count)
        return;
    RelocRange relocs = relocs_of(task, decoder, function);
    for (size_t i = 0; i < job->scan->taken.count; i++) {
        Destination target = resolve(task, decoder, &relocs, job->scan->taken.items[i], true);
        CodePlace place = target.place;
        // An address inside the function itself is one of its own labels.
        bool is_inside = place.section == function->place.section && function->is_sized &&
                         place.offset > function->place.offset && place.offset < function->end;
        if (target.kind == TO_PLACE && !is_inside && section_is_code(place.section))
            VEC_PUSH(task, *taken, place);
    }
}

// The compiler built the function to fit the largest work-group. So if the registers that it names
// do fit, those behind an index do too.
static uint32_t indexed_vgprs(const Decoder *decoder, const FunctionNeeds *scan) {
    const Processor *processor = decoder->link->gpu->processor;
    uint64_t most = processor_vgprs_for_workgroup(processor, decoder->wave_size, LARGEST_WORKGROUP);
    if (processor_has(processor, TRAIT_UNIFIED_VGPRS))
        most -= min_u64(most, align_up(scan->named.agprs, 4));
    if (scan->named.vgprs > most)
        most = processor_nameable_vgprs(processor);
    return (uint32_t)min_u64(scan->indexed.vgprs, most);
}

static void check_arguments(Function *function) {
    if (function->shows_only_accesses && function->gets_unmeasured_arguments)
        function->flags |= HAS_UNKNOWN_FRAME;
}

static void take_needs(const Decoder *decoder, Function *function, const FunctionNeeds *scan) {
    uint32_t *needs = function->needs;
    needs[NEED_VGPRS] = scan->named.vgprs;
    needs[NEED_AGPRS] = scan->named.agprs;
    needs[NEED_SGPRS] = scan->named.sgprs;
    needs[NEED_STACK] = scan->frame;
    // A kernel's descriptor allows for its own indexing.
    if (!function->is_kernel && scan->indexed.vgprs > scan->named.vgprs)
        needs[NEED_INDEXED_VGPRS] = indexed_vgprs(decoder, scan);
    if (!function->is_kernel && scan->indexed.sgprs > scan->named.sgprs)
        needs[NEED_INDEXED_SGPRS] = (uint32_t)min_u64(
            scan->indexed.sgprs, decoder->link->gpu->processor->design->max_sgprs);
    if (function->stated_frame)
        needs[NEED_STACK] = (uint32_t)max_u64(scan->frame, function->stated_frame - 1);

    unsigned flags = USES_VCC | USES_FLAT_SCRATCH; // Their use is not decoded.
    flags |= scan->wave_size == 32 ? IS_WAVE32 : scan->wave_size == 64 ? IS_WAVE64 : 0;
    flags |= scan->fault ? IS_UNREADABLE : 0;
    flags |= scan->frame_kind == FRAME_DYNAMIC ? USES_DYNAMIC_STACK : 0;
    if (scan->frame_kind == FRAME_ESCAPES && !function->stated_frame)
        flags |= HAS_UNKNOWN_FRAME;
    function->flags |= (uint16_t)flags;
    function->shows_only_accesses = !scan->raises_pointer && !function->stated_frame;
    check_arguments(function);
    function->fault = (uint8_t)scan->fault;
    function->fault_at = scan->fault_at;
}

// A kernel's own calls show its convention. GCC and some hand-written code keep the stack pointer
// elsewhere, and use s32 as any other register.
static void take_convention(Function *kernel, const FunctionNeeds *scan) {
    bool is_llvm = true, has_call = false;
    VEC_EACH (call, scan->calls) {
        if (call->is_tail)
            continue;
        has_call = true;
        is_llvm &= call->link == LINK_REGISTER;
        kernel->is_gcc_kernel |= call->link == GCC_LINK_REGISTER;
    }
    kernel->sets_up_stack = has_call && is_llvm && scan->frame_kind != FRAME_UNSET;
    if (!kernel->sets_up_stack) {
        kernel->needs[NEED_STACK] = 0;
        kernel->flags &= (uint16_t)~(USES_DYNAMIC_STACK | HAS_UNKNOWN_FRAME);
    }
}

static void give_up(Function *function, ScanFault fault) {
    function->flags |= IS_UNREADABLE;
    function->fault = (uint8_t)fault;
    function->fault_at = function->place.offset;
}

static const FunctionNeeds *scan_function(Task *task, const Decoder *decoder, Workspace *workspace,
                                          const Function *function, const RelocRange *relocs) {
    const Section *section = function->place.section;
    size_t count = relocs->end - relocs->first;
    VEC_RESERVE(task, workspace->reloc_offsets, count + 1);
    for (size_t i = 0; i < count; i++)
        workspace->reloc_offsets.items[i] =
            section_raw_reloc(section, reloc_range_at(relocs, i))->r_offset;
    FunctionCode code = {
        .processor = decoder->link->gpu->processor,
        .code = section_bytes(task, section),
        .entry = function->place.offset,
        .end = function->end,
        .is_sized = function->is_sized,
        .is_kernel = function->is_kernel,
        .wave_size = (uint8_t)decoder->wave_size,
        .link = function->link,
        .has_flat_stack = decoder->has_flat_stack,
        .relocations = workspace->reloc_offsets.items,
        .relocation_count = count,
    };
    return scan_cache_scan(task, decoder->cache, workspace->scanner, &code);
}

static void resolve_calls(Task *task, const Decoder *decoder, Workspace *workspace,
                          const Decoding *job, const RelocRange *relocs) {
    Function *function = job->function;
    bool counts_stack = !function->is_kernel || function->sets_up_stack;
    bool is_joined = decoder->graph->indexes[function->file->ordinal].is_joined;
    VEC_EACH (call, job->scan->calls) {
        Destination target = call->is_indirect
                                 ? (Destination){TO_POINTER}
                                 : resolve(task, decoder, relocs, call->target, false);
        CallSite site = {counts_stack ? call->stack : 0,
                         is_joined && target.is_by_name ? CALLEE_UNSURE : CALLEE_SEEN};
        prefetch(target.place.section);
        VEC_PUSH(task, workspace->calls,
                 (ResolvedCall){function,
                                {target.place},
                                site,
                                target.symbol,
                                (uint8_t)target.kind,
                                call->link,
                                counts_stack && !call->is_tail &&
                                    job->scan->frame_kind == FRAME_ESCAPES});
    }
}

static void decode_function(Task *task, const Decoder *decoder, Workspace *workspace,
                            Decoding *job) {
    Function *function = job->function;
    const Section *section = function->place.section;
    if (!section_is_code(section) || !section_has_bytes(section) ||
        section->kind != SECTION_PLAIN || function->place.offset >= function->end) {
        give_up(function, SCAN_LEAVES_CODE);
        return;
    }
    if (decoder->bytes_read > decoder->byte_limit) {
        give_up(function, SCAN_TOO_COMPLEX);
        return;
    }
    RelocRange relocs = relocs_of(task, decoder, function);
    const FunctionNeeds *scan = job->scan =
        scan_function(task, decoder, workspace, function, &relocs);
    workspace->bytes_read += scan->size + relocs.end - relocs.first;
    take_needs(decoder, function, scan);
    if (!function->name) // A label, which ends with the last instruction that it leads to.
        function->end = function->place.offset + scan->size;
    if (function->is_kernel)
        take_convention(function, scan);
    if (uses_lds_table(task, decoder, job, &relocs))
        function->flags |= USES_LDS_TABLE;
    if (!function->is_gcc_kernel)
        resolve_calls(task, decoder, workspace, job, &relocs);
}

// Most functions are small, and lie all over the inputs, so the time goes into waiting for memory.
static void prefetch_jobs(const Decoding *jobs, size_t count) {
    enum { AHEAD = 2, MOST_BYTES = 768, MOST_RELOCS = 64 };
    if (count <= 2 * AHEAD)
        return;
    prefetch(jobs[2 * AHEAD].function->place.section);
    const Function *function = jobs[AHEAD].function;
    const Section *section = function->place.section;
    const char *bytes = section->bytes_if_loaded;
    prefetch(section->relocs);
    const Section *next = jobs[1].function->place.section;
    if (next->reloc_count && next->reloc_count <= MOST_RELOCS)
        prefetch_targets(next, 0);
    for (uint64_t at = function->place.offset;
         bytes && at < function->end && at - function->place.offset < MOST_BYTES; at += CACHE_LINE)
        prefetch(bytes + at);
}

// Where a batch of this round starts in Decoder.jobs.
static size_t batch_start(const Decoder *decoder, size_t batch) {
    return decoder->done + decoder->round_size * batch / decoder->batch_count;
}

static void decode_batch(Task *task, void *arg, size_t batch) {
    Decoder *decoder = arg;
    Workspace *workspace = &decoder->workspaces[batch];
    if (!workspace->scanner)
        workspace->scanner = scanner_new(task);
    workspace->calls.count = workspace->bytes_read = 0;
    for (size_t i = batch_start(decoder, batch), end = batch_start(decoder, batch + 1); i < end;
         i++) {
        prefetch_jobs(&decoder->jobs.items[i], end - i);
        decode_function(task, decoder, workspace, &decoder->jobs.items[i]);
    }
    // In a loop of their own, the cache misses of these look-ups overlap.
    VEC_EACH (call, workspace->calls)
        if (call->kind == TO_PLACE)
            call->callee = call_graph_locate(decoder->graph, call->callee.place);
}

void decoder_request(Task *task, Decoder *decoder, Function *function, unsigned link) {
    if (!function || function->kind != NODE_CODE || function->source != SOURCE_RELOCATIONS)
        return;
    function->source = SOURCE_CODE;
    function->link = (uint8_t)link;
    VEC_PUSH(task, decoder->jobs, (Decoding){function});
}

static void add_call(Task *task, Decoder *decoder, const ResolvedCall *call) {
    Function *caller = call->caller;
    CallGraph *graph = decoder->graph;
    Function *callee = NULL;
    if (call->kind == TO_PLACE)
        callee = call_graph_node(task, graph, &call->callee);
    else if (call->kind == TO_SYMBOL)
        callee = call_graph_callee(task, decoder->link, caller->file, call->symbol, 0);
    else if (call->kind == TO_POINTER)
        callee = call_graph_any_pointer(task, graph);
    call_graph_add_call(task, graph, caller, callee, call->site);
    if (callee && call->has_unmeasured_arguments) {
        callee->gets_unmeasured_arguments = true;
        check_arguments(callee);
    }
    decoder_request(task, decoder, callee, call->link);
}

static void add_calls(Task *task, Decoder *decoder, const Workspace *workspace) {
    enum { AHEAD = 8 };
    const ResolvedCall *calls = workspace->calls.items;
    for (size_t i = 0, fetched = 0; i < workspace->calls.count; i++) {
        for (; fetched < min_u64(i + AHEAD, workspace->calls.count); fetched++) {
            prefetch(calls[fetched].callee.start);
            prefetch(calls[fetched].caller);
        }
        add_call(task, decoder, &calls[i]);
    }
    decoder->bytes_read += workspace->bytes_read;
}

// Decodes the waiting functions and all that they call. Where the stack is a buffer, the stack
// pointer counts the bytes of a whole wave, so frames depend on `wave_size`.
static void decode_waiting(Task *task, Decoder *decoder, unsigned wave_size) {
    decoder->wave_size = wave_size;
    while (decoder->done < decoder->jobs.count) {
        size_t count = min_u64(decoder->jobs.count - decoder->done, FUNCTIONS_PER_ROUND);
        uint64_t size = 0;
        for (size_t i = 0; i < count; i++) {
            const Function *function = decoder->jobs.items[decoder->done + i].function;
            size += function->end - min_u64(function->place.offset, function->end);
        }
        decoder->round_size = count;
        decoder->batch_count = min_u64(min_u64(count, MAX_BATCHES), size / BYTES_PER_BATCH + 1);
        parallel_for(task, decoder->batch_count, 300 * count + 5 * size, decode_batch, decoder);
        decoder->done += count;
        for (size_t i = 0; i < decoder->batch_count; i++)
            add_calls(task, decoder, &decoder->workspaces[i]);
    }
}

void decoder_run(Task *task, Decoder *decoder, CodePlaceVec *taken) {
    decode_waiting(task, decoder, decoder->wave_size);
    for (; decoder->taken_done < decoder->jobs.count; decoder->taken_done++)
        add_taken(task, decoder, &decoder->jobs.items[decoder->taken_done], taken);
}

static Decoder *start_decoder(Task *task, const Link *link) {
    CallGraph *graph = link->gpu->graph;
    Decoder *decoder = NEW(task, Decoder);
    *decoder = (Decoder){link, graph};
    size_t function_count = 0;
    VEC_EACH (it, link->objects) {
        const InputFile *file = *it;
        decoder->byte_limit += MAX_REREADING * (uint64_t)file->bytes.size;
        if (file->kind == FILE_OBJECT)
            function_count += graph->indexes[file->ordinal].first_start[file->section_count];
    }
    VEC_RESERVE(task, decoder->jobs, function_count);
    VEC_RESERVE(task, graph->functions, function_count);
    decoder->cache = scan_cache_new(task, function_count);
    decoder->workspaces = NEW_ARRAY(task, Workspace, MAX_BATCHES);
    return decoder;
}

// Only for processors on which the stack could also be a buffer.
static bool has_flat_stack(const char *descriptor) {
    return descriptor_get(descriptor, KD_SGPR_FLAT_SCRATCH_INIT) &&
           !descriptor_get(descriptor, KD_SGPR_PRIVATE_BUFFER);
}

void decode_functions(Task *task, Link *link) {
    const Gpu *gpu = link->gpu;
    CallGraph *graph = gpu->graph;
    if (!graph || !graph->may_decode)
        return;
    Decoder *decoder = graph->decoder = start_decoder(task, link);
    size_t recorded_calls = graph->calls.count;

    // Flat stacks go first, and wave32 before wave64, since a function that several kinds of kernel
    // reach then gets the largest frame.
    unsigned smallest = 64;
    bool any_is_flat = false;
    for (unsigned kind = 0; kind < 4; kind++) {
        unsigned wave_size = kind % 2 ? 64 : 32;
        decoder->has_flat_stack = kind < 2;
        VEC_EACH (kernel, gpu->kernels) {
            if (!kernel->function ||
                descriptor_wave_size(kernel_descriptor(kernel), gpu->processor) != wave_size ||
                has_flat_stack(kernel_descriptor(kernel)) != decoder->has_flat_stack)
                continue;
            any_is_flat |= decoder->has_flat_stack && kernel->is_guessed;
            smallest = (unsigned)min_u64(smallest, wave_size);
            kernel->function->is_gcc_kernel |= kernel->is_by_gcc;
            if (kernel->is_guessed && !kernel->is_by_gcc)
                decoder_request(task, decoder, kernel->function, LINK_REGISTER);
        }
        decode_waiting(task, decoder, wave_size);
    }

    decoder->has_flat_stack = any_is_flat;
    for (size_t i = 0; i < recorded_calls; i++)
        decoder_request(task, decoder, graph->functions.items[graph->calls.items[i].to],
                        LINK_REGISTER);
    decode_waiting(task, decoder, smallest);
}
