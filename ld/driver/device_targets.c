// Runs one ordinary link for each target of a device link, side by side.
//
// The threads are divided among lanes, and a lane links one target after another. It has a Job of
// its own, so a target's passes can use the lane's share of the threads, and the next target reuses
// its memory. A target links to memory and only queues its reports, so nothing is written unless
// all of them succeed. Messages are put in the order of the targets afterwards.
#include "driver/device.h"

#include "amdgpu/gpu.h"
#include "amdgpu/report.h"
#include "container/format.h"
#include "driver/passes.h"
#include "input/route.h"
#include "scan/undefined.h"

enum { COST_PER_TARGET = 50000, COST_PER_INPUT = 20000 };

// What is left of a target's link when its lane has moved on.
typedef struct {
    bool succeeded, needs_lto, is_finished;
    Message *messages;
    VEC(Report) reports;
    bool has_kernels;
    TextVec files_read;           // Beyond those of the outer link.
    const ObjectFigures *figures; // Null unless the caller asked for them.
    TextVec undefined_names;
} Outcome;

typedef struct {
    Link *outer;
    unsigned threads, lane_count;
    atomic_size_t next_target;
    Outcome *outcomes;
} Schedule;

typedef struct {
    Job job;
    Task task;
    const Link *outer;
    size_t target;
    Link *link;
    MessageSink sink;
    bool succeeded;
} Lane;

static void finish_lane(void *state) {
    job_finish(&((Lane *)state)->job);
}

// The lane's memory lasts until the outer job is cleaned up.
static Lane *start_lane(Task *task, const Link *outer) {
    Lane *lane = task_defer(task, finish_lane, sizeof *lane);
    job_start_inside(&lane->job, &lane->task, task->job);
    lane->outer = outer;
    return lane;
}

static Config *config_for_target(Task *task, const Link *outer, size_t target) {
    Config *config = NEW(task, Config);
    *config = *outer->config;
    config->mcpu = config->offload_target = outer->device->images.items[target].target.data;
    config->offload_archs = (TextVec){0};
    config->threads = task->job->threads;
    config->dependency_file = config->reproduce = NULL; // The outer link writes these.
    if (config->why_extract && outer->device->targets.count > 1)
        config->why_extract = path_for_target(task, config, config->why_extract);
    // --kernel-report names its files in this way.
    if (config->baseline && !strchr(config->baseline, '{') && !file_exists(config->baseline) &&
        outer->device->targets.count > 1)
        config->baseline = path_for_target(task, config, config->baseline);
    if (config->time_trace)
        config->time_trace_file = path_for_target(
            task, config,
            config->time_trace_file ? config->time_trace_file
                                    : text_printf(task, "%s.time-trace", outer->output_path));
    return config;
}

static void link_target(Task *task, void *arg) {
    Lane *lane = arg;
    const Link *outer = lane->outer;
    Link *link = lane->link = NEW(task, Link);
    link->config = config_for_target(task, outer, lane->target);
    link->script.sysroot = outer->script.sysroot;
    link->lto = outer->lto;
    link->to_memory = true;
    link->device = outer->device;
    link->target_index = lane->target;
    lane->sink = (MessageSink){link->config, .holds_messages = true};
    if (!run_passes(task, link, &lane->sink))
        return;
    report_family_kernels(task, link);
    lane->succeeded = sink_deliver(&lane->sink, task);
}

// These name their target themselves, or are for programs to read.
static bool needs_heading(MessageId id) {
    return id != MSG_PRINT_KERNELS && id != MSG_KERNEL_REPORT && id != MSG_CALL_GRAPH &&
           id != MSG_TIME_TRACE;
}

static Message *copy_messages(Task *task, const Message *message, const char *target) {
    Message *copies = NULL, **end = &copies;
    bool has_heading = false;
    for (; message; message = message->next) {
        Message *copy = *end = NEW(task, Message);
        end = &copy->next;
        *copy = (Message){.level = message->level, .id = message->id};
        if (message->level != AMDGPU_LD_TEXT) {
            buffer_printf(task, &copy->text, "%s: ", target);
        } else if (!has_heading && needs_heading(message->id)) {
            buffer_printf(task, &copy->text, "Target %s:\n", target);
            has_heading = true;
        }
        buffer_add(task, &copy->text, message->text.items, message->text.count);
        buffer_text(task, &copy->text);
    }
    return copies;
}

static Str keep(Task *task, Str bytes, bool must_copy) {
    return must_copy ? (Str){arena_copy(task, bytes), bytes.size} : bytes;
}

