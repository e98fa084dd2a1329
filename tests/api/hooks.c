// The caller's hooks: where messages go, and where memory comes from.
#include "fixture.h"

#include <pthread.h>
#include <stdio.h>

typedef struct {
    pthread_t caller;
    FILE *log;
    bool off_thread;
    size_t allocations, fail_at, live; // Plain, since the hooks are never called two at once.
} Host;

static void log_message(void *user, const amdgpu_ld_message *message) {
    Host *host = user;
    host->off_thread |= !pthread_equal(pthread_self(), host->caller);
    fprintf(host->log, "%d %s %s\n", message->level, message->id, message->text);
}

static void *allocate(void *user, size_t size) {
    Host *host = user;
    if (++host->allocations == host->fail_at)
        return NULL;
    host->live++;
    return memset(malloc(size), 0xa5, size);
}

static void release(void *user, void *block) {
    ((Host *)user)->live--;
    free(block);
}

// Links a program twice over, so that each strong name is a duplicate.
static char *log_of(const Sample *sample, const char *options) {
    char *text;
    size_t size;
    Host host = {pthread_self(), open_memstream(&text, &size)};
    amdgpu_ld *ld = amdgpu_ld_new(&(amdgpu_ld_hooks){sizeof(amdgpu_ld_hooks), &host, log_message});
    add_program(ld, sample->program, sample->objects);
    assert_int_equal(sample_link(sample, ld, options), AMDGPU_LD_FAILED);
    amdgpu_ld_free(ld);
    fclose(host.log);
    assert_false(host.off_thread);
    return text;
}

TEST(messages_come_on_the_calling_thread_in_one_order) {
    Sample sample = sample_new(100);
    // In the second link the messages arise in a parallel loop.
    const char *const cases[][3] = {{"", THREADED, "0 duplicate-symbol duplicate symbol: g"},
                                    {"-z muldefs -Ttext=0x700000000",
                                     "-z muldefs -Ttext=0x700000000 " THREADED,
                                     "0 relocation-overflow "}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        char *plain = log_of(&sample, cases[i][0]), *threaded = log_of(&sample, cases[i][1]);
        assert_non_null(strstr(plain, cases[i][2]));
        assert_string_equal(plain, threaded);
        free(plain);
        free(threaded);
    }
    sample_free(sample);
}

TEST(fields_beyond_the_stated_size_are_not_read) {
    Sample sample = sample_new(3);
    Host host = {0};
    amdgpu_ld *ld = amdgpu_ld_new(
        &(amdgpu_ld_hooks){offsetof(amdgpu_ld_hooks, alloc), &host, NULL, allocate, release});
    assert_int_equal(sample_link(&sample, ld, ""), AMDGPU_LD_OK);
    amdgpu_ld_free(ld);
    assert_int_equal(host.allocations, 0);
    sample_free(sample);
}

// A sanitizer build gives each allocation its own block, so there this reaches every site.
static void fail_each_allocation(const Sample *sample, const char *options) {
    for (Host host = {.fail_at = 1};; host = (Host){.fail_at = host.fail_at + 1}) {
        amdgpu_ld *ld = amdgpu_ld_new(
            &(amdgpu_ld_hooks){sizeof(amdgpu_ld_hooks), &host, NULL, allocate, release});
        amdgpu_ld_status status = sample_link(sample, ld, options);
        bool was_refused = host.allocations >= host.fail_at;
        assert_int_equal(status, was_refused ? AMDGPU_LD_NO_MEMORY : AMDGPU_LD_OK);
        amdgpu_ld_reset(ld);
        if (ld && was_refused)
            assert_int_equal(sample_link(sample, ld, options), AMDGPU_LD_OK);
        amdgpu_ld_free(ld);
        assert_int_equal(host.live, 0);
        if (!was_refused) {
            assert_true(host.allocations > 0);
            return;
        }
    }
}

TEST(any_allocation_may_fail_without_a_leak) {
    Sample sample = sample_new(3);
    fail_each_allocation(&sample, "");
    fail_each_allocation(&sample, THREADED);
    sample_free(sample);
}

TEST(a_handle_that_is_reused_does_not_grow) {
    Sample sample = sample_new(3);
    Host host = {0};
    amdgpu_ld *ld =
        amdgpu_ld_new(&(amdgpu_ld_hooks){sizeof(amdgpu_ld_hooks), &host, NULL, allocate, release});
    size_t first = 0;
    for (int round = 0; round < 20; round++) {
        assert_int_equal(sample_link(&sample, ld, ""), AMDGPU_LD_OK);
        first = round ? first : host.live;
        assert_int_equal(host.live, first);
        amdgpu_ld_reset(ld);
    }
    amdgpu_ld_free(ld);
    sample_free(sample);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_come_on_the_calling_thread_in_one_order),
        cmocka_unit_test(fields_beyond_the_stated_size_are_not_read),
        cmocka_unit_test(any_allocation_may_fail_without_a_leak),
        cmocka_unit_test(a_handle_that_is_reused_does_not_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
