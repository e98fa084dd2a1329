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

bool case_is_assembly(const Case *test) {
    return str_starts_with(test->parts[0].bytes, STR("amdgpu-as"));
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
