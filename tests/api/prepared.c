// A prepared input gives what the same bytes give as an input in memory, to any number of handles.
#include "fixture.h"

#include <pthread.h>
#include <stdio.h>

enum { ARCHIVES = 3, MEMBERS = 40, NAMES = 60, NAMES_PER_MEMBER = 4, THREADS = 4 };

static unsigned below(unsigned *seed, unsigned limit) {
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 8) % limit;
}

// An object of a few symbols out of a small set, so that members compete and refer to each other.
// Definitions are weak, so they never clash, and their value tells the members apart.
static void write_object(FILE *out, unsigned *seed, unsigned value) {
    struct {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        Elf64_Sym symbols[1 + NAMES_PER_MEMBER];
        char names[8 * (1 + NAMES_PER_MEMBER)];
    } object = {{{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 ET_REL,
                 EM_AMDGPU,
                 EV_CURRENT,
                 .e_shoff = sizeof(Elf64_Ehdr),
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = 3,
                 .e_shstrndx = 2}};
    size_t symbols_at = sizeof object.header + sizeof object.sections;
    object.sections[1] = (Elf64_Shdr){0, SHT_SYMTAB, 0, 0, symbols_at, sizeof object.symbols, 2, 1};
    object.sections[2] =
        (Elf64_Shdr){0, SHT_STRTAB, 0, 0, symbols_at + sizeof object.symbols, sizeof object.names};
    unsigned name = below(seed, NAMES);
    for (size_t i = 1; i <= NAMES_PER_MEMBER; i++) {
        name = (name + 1 + below(seed, NAMES / NAMES_PER_MEMBER)) % NAMES;
        snprintf(object.names + 8 * i, 8, "s%u", name);
        bool is_defined = below(seed, 2), is_weak = is_defined || !below(seed, 4);
        object.symbols[i] =
            (Elf64_Sym){(uint32_t)(8 * i), is_weak ? STB_WEAK << 4 : STB_GLOBAL << 4, 0,
                        is_defined ? SHN_ABS : SHN_UNDEF, is_defined ? value : 0};
    }
    if (value)
        fprintf(out, "m%-15u%-32s%-10zu`\n", value, "0", sizeof object);
    fwrite(&object, sizeof object, 1, out);
}

// With no members it is a plain object.
static Blob make_input(unsigned *seed, unsigned first_member, unsigned members) {
    Blob blob;
    FILE *out = open_memstream(&blob.bytes, &blob.size);
    if (members)
        fputs("!<arch>\n", out);
    else
        write_object(out, seed, 0);
    for (unsigned i = 1; i <= members; i++)
        write_object(out, seed, first_member + i);
    fclose(out);
    return blob;
}

// Objects and archives in turn.
typedef struct {
    Blob files[2 * ARCHIVES];
    amdgpu_ld_input *prepared[2 * ARCHIVES];
} Inputs;

static Inputs inputs_new(unsigned seed) {
    Inputs inputs;
    for (unsigned i = 0; i < COUNT(inputs.files); i++) {
        Blob file = inputs.files[i] = make_input(&seed, 100 * i, i % 2 ? MEMBERS : 0);
        // The prepared input must have a copy of its own.
        char *lent = memcpy(malloc(file.size), file.bytes, file.size);
        assert_int_equal(amdgpu_ld_prepare_memory(NULL, "in", lent, file.size, &inputs.prepared[i]),
                         AMDGPU_LD_OK);
        free(memset(lent, 0, file.size));
    }
    return inputs;
}

static void inputs_free(Inputs *inputs) {
    for (size_t i = 0; i < COUNT(inputs->files); i++) {
        free(inputs->files[i].bytes);
        amdgpu_ld_input_free(inputs->prepared[i]);
    }
}

static void log_message(void *user, const amdgpu_ld_message *message) {
    fputs(message->text, user);
}

// Returns what the link printed, and then its output. Bit i of `mask` prepares input i.
static Blob link_inputs(const Inputs *inputs, const char *options, unsigned mask) {
    Blob result;
    FILE *out = open_memstream(&result.bytes, &result.size);
    amdgpu_ld *ld = amdgpu_ld_new(&(amdgpu_ld_hooks){sizeof(amdgpu_ld_hooks), out, log_message});
    add_options(ld, "-shared -t --why-extract=-");
    add_options(ld, options);
    for (size_t i = 0; i < COUNT(inputs->files); i++) {
        if (mask >> i & 1)
            amdgpu_ld_add_prepared(ld, inputs->prepared[i]);
        else
            amdgpu_ld_add_memory(ld, "in", inputs->files[i].bytes, inputs->files[i].size);
    }
    const void *image;
    size_t size;
    if (amdgpu_ld_link_to_memory(ld, &image, &size) == AMDGPU_LD_OK)
        fwrite(image, size, 1, out);
    amdgpu_ld_free(ld);
    fclose(out);
    return result;
}

TEST(the_same_members_are_taken_in_the_same_order) {
    static const char *const options[] = {
        "",      "-u s1 -u s2",          "-e s3",           "--wrap=s4 --defsym=x=s5",
        "-y s6", "--undefined-glob=s1?", "--whole-archive", ("--exclude-libs=ALL " THREADED)};
    size_t extractions = 0;
    for (unsigned seed = 0; seed < 200; seed++) {
        Inputs inputs = inputs_new(seed);
        const char *option = options[seed % COUNT(options)];
        Blob expected = link_inputs(&inputs, option, 0);
        extractions += strstr(expected.bytes, "in(m") &&
                       memmem(expected.bytes, expected.size, ELFMAG, SELFMAG);
        assert_same_bytes(link_inputs(&inputs, option, ~0U), expected);
        assert_same_bytes(link_inputs(&inputs, option, seed / COUNT(options) * 5), expected);
        free(expected.bytes);
        inputs_free(&inputs);
    }
    assert_true(extractions > 150);
}

typedef struct {
    const Inputs *inputs;
    Blob expected;
} Shared;

// Returns null if every link was right.
static void *link_often(void *arg) {
    const Shared *shared = arg;
    bool is_right = true;
    for (int i = 0; i < 20; i++) {
        Blob result = link_inputs(shared->inputs, "", ~0U);
        is_right &= result.size == shared->expected.size &&
                    memcmp(result.bytes, shared->expected.bytes, result.size) == 0;
        free(result.bytes);
    }
    return is_right ? NULL : arg;
}

TEST(threads_share_it) {
    Inputs inputs = inputs_new(7);
    Shared shared = {&inputs, link_inputs(&inputs, "", 0)};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, link_often, &shared), 0);
    for (int i = 0; i < THREADS; i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    free(shared.expected.bytes);
    inputs_free(&inputs);
}

