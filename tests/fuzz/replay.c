// fuzz-replay CASE...: runs each case as it is.
// fuzz-replay --damage FIRST COUNT FOLDER: runs COUNT damaged copies of the cases in the folder,
// numbered from FIRST. The one that is running is kept in the file "damaged-case".
#include "mutate.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned random_state;

static size_t below(size_t limit) {
    return (size_t)rand_r(&random_state) % limit;
}

static bool run_both_ways(Str bytes) {
    Outcome plain = case_run(bytes, (Conditions){0}),
            variant = case_run(bytes, (Conditions){.is_variant = true});
    if (plain.digest && variant.digest && plain.digest != variant.digest) {
        fputs("the outcome depends on the thread count, or on what fresh memory holds\n", stderr);
        exit(1);
    }
    return plain.succeeded;
}

// Overwrites a byte, flips a bit, or removes or repeats a run.
static size_t scramble(uint8_t *data, size_t size, size_t max_size) {
    if (!size)
        return 0;
    size_t at = below(size), run = 1 + below(size - at < 16 ? size - at : 16), choice = below(5);
    if (choice == 0) {
        data[at] = (uint8_t)below(256);
    } else if (choice == 1) {
        data[at] = data[below(size)];
    } else if (choice == 2 && run < size) {
        memmove(data + at, data + at + run, size - at - run);
        return size - run;
    } else if (choice == 3 && size + run <= max_size) {
        memmove(data + at + run, data + at, size - at);
        return size + run;
    } else {
        data[at] ^= (uint8_t)(1 << below(8));
    }
    return size;
}

static Str pick_seed(const FuzzTarget *target, const Str *seeds, size_t count) {
    for (size_t tries = 0; tries < 20 * count; tries++) {
        Str bytes = seeds[below(count)];
        if (target_applies(target, bytes))
            return bytes;
    }
    fprintf(stderr, "no seed for the target %s\n", target->name);
    exit(1);
}

// The copy lasts until the next call.
static Str damaged_case(unsigned number, const Str *seeds, size_t count) {
    static char data[MAX_CASE_SIZE];
    unsigned target_count = 1;
    while (fuzz_targets[target_count].name)
        target_count++;
    const FuzzTarget *target = &fuzz_targets[number % target_count];
    random_state = number * 2654435761U;
    Str seed = pick_seed(target, seeds, count);
    size_t size = seed.size;
    memcpy(data, seed.data, size);
    if (below(4) == 0)
        size = case_adopt(seeds[below(count)], number, data, size);
    for (size_t left = 1 + below(3); left; left--)
        size = target_mutate(target, scramble, (unsigned)below(RAND_MAX), data, size);
    return (Str){data, size};
}

static int damage(unsigned first, unsigned count, const char *folder) {
    glob_t paths = case_list(folder);
    Str *seeds = calloc(paths.gl_pathc, sizeof *seeds);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        seeds[i] = case_read(paths.gl_pathv[i]);
        seeds[i].data = memcpy(malloc(seeds[i].size), seeds[i].data, seeds[i].size);
    }
    int kept = open("damaged-case", O_WRONLY | O_CREAT, 0666);
    unsigned successes = 0;
    for (unsigned number = first; number < first + count; number++) {
        Str bytes = damaged_case(number, seeds, paths.gl_pathc);
        if (pwrite(kept, bytes.data, bytes.size, 0) < 0 || ftruncate(kept, (off_t)bytes.size) != 0)
            abort();
        successes += run_both_ways(bytes);
    }
    for (size_t i = 0; i < paths.gl_pathc; i++)
        free((char *)seeds[i].data);
    free(seeds);
    globfree(&paths);
    close(kept);
    remove("damaged-case");
    printf("%u damaged inputs: %u accepted, %u refused\n", count, successes, count - successes);
    // If nearly all end one way, the damage is not reaching the parsers.
    return successes < count / 20 || count - successes < count / 20;
}

int main(int argc, char **argv) {
    if (argc == 5 && text_equal(argv[1], "--damage"))
        return damage((unsigned)strtoul(argv[2], NULL, 0), (unsigned)strtoul(argv[3], NULL, 0),
                      argv[4]);
    for (int i = 1; i < argc; i++) {
        puts(argv[i]);
        fflush(stdout);
        run_both_ways(case_read(argv[i]));
    }
    return argc < 2;
}
