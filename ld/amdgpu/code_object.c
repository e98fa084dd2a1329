// Reads one code object by itself, and presents it as a Link. The file may come from any linker,
// may be stripped, and may be damaged.
#include "amdgpu/code_object.h"

#include "amdgpu/call_graph.h"
#include "amdgpu/notes.h"
#include "input/format.h"
#include "input/tables.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>

CodePlace code_object_place(const CodeObject *object, uint64_t address) {
    size_t low = 0, high = object->loaded.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (code_object_address(object->loaded.items[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const Section *section = low ? object->loaded.items[low - 1] : NULL;
    uint64_t offset = section ? address - code_object_address(section) : 0;
    return section && offset < section->size ? (CodePlace){section, offset} : (CodePlace){0};
}

int code_object_compare_pointers(const void *left, const void *right) {
    return compare_u64(((const ImagePointer *)left)->at, ((const ImagePointer *)right)->at);
}

CodePlace code_object_pointer_at(const CodeObject *object, uint64_t address) {
    const ImagePointer *pointer =
        object->pointers.count
            ? bsearch(&(ImagePointer){address}, object->pointers.items, object->pointers.count,
                      sizeof *pointer, code_object_compare_pointers)
            : NULL;
    return pointer ? code_object_place(object, pointer->to) : (CodePlace){0};
}

// A link refuses an executable as an input, so the header is identified as a shared object's.
static void identify(Task *task, CodeObject *object) {
    InputFile *file = object->file;
    Str image = file->bytes;
    char header[sizeof(Elf64_Ehdr)] = {0};
    file->bytes = (Str){header, min_u64(image.size, sizeof header)};
    memcpy(header, image.data, file->bytes.size);
    object->elf_type = load16(header + offsetof(Elf64_Ehdr, e_type));
    if (object->elf_type == ET_EXEC)
        header[offsetof(Elf64_Ehdr, e_type)] = ET_DYN;
    format_identify_elf(task, file);
    file->bytes = image;
    file->kind = FILE_OBJECT;
}

static int compare_addresses(const void *left, const void *right) {
    const Section *a = *(Section *const *)left, *b = *(Section *const *)right;
    int order = compare_u64(code_object_address(a), code_object_address(b));
    return order ? order : compare_u64(a->index, b->index);
}

static void read_sections(Task *task, CodeObject *object) {
    InputFile *file = object->file;
    Str names = tables_read_headers(task, file);
    file->section_count = file->header_count - 1;
    file->sections = NEW_ARRAY(task, Section, file->section_count);
    file->section_at = NEW_ARRAY(task, Section *, file->header_count);
    for (uint32_t i = 1; i < file->header_count; i++) {
        const ElfSection *header = &file->headers[i];
        if (header->sh_name >= names.size)
            tables_reject(task, file, "the name of section %" PRIu32 " is outside the string table",
                          i);
        Section *section = file->section_at[i] = &file->sections[i - 1];
        *section = (Section){.file = file,
                             .name = names.data + header->sh_name,
                             .size = header->sh_size,
                             .flags = (uint32_t)header->sh_flags,
                             .type = header->sh_type,
                             .index = i,
                             .ordinal = i - 1};
        if (header->sh_type != SHT_NOBITS && header->sh_type != SHT_NULL)
            section_set_bytes(section, tables_contents(file, header).data, header->sh_size);
        if (object->elf_type != ET_REL && section->flags & SHF_ALLOC && section->size)
            VEC_PUSH(task, object->loaded, section);
    }
    VEC_SORT(object->loaded, compare_addresses);
}

// In a relocatable object, a relocation leads from each descriptor to its code.
static void attach_relocations(Task *task, InputFile *file, const Section *table) {
    uint32_t target = file->headers[table->index].sh_info;
    Section *section = target < file->header_count ? file->section_at[target] : NULL;
    if (!section || !section_has_bytes(section) || section->flags & SHF_COMPRESSED)
        return;
    section->has_addends = table->type == SHT_RELA;
    section->relocs = section_bytes(task, table).data;
    section->reloc_count = tables_record_count(
        task, file, table->index, section->has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel));
}

// The larger table is used, since `-s` may leave a .symtab with only the kernels.
static uint32_t best_symbol_table(const InputFile *file) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < file->header_count; i++) {
        const ElfSection *header = &file->headers[i];
        if ((header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM) &&
            (!best || header->sh_size >= file->headers[best].sh_size))
            best = i;
    }
    return best;
}

