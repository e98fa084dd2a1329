// Messages are filtered and limited only here, once they are in their final order.
#include "driver/messages.h"

enum { DEFAULT_ERROR_LIMIT = 20 };

void message_send(const Job *job, amdgpu_ld_level level, MessageId id, const char *text) {
    if (job->hooks.message)
        job->hooks.message(job->hooks.user, &(amdgpu_ld_message){level, message_name(id), text});
}

static bool is_silenced(const Config *config, const Message *message) {
    VEC_EACH (id, config->silenced_warnings)
        if (text_equal(*id, message_name(message->id)))
            return true;
    return config->no_warnings;
}

static void hold(Task *task, MessageSink *sink, const Message *original) {
    Str text = str_of(explain_sources(task, &sink->sources, original));
    Message *message = NEW(task, Message);
    *message = (Message){.level = original->level,
                         .id = original->id,
                         .text = {(char *)text.data, text.size, text.size}};
    *(sink->last_held ? &sink->last_held->next : &sink->first_held) = message;
    sink->last_held = message;
}

bool sink_deliver(MessageSink *sink, Task *task) {
    const Config *config = sink->config;
    uint64_t limit = config->error_limit.is_set ? config->error_limit.value : DEFAULT_ERROR_LIMIT;
    task->job->error_limit = limit;
    for (const Message *message = diag_take(task); message; message = message->next) {
        amdgpu_ld_level level = message->level;
        if (level != AMDGPU_LD_TEXT && limit && sink->error_count > limit)
            continue;
        if (level == AMDGPU_LD_WARNING && is_silenced(config, message))
            continue;
        if (level == AMDGPU_LD_WARNING && config->fatal_warnings &&
            message_use(message->id) != ID_FOR_ADVICE)
            level = AMDGPU_LD_ERROR;
        sink->error_count += level == AMDGPU_LD_ERROR;
        if (sink->holds_messages)
            hold(task, sink, message);
        else if (level != AMDGPU_LD_ERROR || !limit || sink->error_count <= limit)
            message_send(task->job, level, message->id,
                         explain_sources(task, &sink->sources, message));
        else
            message_send(task->job, level, MSG_ERROR_LIMIT,
                         "too many errors emitted, stopping now (use --error-limit=0 to see all "
                         "errors)");
    }
    return sink->error_count == 0 && !task->job->out_of_memory;
}
