// A finished code object, or one relocatable object, read by itself: for listing and checking.
//
// It is presented as a Link with one input, so that the linker's own call graph, budgets and
// reports work on it. That input's symbols count from their sections, as an object's do, and none
// is resolved: Kernel.global is null, and so is the symbol table.
#pragma once

#include "amdgpu/code_index.h"
#include "amdgpu/gpu.h"

// A word of the image that the loader sets to an address in the image.
typedef struct {
    uint64_t at, to;
} ImagePointer;

typedef struct CodeObject {
    InputFile *file;            // Has a Section for every header but the first, in order.
    uint16_t elf_type;          // ET_DYN, ET_EXEC or ET_REL.
    SectionVec loaded;          // By address; none in a relocatable object.
    VEC(ImagePointer) pointers; // By `at`. Only check_code_object fills this.
    TextVec absent_kernels;     // Descriptors that the metadata names, and the symbols do not.
} CodeObject;

// Reads the headers, the symbols (.dynsym, if there is no .symtab), the descriptors and the notes,
// and touches no other bytes. The result has config, target, objects and gpu, with its kernels and
// their functions, but no calls. It borrows `image`, and fails on a damaged one.
Link *code_object_open(Task *task, const char *label, Str image);

// Warns, with the ids that a link uses, of what a loader would get wrong, and of each kernel whose
// callees need more than its descriptor grants. It does nothing for a relocatable object.
void check_code_object(Task *task, Link *link);

static inline uint64_t code_object_address(const Section *section) {
    return section->file->headers[section->index].sh_addr;
}

// The address that a descriptor of a linked file gives for its kernel's code.
static inline uint64_t code_object_entry(const Kernel *kernel) {
    return code_object_address(kernel->section) + kernel->offset +
           load64(kernel_descriptor(kernel) + DESCRIPTOR_ENTRY_AT);
}

int code_object_compare_pointers(const void *left, const void *right);

// Both give a null section if there is nothing there.
CodePlace code_object_place(const CodeObject *object, uint64_t address);
CodePlace code_object_pointer_at(const CodeObject *object, uint64_t address);