// Large things stay where they are, unless the lane's memory is about to be used again.
static void collect(Task *task, const Lane *lane, Outcome *outcome, bool must_copy) {
    if (lane->job.out_of_memory)
        task_out_of_memory(task);
    const Link *link = lane->link;
    DeviceImage *image = &link->device->images.items[lane->target];
    *outcome = (Outcome){lane->succeeded, link->needs_lto, link->is_finished,
                         copy_messages(task, lane->sink.first_held, image->target.data)};
    VEC_EACH (name, link->undefined_names)
        VEC_PUSH(task, outcome->undefined_names, arena_copy(task, str_of(*name)));
    if (!lane->succeeded || link->is_finished)
        return;
    image->bytes = keep(task, (Str){link->image, link->layout.file_size}, must_copy);
    VEC_EACH (figures, link->code_objects)
        outcome->figures = report_copy(task, *figures);
    outcome->has_kernels = link->gpu->kernels.count > 0;
    VEC_EACH (path, link->files_read)
        VEC_PUSH(task, outcome->files_read, arena_copy(task, str_of(*path)));
    VEC_EACH (each, link->reports) {
        Report report = *each;
        report.path = arena_copy(task, str_of(each->path));
        report.blocks = (BufferVec){0};
        VEC_EACH (block, each->blocks) {
            Str bytes = keep(task, buffer_str(block), must_copy);
            VEC_PUSH(task, report.blocks, (Buffer){(char *)bytes.data, bytes.size, bytes.size});
        }
        VEC_PUSH(task, outcome->reports, report);
    }
}

static void run_lane(Task *task, void *arg, size_t item) {
    Schedule *schedule = arg;
    size_t count = schedule->outer->device->targets.count, next = schedule->next_target++;
    Lane *lane = next < count ? start_lane(task, schedule->outer) : NULL;
    while (next < count) {
        job_reset(&lane->job, &lane->task);
        lane->job.threads = (schedule->threads + (unsigned)item) / schedule->lane_count;
        lane->job.always_parallel = task->job->always_parallel;
        lane->target = next;
        lane->succeeded = false;
        task_run(&lane->task, link_target, lane);
        parallel_stop(&lane->job);
        job_clean_up(&lane->job);
        next = schedule->next_target++;
        collect(task, lane, &schedule->outcomes[lane->target], next < count);
    }
}

// A path that several targets would write to gets the name of each.
static void queue_reports(Task *task, Link *link, const Outcome *outcomes) {
    const ImageVec *images = &link->device->images;
    StrMap first_writers = {0}, shared_paths = {0};
    for (const Outcome *outcome = outcomes; outcome < outcomes + images->count; outcome++) {
        VEC_EACH (report, outcome->reports) {
            void **writer = strmap_slot(task, &first_writers, str_of(report->path));
            if (*writer && *writer != outcome)
                *strmap_slot(task, &shared_paths, str_of(report->path)) = link;
            *writer = (void *)outcome;
        }
    }
    for (size_t t = 0; t < images->count; t++) {
        VEC_EACH (report, outcomes[t].reports) {
            if (strmap_get(&shared_paths, str_of(report->path)))
                report->path = path_with_target(task, report->path, images->items[t].target.data);
            VEC_PUSH(task, link->reports, *report);
        }
    }
}

static void report_missing_kernels(Task *task, const ImageVec *images, const Outcome *outcomes) {
    size_t with = 0;
    while (with < images->count && !outcomes[with].has_kernels)
        with++;
    for (size_t t = 0; t < images->count && with < images->count; t++)
        if (!outcomes[t].has_kernels)
            diag_warn(task, MSG_BUNDLE_TARGET,
                      "%s: this target has no kernel, but %s has; is an input missing?",
                      images->items[t].target.data, images->items[with].target.data);
}

// Bitcode takes far longer than its size suggests.
static uint64_t cost_of_target(const Link *link) {
    uint64_t cost = COST_PER_TARGET;
    VEC_EACH (input, link->inputs) {
        const InputFile *file = input->file;
        const ImageVec *images = file->unpacked ? file->unpacked->by_target : NULL;
        Str bytes = !images ? file->bytes : images->count ? images->items[0].bytes : (Str){0};
        bool is_bitcode = images ? format_of(bytes) == FORMAT_BITCODE : file->kind == FILE_BITCODE;
        if (!file->is_lazy)
            cost += COST_PER_INPUT + bytes.size * (is_bitcode ? 1000 : 1);
    }
    return cost;
}

void link_targets(Task *task, Link *link) {
    Job *job = task->job;
    size_t count = link->device->targets.count;
    Schedule schedule = {link, job->threads, (unsigned)min_u64(job->threads, count),
                         .outcomes = NEW_ARRAY(task, Outcome, count)};
    // Workers beyond one for each lane would exceed the limit once the lanes start their own.
    if (schedule.lane_count < job->threads)
        parallel_stop(job);
    job->threads = schedule.lane_count;
    parallel_for(task, schedule.lane_count, count * cost_of_target(link), run_lane, &schedule);

    bool succeeded = true;
    StrMap listed = {0};
    for (const Outcome *outcome = schedule.outcomes; outcome < schedule.outcomes + count;
         outcome++) {
        for (Message *message = outcome->messages, *next; message; message = next) {
            next = message->next;
            diag_append(task, message);
        }
        if (outcome->figures)
            VEC_PUSH(task, link->code_objects, outcome->figures);
        VEC_EACH (name, outcome->undefined_names)
            undefined_list_name(task, link, &listed, str_of(*name));
        VEC_EACH (path, outcome->files_read)
            VEC_PUSH(task, link->files_read, *path);
        succeeded &= outcome->succeeded;
        link->needs_lto |= outcome->needs_lto;
        link->is_finished |= outcome->is_finished;
    }
    if (!succeeded)
        task_unwind(task);
    report_missing_kernels(task, &link->device->images, schedule.outcomes);
    queue_reports(task, link, schedule.outcomes);
}
