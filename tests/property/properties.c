// usage: property [FIRST_SEED [COUNT]]
// What must hold for every program, tried on seeded random ones.
#include "meaning.h"
#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned first_seed = 1, seed_count = 150, seed;

typedef void Property(const Program *program, Objects objects);

static void fields_reach_their_targets(const Program *program, Objects objects) {
    static const char *const options[] = {"", "-O2", "-O0", "--emit-relocs", "-z norelro"};
    assert_meaning(program, link_program(program, objects, options[seed % COUNT(options)]), false);
}

static void collection_keeps_exactly_what_is_reachable(const Program *program, Objects objects) {
    assert_meaning(program, link_program(program, objects, "--gc-sections"), true);
}

// Replaces the objects from `first` to `last` with their partial link.
static Objects link_partially(Objects objects, int first, int last) {
    amdgpu_ld *ld = new_linker();
    add_options(ld, "-r");
    for (int i = first; i <= last; i++) {
        amdgpu_ld_add_memory(ld, "part", objects.items[i].bytes, objects.items[i].size);
    }
    Objects result = {.count = 0};
    for (int i = 0; i < objects.count; i++)
        if (i <= first || i > last)
            result.items[result.count++] = i == first ? finish_link(ld) : objects.items[i];
    return result;
}

static void assert_partial_links(const Program *program, Objects objects) {
    int middle = objects.count / 2;
    Objects once = link_partially(objects, middle, objects.count - 1);
    Objects twice = link_partially(once, 0, middle);
    assert_meaning(program, link_program(program, once, ""), false);
    assert_meaning(program, link_program(program, twice, "--gc-sections"), true);
    free(once.items[middle].bytes);
    objects_free(twice);
}

static void a_partial_link_changes_no_meaning(const Program *program, Objects objects) {
    Objects implicit = program_objects(program, false);
    assert_partial_links(program, objects);
    assert_partial_links(program, implicit);
    objects_free(implicit);
}

static void rel_agrees_with_rela(const Program *program, Objects objects) {
    // Otherwise a field that the loader fills keeps its implicit addend.
    const char *options = "--apply-dynamic-relocs";
    Objects implicit = program_objects(program, false);
    Blob expected = link_program(program, objects, options);
    assert_same_bytes(link_program(program, implicit, options), expected);
    assert_meaning(program, expected, false);
    objects_free(implicit);
}

static void files_agree_with_memory(const Program *program, Objects objects) {
    char paths[MAX_FILES][32];
    amdgpu_ld *ld = new_linker();
    add_options(ld, "--build-id -o property.out");
    add_program(ld, program, (Objects){0});
    for (int i = 0; i < objects.count; i++) {
        snprintf(paths[i], sizeof paths[i], "property%d.o", i);
        FILE *file = fopen(paths[i], "wb");
        assert_int_equal(fwrite(objects.items[i].bytes, objects.items[i].size, 1, file), 1);
        fclose(file);
        amdgpu_ld_add_path(ld, paths[i]);
    }
    assert_int_equal(amdgpu_ld_link(ld), AMDGPU_LD_OK);
    amdgpu_ld_free(ld);
    Image *image = image_open("property.out");
    assert_same_bytes(link_program(program, objects, "--build-id"),
                      (Blob){image->bytes, image->size});
    image_close(image);
    for (int i = 0; i < objects.count; i++)
        unlink(paths[i]);
    unlink("property.out");
}

static void threads_change_no_byte(const Program *program, Objects objects) {
    const char *options = seed % 3 ? "--build-id -O2 -q" : "--build-id --gc-sections";
    char threaded[100];
    snprintf(threaded, sizeof threaded, "%s --threads=%u --always-parallel", options, 2 + seed % 7);
    Blob expected = link_program(program, objects, options);
    assert_same_bytes(link_program(program, objects, threaded), expected);
    free(expected.bytes);
}

static void for_each_seed(void **state) {
    Property *property = (Property *)*state;
    for (seed = first_seed; seed < first_seed + seed_count; seed++) {
        Program *program = program_generate(seed);
        Objects objects = program_objects(program, true);
        property(program, objects);
        objects_free(objects);
        free(program);
    }
}

static int name_failed_seed(void **state) {
    (void)state;
    if (seed < first_seed + seed_count)
        print_error("to repeat it: property %u 1\n", seed);
    return 0;
}

#define PROPERTY(name) {#name, for_each_seed, NULL, name_failed_seed, (void *)name}

int main(int argc, char **argv) {
    if (argc > 1)
        first_seed = strtoul(argv[1], NULL, 10);
    if (argc > 2)
        seed_count = strtoul(argv[2], NULL, 10);
    const struct CMUnitTest tests[] = {
        PROPERTY(fields_reach_their_targets),
        PROPERTY(collection_keeps_exactly_what_is_reachable),
        PROPERTY(a_partial_link_changes_no_meaning),
        PROPERTY(rel_agrees_with_rela),
        PROPERTY(files_agree_with_memory),
        PROPERTY(threads_change_no_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
