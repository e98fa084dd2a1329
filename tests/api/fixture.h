// A program, its objects and the image that they must give.
#pragma once

#include "program/program.h"
#include "testing.h"

#include <stdlib.h>
#include <string.h>

#define THREADED "--threads=3 --always-parallel"

typedef struct {
    Program *program;
    Objects objects;
    Blob image;
} Sample;

static inline Sample sample_new(unsigned seed) {
    Sample sample = {program_generate(seed)};
    sample.objects = program_objects(sample.program, true);
    sample.image = link_program(sample.program, sample.objects, "");
    return sample;
}

static inline void sample_free(Sample sample) {
    free(sample.program);
    objects_free(sample.objects);
    free(sample.image.bytes);
}

// Asserts nothing, so any thread or child may call it. A wrong image counts as a failure.
static inline amdgpu_ld_status sample_link(const Sample *sample, amdgpu_ld *ld,
                                           const char *options) {
    const void *image;
    size_t size;
    add_options(ld, options);
    add_program(ld, sample->program, sample->objects);
    amdgpu_ld_status status = amdgpu_ld_link_to_memory(ld, &image, &size);
    if (status != AMDGPU_LD_OK)
        return status;
    bool is_right = size == sample->image.size && memcmp(image, sample->image.bytes, size) == 0;
    return is_right ? AMDGPU_LD_OK : AMDGPU_LD_FAILED;
}
