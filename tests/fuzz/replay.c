// fuzz-replay CASE...: runs each case as it is.
// fuzz-replay --damage FIRST COUNT FOLDER: runs COUNT damaged copies of the cases in the folder,
// numbered from FIRST. The one that is running is kept in the file "damaged-case".
#include "targets.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned random_state;

static size_t below(size_t limit) {
    return (size_t)rand_r(&random_state) % limit;
}

static void keep_case(Str bytes) {
    FILE *file = fopen("damaged-case", "wb");
    if (!file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file) != 0)
        abort();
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

static Str pick_seed(const FuzzTarget *target, const glob_t *seeds) {
    for (size_t tries = 0; tries < 20 * seeds->gl_pathc; tries++) {
        Str bytes = case_read(seeds->gl_pathv[below(seeds->gl_pathc)]);
        if (target_applies(target, bytes))
            return bytes;
    }
    fprintf(stderr, "no seed for the target %s\n", target->name);
    exit(1);
}

static int damage(unsigned first, unsigned count, const char *folder) {
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t seeds;
    if (glob(pattern, 0, NULL, &seeds) != 0)
        return 1;
    unsigned target_count = 1, successes = 0;
    while (fuzz_targets[target_count].name)
        target_count++;
    for (unsigned number = first; number < first + count; number++) {
        const FuzzTarget *target = &fuzz_targets[number % target_count];
        random_state = number * 2654435761U;
        Str bytes = pick_seed(target, &seeds);
        for (size_t left = 1 + below(4); left; left--)
            bytes.size = target_mutate(target, scramble, (unsigned)below(RAND_MAX),
                                       (char *)bytes.data, bytes.size);
        keep_case(bytes);
        successes += run_both_ways(bytes);
    }
    globfree(&seeds);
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
