// The life of a handle: reuse, failure, threads, fork, and the memory that it borrows.
#include "fixture.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(a_reset_handle_remembers_nothing) {
    amdgpu_ld *ld = new_linker();
    for (unsigned seed = 20; seed < 40; seed++) {
        Sample sample = sample_new(seed);
        assert_int_equal(sample_link(&sample, ld, seed % 3 ? "" : THREADED), AMDGPU_LD_OK);
        amdgpu_ld_reset(ld);
        add_options(ld, "-r --gc-sections -s missing.o");
        amdgpu_ld_reset(ld);
        sample_free(sample);
    }
    amdgpu_ld_free(ld);
}

TEST(a_failure_is_sticky_until_a_reset) {
    Sample sample = sample_new(3);
    amdgpu_ld *ld = amdgpu_ld_new(NULL);
    assert_int_equal(amdgpu_ld_add_args(ld, 1, (const char *[]){"--no-such"}), AMDGPU_LD_FAILED);
    assert_int_equal(amdgpu_ld_add_path(ld, "a.o"), AMDGPU_LD_FAILED);
    assert_int_equal(amdgpu_ld_add_memory(ld, "a", "", 0), AMDGPU_LD_FAILED);
    assert_int_equal(amdgpu_ld_link(ld), AMDGPU_LD_FAILED);
    amdgpu_ld_reset(ld);
    assert_int_equal(amdgpu_ld_add_memory(ld, "a", "\177ELF", 4), AMDGPU_LD_OK);
    assert_int_equal(sample_link(&sample, ld, ""), AMDGPU_LD_FAILED);
    assert_int_equal(amdgpu_ld_add_path(ld, "a.o"), AMDGPU_LD_FAILED);
    amdgpu_ld_reset(ld);
    assert_int_equal(sample_link(&sample, ld, ""), AMDGPU_LD_OK);
    amdgpu_ld_free(ld);
    sample_free(sample);
}

TEST(a_second_link_needs_a_reset) {
    Sample sample = sample_new(3);
    amdgpu_ld *ld = amdgpu_ld_new(NULL);
    const void *image;
    size_t size;
    assert_int_equal(sample_link(&sample, ld, ""), AMDGPU_LD_OK);
    assert_int_equal(amdgpu_ld_link_to_memory(ld, &image, &size), AMDGPU_LD_FAILED);
    amdgpu_ld_free(ld);
    sample_free(sample);
}

TEST(a_null_handle_is_out_of_memory) {
    const void *image;
    size_t size;
    assert_int_equal(amdgpu_ld_add_args(NULL, 0, NULL), AMDGPU_LD_NO_MEMORY);
    assert_int_equal(amdgpu_ld_add_path(NULL, "a.o"), AMDGPU_LD_NO_MEMORY);
    assert_int_equal(amdgpu_ld_add_memory(NULL, "a", "", 0), AMDGPU_LD_NO_MEMORY);
    assert_int_equal(amdgpu_ld_link(NULL), AMDGPU_LD_NO_MEMORY);
    assert_int_equal(amdgpu_ld_link_to_memory(NULL, &image, &size), AMDGPU_LD_NO_MEMORY);
    amdgpu_ld_reset(NULL);
    amdgpu_ld_free(NULL);
}

static void *link_repeatedly(void *sample) {
    bool all_right = true;
    for (int round = 0; round < 20; round++) {
        amdgpu_ld *ld = amdgpu_ld_new(NULL);
        all_right &= sample_link(sample, ld, round % 2 ? "" : THREADED) == AMDGPU_LD_OK;
        amdgpu_ld_free(ld);
    }
    return all_right ? sample : NULL;
}

TEST(handles_on_many_threads_share_only_their_inputs) {
    Sample samples[] = {sample_new(2), sample_new(3), sample_new(4)};
    pthread_t threads[9];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, link_repeatedly, &samples[i % 3]), 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_ptr_equal(result, &samples[i % 3]);
    }
    for (size_t i = 0; i < COUNT(samples); i++)
        sample_free(samples[i]);
}

TEST(a_child_can_use_the_handle_after_fork) {
    Sample sample = sample_new(3);
    amdgpu_ld *ld = new_linker();
    assert_int_equal(sample_link(&sample, ld, THREADED), AMDGPU_LD_OK);
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        amdgpu_ld_reset(ld);
        _exit(sample_link(&sample, ld, THREADED));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    amdgpu_ld_free(ld);
    sample_free(sample);
}

TEST(inputs_may_be_misaligned_and_read_only) {
    enum { ROOM = 1 << 16 };
    Sample sample = sample_new(7);
    for (size_t shift = 1; shift < 8; shift++) {
        char *pages = mmap(NULL, MAX_FILES * ROOM, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        Objects moved = sample.objects;
        for (int i = 0; i < moved.count; i++)
            moved.items[i].bytes =
                memcpy(pages + i * ROOM + shift, moved.items[i].bytes, moved.items[i].size);
        assert_int_equal(mprotect(pages, MAX_FILES * ROOM, PROT_READ), 0);
        assert_same_bytes(link_program(sample.program, moved, ""), sample.image);
        munmap(pages, MAX_FILES * ROOM);
    }
    sample_free(sample);
}

TEST(a_path_is_never_an_option) {
    Sample sample = sample_new(3);
    amdgpu_ld *ld = new_linker();
    const char *paths[MAX_FILES] = {"-r", "@handles.o", "--help", "-la", "-o", "-shared"};
    add_program(ld, sample.program, (Objects){0});
    for (int i = 0; i < sample.objects.count; i++) {
        FILE *file = fopen(paths[i], "wb");
        fwrite(sample.objects.items[i].bytes, 1, sample.objects.items[i].size, file);
        fclose(file);
        amdgpu_ld_add_path(ld, paths[i]);
    }
    assert_same_bytes(finish_link(ld), sample.image);
    for (int i = 0; i < sample.objects.count; i++)
        unlink(paths[i]);
    sample_free(sample);
}

TEST(bitcode_has_a_status_of_its_own) {
    static const char magic[] = "BC\xc0\xde";
    amdgpu_ld *ld = amdgpu_ld_new(NULL);
    amdgpu_ld_add_memory(ld, "a.bc", magic, sizeof magic - 1);
    assert_int_equal(amdgpu_ld_link(ld), AMDGPU_LD_NEEDS_LTO);
    amdgpu_ld_free(ld);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reset_handle_remembers_nothing),
        cmocka_unit_test(a_failure_is_sticky_until_a_reset),
        cmocka_unit_test(a_second_link_needs_a_reset),
        cmocka_unit_test(a_null_handle_is_out_of_memory),
        cmocka_unit_test(handles_on_many_threads_share_only_their_inputs),
        cmocka_unit_test(a_child_can_use_the_handle_after_fork),
        cmocka_unit_test(inputs_may_be_misaligned_and_read_only),
        cmocka_unit_test(a_path_is_never_an_option),
        cmocka_unit_test(bitcode_has_a_status_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
