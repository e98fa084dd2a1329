// starve-cases [--every] FOLDER: refuses one allocation of one recorded command at a time. It takes
// each chain of callers once, or with --every each allocation of each command.
#include "case.h"

#include "base/hash.h"

#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHAIN_LENGTH = 12, SLOTS = 1 << 22, MOST_ALLOCATIONS = 1 << 16 };

static bool takes_every;
static size_t allocations, refused;
static bool is_chosen[MOST_ALLOCATIONS];

static bool is_new_chain(void) {
    static bool seen[SLOTS];
    void *chain[CHAIN_LENGTH] = {0};
    backtrace(chain, CHAIN_LENGTH);
    bool *slot = &seen[XXH3_64bits(chain, sizeof chain) % SLOTS], is_new = !*slot;
    *slot = true;
    return is_new;
}

static bool choose(void) {
    if (allocations < MOST_ALLOCATIONS)
        is_chosen[allocations++] = takes_every || is_new_chain();
    return false;
}

static bool refuse_one(void) {
    return allocations++ == refused;
}

// Returns the number of refusals.
static size_t starve(const char *path) {
    Str bytes = case_read(path);
    allocations = 0;
    Outcome expected = case_run(bytes, (Conditions){.refuses_memory = choose});
    size_t count = allocations, refusals = 0;
    for (refused = 0; refused < count; refused++) {
        if (!is_chosen[refused])
            continue;
        allocations = 0;
        refusals++;
        if (case_run(bytes, (Conditions){.refuses_memory = refuse_one}).digest != expected.digest) {
            fprintf(stderr, "%s ends differently after allocation %zu failed\n", path, refused);
            exit(1);
        }
    }
    return refusals;
}

int main(int argc, char **argv) {
    takes_every = argc == 3 && text_equal(argv[1], "--every");
    glob_t cases = case_list(argv[argc - 1]);
    size_t refusals = 0;
    for (size_t i = 0; i < cases.gl_pathc; i++)
        refusals += starve(cases.gl_pathv[i]);
    printf("%zu allocations refused in %zu commands\n", refusals, cases.gl_pathc);
    globfree(&cases);
    return refusals < 100; // Then the arena is hiding them.
}
