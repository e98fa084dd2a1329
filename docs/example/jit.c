// usage: jit OBJECT... > CODE_OBJECT
// Links in memory, as a JIT compiler would with the objects that it has just made.
#include <amdgpu-ld/ld.h>
#include <stdio.h>

enum { MOST_BYTES = 1 << 20 };

static void show(void *user, const amdgpu_ld_message *message) {
    fprintf(user, "%s: %s\n", message->id, message->text);
}

int main(int argc, char **argv) {
    static char objects[MOST_BYTES];
    amdgpu_ld_hooks hooks = {.size = sizeof hooks, .user = stderr, .message = show};
    amdgpu_ld *ld = amdgpu_ld_new(&hooks);
    const char *args[] = {"-shared", "--no-undefined"};
    amdgpu_ld_add_args(ld, 2, args);

    size_t used = 0;
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        size_t size = file ? fread(objects + used, 1, sizeof objects - used, file) : 0;
        amdgpu_ld_add_memory(ld, argv[i], objects + used, size);
        used += size;
        if (file)
            fclose(file);
    }

    // A failure is sticky, so this is the only check.
    const void *image;
    size_t size;
    int failed = amdgpu_ld_link_to_memory(ld, &image, &size) != AMDGPU_LD_OK ||
                 fwrite(image, 1, size, stdout) != size;
    amdgpu_ld_free(ld);
    return failed;
}