TEST(a_failure_gives_a_message_and_no_input) {
    Blob log;
    FILE *out = open_memstream(&log.bytes, &log.size);
    amdgpu_ld_hooks hooks = {sizeof hooks, out, log_message};
    amdgpu_ld_input *input;
    assert_int_equal(amdgpu_ld_prepare_path(&hooks, "missing.a", &input), AMDGPU_LD_FAILED);
    assert_null(input);
    assert_int_equal(amdgpu_ld_prepare_memory(&hooks, "cut.a", "!<arch>\nx", 9, &input),
                     AMDGPU_LD_FAILED);
    amdgpu_ld *ld = amdgpu_ld_new(&hooks);
    assert_int_equal(amdgpu_ld_add_prepared(ld, input), AMDGPU_LD_FAILED);
    amdgpu_ld_free(ld);
    amdgpu_ld_input_free(input);
    fclose(out);
    assert_non_null(strstr(log.bytes, "cannot open missing.a"));
    assert_non_null(strstr(log.bytes, "cut.a: damaged archive"));
    assert_non_null(strstr(log.bytes, "the input is null"));
    free(log.bytes);
}

typedef struct {
    size_t allocations, fail_at, live;
} Allocator;

static void *allocate(void *user, size_t size) {
    Allocator *allocator = user;
    if (++allocator->allocations == allocator->fail_at)
        return NULL;
    allocator->live++;
    return malloc(size);
}

static void release(void *user, void *block) {
    ((Allocator *)user)->live--;
    free(block);
}

// The targets of a device link have memory of their own, which must come from the hooks too.
TEST(a_device_link_survives_each_failed_allocation) {
    unsigned seed = 1;
    Blob archive = make_input(&seed, 0, 2);
    for (Allocator allocator = {.fail_at = 1};; allocator = (Allocator){0, allocator.fail_at + 1}) {
        amdgpu_ld_hooks hooks = {sizeof hooks, &allocator, NULL, allocate, release};
        amdgpu_ld_input *input;
        amdgpu_ld *ld = NULL;
        const void *image = NULL;
        size_t size = 0;
        amdgpu_ld_status status =
            amdgpu_ld_prepare_memory(&hooks, "lib.a", archive.bytes, archive.size, &input);
        if (status == AMDGPU_LD_OK) {
            ld = amdgpu_ld_new(&hooks);
            add_options(ld, "-shared --offload-arch=gfx90a,gfx942,gfx1100 --offload-compress "
                            "--threads=2 --always-parallel");
            amdgpu_ld_add_prepared(ld, input);
            status = amdgpu_ld_link_to_memory(ld, &image, &size);
        }
        bool was_refused = allocator.allocations >= allocator.fail_at;
        assert_int_equal(status, was_refused ? AMDGPU_LD_NO_MEMORY : AMDGPU_LD_OK);
        assert_true(was_refused || (size > 4 && memcmp(image, "CCOB", 4) == 0));
        amdgpu_ld_free(ld);
        amdgpu_ld_input_free(input);
        assert_int_equal(allocator.live, 0);
        if (!was_refused)
            break;
    }
    free(archive.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_members_are_taken_in_the_same_order),
        cmocka_unit_test(threads_share_it),
        cmocka_unit_test(a_failure_gives_a_message_and_no_input),
        cmocka_unit_test(a_device_link_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
