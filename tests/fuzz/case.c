// Reading a case, and taking it apart.
#include "case.h"

#include <stdio.h>
#include <stdlib.h>

Str take_line(Str *text) {
    const char *end = memchr(text->data, '\n', text->size);
    Str line = {text->data, end ? (size_t)(end - text->data) : text->size};
    *text = str_skip(*text, line.size + (end != NULL));
    return line;
}

Case case_parse(Str bytes) {
    Case test = {0};
    for (Str name = STR("");; name = take_line(&bytes)) {
        const char *end = memmem(bytes.data, bytes.size, PART_MARK, strlen(PART_MARK));
        size_t size = end ? (size_t)(end - bytes.data) : bytes.size;
        test.parts[test.count++] = (Part){name, {bytes.data, size}};
        if (!end || test.count == MAX_PARTS)
            return test;
        bytes = str_skip(bytes, size + strlen(PART_MARK));
    }
}

bool case_runs(const Case *test, const char *program) {
    return str_starts_with(test->parts[0].bytes, str_of(program));
}

Str case_read(const char *path) {
    static char bytes[MAX_CASE_SIZE];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(1);
    }
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return (Str){bytes, size};
}

glob_t case_list(const char *folder) {
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t paths;
    if (glob(pattern, 0, NULL, &paths) != 0) {
        fprintf(stderr, "no cases in %s\n", folder);
        exit(1);
    }
    return paths;
}
