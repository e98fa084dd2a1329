// dump VIEW... FILE: prints parts of an ELF file for tests. docs/testing.md lists the views.
#include "dump.h"

static const struct {
    const char *option;
    View *show;
    bool needs_argument;
} views[] = {
    {"--header", show_header},
    {"--sections", show_sections},
    {"--layout", show_layout},
    {"--segments", show_segments},
    {"--extents", show_extents},
    {"--symbols", show_symbols},
    {"--values", show_values},
    {"--dynsyms", show_dynsyms},
    {"--dynamic", show_dynamic},
    {"--relocs", show_relocs},
    {"--groups", show_groups},
    {"--bytes", show_bytes, true},
    {"--words", show_words, true},
    {"--quads", show_quads, true},
    {"--strings", show_strings, true},
    {"--pointers", show_pointers, true},
    {"--fields", show_fields, true},
    {"--eh-frame", show_eh_frame},
    {"--notes", show_notes},
    {"--metadata", show_metadata},
    {"--descriptors", show_descriptors},
    {"--check", check_image},
};

static void show(const Image *image, char *option) {
    char *argument = strchr(option, '=');
    if (argument)
        *argument++ = 0;
    for (size_t i = 0; i < COUNT(views); i++) {
        if (strcmp(views[i].option, option) != 0)
            continue;
        if (views[i].needs_argument && !argument)
            die("dump: %s needs an argument", option);
        views[i].show(image, argument);
        return;
    }
    die("dump: no view %s", option);
}

int main(int argc, char **argv) {
    if (argc < 3)
        die("usage: dump VIEW... FILE");
    Image *image = image_open(argv[argc - 1]);
    for (int i = 1; i < argc - 1; i++)
        show(image, argv[i]);
    image_close(image);
    return 0;
}