static void read_symbols(Task *task, const CodeObject *object) {
    InputFile *file = object->file;
    uint32_t table = best_symbol_table(file);
    if (!table)
        return;
    tables_read_symbols(task, file, table);
    for (uint32_t i = 1; i < file->header_count; i++)
        if (file->headers[i].sh_type == SHT_SYMTAB_SHNDX && file->headers[i].sh_link == table &&
            file->headers[i].sh_size / sizeof(uint32_t) >= file->symbol_count)
            file->extended_indices = tables_contents(file, &file->headers[i]).data;

    ElfSymbol *symbols = RAW_ARRAY(task, ElfSymbol, file->symbol_count);
    for (uint32_t i = 0; i < file->symbol_count; i++) {
        symbols[i] = file->elf_symbols[i];
        uint32_t at = symbols[i].st_shndx;
        if (at == SHN_XINDEX && file->extended_indices)
            at = load32(file->extended_indices + sizeof(uint32_t) * i);
        else if (at >= SHN_LORESERVE && at != SHN_XINDEX)
            continue;
        if (at >= file->header_count ||
            (symbols[i].st_shndx == SHN_XINDEX && !file->extended_indices))
            tables_reject(task, file, "symbol '%s': its section index names no section",
                          file_symbol_name(file, i));
        if (at && object->elf_type != ET_REL)
            symbols[i].st_value -= file->headers[at].sh_addr;
    }
    file->elf_symbols = symbols;
    file->first_global = file->symbol_count;
}

static void find_kernels(Task *task, Link *link, const CodeObject *object) {
    InputFile *file = object->file;
    for (uint32_t i = 1; i < file->symbol_count; i++)
        if (symbol_is_whole_descriptor(file, i))
            VEC_PUSH(task, link->gpu->kernels, kernel_at(task, file, i, NULL));
    if (object->elf_type == ET_REL) {
        find_kernel_entries(task, link);
        return;
    }
    VEC_EACH (kernel, link->gpu->kernels) {
        CodePlace code = code_object_place(object, code_object_entry(kernel));
        kernel->code = code.section ? file->section_at[code.section->index] : NULL;
        kernel->code_offset = code.offset;
    }
}

typedef struct {
    CodeObject *object;
    StrMap kernels; // By the descriptor's name.
} Listing;

static void list_entry(Task *task, void *arg, const Entry *entry) {
    Listing *listing = arg;
    Kernel *kernel = strmap_get(&listing->kernels, entry->symbol);
    if (!kernel)
        VEC_PUSH(task, listing->object->absent_kernels, arena_copy(task, entry->symbol));
    else if (!kernel_is_listed(kernel))
        kernel_take_entry(kernel, entry);
}

static void read_notes(Task *task, Gpu *gpu, CodeObject *object) {
    const InputFile *file = object->file;
    Listing listing = {object};
    VEC_EACH (kernel, gpu->kernels)
        *strmap_slot(task, &listing.kernels, str_of(file_symbol_name(file, kernel->index))) =
            kernel;
    for (uint32_t i = 0; i < file->section_count; i++)
        if (file->sections[i].type == SHT_NOTE)
            gpu->has_metadata |= note_each_entry(task, &file->sections[i], list_entry, &listing);
}

Link *code_object_open(Task *task, const char *label, Str image) {
    CodeObject *object = NEW(task, CodeObject);
    InputFile *file = object->file = NEW(task, InputFile);
    *file = (InputFile){.name = label, .bytes = image};
    identify(task, object);
    read_sections(task, object);
    read_symbols(task, object);
    for (uint32_t i = 0; object->elf_type == ET_REL && i < file->section_count; i++)
        if (file->sections[i].type == SHT_REL || file->sections[i].type == SHT_RELA)
            attach_relocations(task, file, &file->sections[i]);

    Link *link = NEW(task, Link);
    link->config = NEW(task, Config);
    link->target = file->target;
    link->section_count = file->section_count;
    link->symbol_count = file->symbol_count;
    VEC_PUSH(task, link->objects, file);
    link->gpu = NEW(task, Gpu);
    link->gpu->processor = target_processor(file->target);
    link->gpu->finished = object;
    find_kernels(task, link, object);
    read_notes(task, link->gpu, object);
    call_graph_start(task, link, false);
    return link;
}
