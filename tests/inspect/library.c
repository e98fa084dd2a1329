// usage: inspect-library link|inspect|json ARGUMENT...
// Prints the kernels that the library describes. Before that it makes each allocation fail in turn,
// and checks that the handle says so and gives all its memory back.
#include <amdgpu-ld/kernels.h>

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t left, live; // Allocations until one fails; blocks not yet released.
    bool has_refused;
    char messages[4096];
} Host;

static void *allocate(void *user, size_t size) {
    Host *host = user;
    if (!host->left--) {
        host->has_refused = true;
        return NULL;
    }
    host->live++;
    return malloc(size);
}

static void release(void *user, void *block) {
    ((Host *)user)->live--;
    free(block);
}

static void receive(void *user, const amdgpu_ld_message *message) {
    Host *host = user;
    size_t used = strlen(host->messages);
    snprintf(host->messages + used, sizeof host->messages - used, "[%s]\n", message->id);
}

static void print_kernels(const amdgpu_ld *ld) {
    static const char *const proofs[] = {"not proved", "proved", "proof unknown"};
    const amdgpu_ld_code_object *const *objects;
    for (size_t i = 0, count = amdgpu_ld_code_objects(ld, &objects); i < count; i++) {
        for (size_t k = 0; k < objects[i]->kernel_count; k++) {
            const amdgpu_ld_kernel *it = objects[i]->kernels[k];
            printf("%s: %s in %s: %" PRIu64 " VGPRs by %s, %" PRIu64 " waves, %s",
                   objects[i]->target, it->label, it->file, it->vgprs,
                   it->vgprs_set_by ? it->vgprs_set_by : "?", it->waves_per_simd,
                   proofs[it->proved]);
            for (size_t a = 0; a < it->argument_count; a++)
                printf(", %s at %" PRIu64, it->arguments[a]->kind, it->arguments[a]->offset);
            puts("");
        }
    }
}

int main(int argc, char **argv) {
    for (size_t allowed = 0; argc > 2; allowed += 1 + allowed / 16) {
        Host host = {allowed};
        amdgpu_ld *ld = amdgpu_ld_new(
            &(amdgpu_ld_hooks){sizeof(amdgpu_ld_hooks), &host, receive, allocate, release});
        amdgpu_ld_add_args(ld, (size_t)argc - 2, (const char *const *)argv + 2);
        amdgpu_ld_keep_kernels(ld);
        const void *image;
        size_t size;
        amdgpu_ld_status status = strcmp(argv[1], "link") == 0
                                      ? amdgpu_ld_link_to_memory(ld, &image, &size)
                                      : amdgpu_ld_inspect(ld);
        if (host.has_refused != (status == AMDGPU_LD_NO_MEMORY))
            abort();
        const char *json = amdgpu_ld_code_objects_json(ld);
        if (!host.has_refused) {
            fputs(host.messages, stdout);
            if (strcmp(argv[1], "json") == 0)
                fputs(json, stdout);
            else
                print_kernels(ld);
        }
        amdgpu_ld_free(ld);
        if (host.live)
            abort();
        if (!host.has_refused)
            return status != AMDGPU_LD_OK;
    }
    return 2;
}
