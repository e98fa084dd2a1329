// A linker plugin that leaves a temporary file and then fails in the way that $FAULT names.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTNEXTLINE(misc-use-internal-linkage): the linker looks it up.
int onload(void *offers) {
    char path[4096];
    snprintf(path, sizeof path, "%s/litter.XXXXXX", getenv("TMPDIR"));
    if (mkstemp(path) < 0)
        _exit(9);
    const char *fault = getenv("FAULT");
    if (strcmp(fault, "crash") == 0)
        raise(SIGKILL);
    if (strcmp(fault, "exit") == 0)
        _exit(7);
    if (strcmp(fault, "interrupt") == 0 && kill(getppid(), SIGTERM) == 0)
        pause();
    if (strcmp(fault, "cancel") == 0)
        kill(0, SIGKILL);
    return offers != NULL;
}
