// --time-trace: the passes as complete events in the JSON that Perfetto and Chrome open.
#include "output/reports.h"

#include <inttypes.h>

// The format counts in microseconds, and a small link takes only a few.
static void add_time(Task *task, Buffer *out, const char *key, uint64_t ns) {
    buffer_printf(task, out, "\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

void report_time_trace(Task *task, Link *link) {
    const Config *config = link->config;
    if (!config->time_trace)
        return;
    Buffer out = {0};
    buffer_add_text(task, &out,
                    "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"tid\":1,"
                    "\"name\":\"process_name\",\"args\":{\"name\":\"amdgpu-ld\"}}");
    VEC_EACH (pass, link->pass_times) {
        buffer_add_text(task, &out, ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"name\":");
        buffer_add_json(task, &out, str_of(pass->name));
        VEC_PUSH(task, out, ',');
        add_time(task, &out, "ts", pass->start_ns - link->pass_times.items[0].start_ns);
        VEC_PUSH(task, out, ',');
        add_time(task, &out, "dur", pass->end_ns - pass->start_ns);
        buffer_add_text(task, &out, ",\"args\":{");
        add_time(task, &out, "cpu_us", pass->cpu_ns);
        buffer_add_text(task, &out, "}}");
    }
    buffer_add_text(task, &out, "\n]}\n");
    const char *path = config->time_trace_file;
    link_report(task, link, MSG_TIME_TRACE,
                path ? path : text_printf(task, "%s.time-trace", link->output_path), out);
}
