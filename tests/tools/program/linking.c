// Links programs through the public interface.
#include "program/program.h"
#include "testing.h"

#include <stdlib.h>
#include <string.h>

void add_options(amdgpu_ld *ld, const char *options) {
    char *copy = strdup(options), *rest = NULL;
    const char *words[32];
    size_t count = 0;
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[count++] = word;
    amdgpu_ld_add_args(ld, count, words);
    memset(copy, '?', strlen(options)); // The library must have made its own copy.
    free(copy);
}

void add_program(amdgpu_ld *ld, const Program *program, Objects objects) {
    // The high image straddles a multiple of 4 GiB, so halves carry.
    static const char *const kinds[] = {"", "--image-base=0x6ffffe000", "-pie", "-shared"};
    add_options(ld, kinds[program->kind]);
    add_options(ld, "-e g0 --no-undefined");
    for (int i = 0; i < objects.count; i++)
        amdgpu_ld_add_memory(ld, "object", objects.items[i].bytes, objects.items[i].size);
}

static void print_errors(void *user, const amdgpu_ld_message *message) {
    (void)user;
    if (message->level == AMDGPU_LD_ERROR)
        print_error("%s\n", message->text);
}

amdgpu_ld *new_linker(void) {
    return amdgpu_ld_new(&(amdgpu_ld_hooks){sizeof(amdgpu_ld_hooks), .message = print_errors});
}

Blob finish_link(amdgpu_ld *ld) {
    const void *image;
    size_t size;
    assert_int_equal(amdgpu_ld_link_to_memory(ld, &image, &size), AMDGPU_LD_OK);
    Blob copy = {memcpy(malloc(size), image, size), size};
    amdgpu_ld_free(ld);
    return copy;
}

Blob link_program(const Program *program, Objects objects, const char *options) {
    amdgpu_ld *ld = new_linker();
    add_options(ld, options);
    add_program(ld, program, objects);
    return finish_link(ld);
}

void assert_same_bytes(Blob actual, Blob expected) {
    assert_int_equal(actual.size, expected.size);
    assert_memory_equal(actual.bytes, expected.bytes, expected.size);
    free(actual.bytes);
}
