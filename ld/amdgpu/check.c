// Checks a finished code object, from any linker: by the loaders' rules, and by decoding each
// kernel and its callees as a link would have.
#include "amdgpu/budgets.h"
#include "amdgpu/call_chain.h"
#include "amdgpu/code_object.h"
#include "amdgpu/loader_rules.h"
#include "decode/function.h"
#include "input/tables.h"

#include <inttypes.h>

// What is needed beyond the Link.
typedef struct {
    Link *link;
    CodeObject *object;
    ImageFacts image;
    InputFile dynamic;        // A view of the file with .dynsym for its symbols.
    StrMap exported, defined; // By name: ElfSymbols of .dynsym, and of the file's best table.
    StrMap reported;
} Check;

static void read_segments(Task *task, Check *check) {
    const InputFile *file = check->object->file;
    Elf64_Ehdr header;
    memcpy(&header, file->bytes.data, sizeof header);
    if (header.e_phnum &&
        (header.e_phentsize != sizeof(Elf64_Phdr) ||
         !range_fits(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), file->bytes.size)))
        tables_reject(task, file, "the program headers at offset %" PRIu64 " lie outside the file",
                      header.e_phoff);
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, file->bytes.data + header.e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type == PT_LOAD)
            VEC_PUSH(task, check->image.segments, (LoadSegment){segment.p_vaddr, segment.p_memsz});
    }
}

static void read_section_facts(Task *task, Check *check) {
    const InputFile *file = check->object->file;
    ImageFacts *image = &check->image;
    image->is_pic = check->object->elf_type == ET_DYN;
    image->section_count = file->header_count;
    for (uint32_t i = 0; i < file->section_count; i++) {
        const Section *section = &file->sections[i];
        bool is_loaded = section->flags & SHF_ALLOC;
        if (!section->size)
            continue;
        if (section->type == SHT_PROGBITS && text_equal(section->name, STACK_SIZES))
            VEC_PUSH(task, check->link->gpu->stack_sizes, &file->sections[i]);
        image->has_rel |= section->type == SHT_REL && is_loaded;
        image->has_relr |= section->type == SHT_RELR;
        image->has_symtab |= section->type == SHT_SYMTAB;
        image->has_static_relocations |=
            (section->type == SHT_REL || section->type == SHT_RELA) && !is_loaded;
        if (section->type == SHT_DYNSYM && !image->has_dynsym) {
            image->has_dynsym = true;
            tables_read_symbols(task, &check->dynamic, section->index);
        }
    }
    VEC_EACH (it, check->object->loaded) {
        if (section_is_code(*it) && section_has_bytes(*it)) {
            image->last_code = *it;
            image->last_code_end = code_object_address(*it) + (*it)->size;
            image->last_code_output = (*it)->name;
        }
    }
}

static void check_symbol(Task *task, Check *check, const InputFile *file, uint32_t index) {
    const ElfSymbol *raw = &file->elf_symbols[index];
    SymbolFacts facts = {file_label(task, file), file_symbol_name(file, index),
                         ELF64_ST_TYPE(raw->st_info), ELF64_ST_BIND(raw->st_info),
                         raw->st_shndx == SHN_ABS};
    void **slot = strmap_slot(task, &check->reported, str_of(facts.name));
    if (!*slot)
        loader_check_symbol(task, check->link, &facts);
    *slot = check;
}

// Each relocation either gives a pointer into the image, or names a symbol that the loader must
// find.
static void read_dynamic_relocations(Task *task, Check *check, const Section *table) {
    const InputFile *dynamic = &check->dynamic;
    size_t size = table->type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    Str records = section_bytes(task, table);
    for (size_t at = 0; at + size <= records.size; at += size) {
        ElfReloc record = {0};
        memcpy(&record, records.data + at, size);
        if (record.r_symbol && record.r_symbol >= dynamic->symbol_count)
            tables_reject(task, dynamic, "%s: a relocation names no symbol of .dynsym",
                          section_place(task, table, at));
        const ElfSymbol *symbol = record.r_symbol ? &dynamic->elf_symbols[record.r_symbol] : NULL;
        if (symbol && symbol->st_shndx == SHN_UNDEF)
            check_symbol(task, check, dynamic, record.r_symbol);
        else if (table->type == SHT_RELA) // ROCr skips the other form, which has its own warning.
            VEC_PUSH(task, check->object->pointers,
                     (ImagePointer){record.r_offset,
                                    (symbol ? symbol->st_value : 0) + (uint64_t)record.r_addend});
    }
}

static void check_symbols(Task *task, Check *check) {
    const InputFile *file = check->object->file;
    VEC_EACH (it, check->object->loaded)
        if ((*it)->type == SHT_RELA || (*it)->type == SHT_REL)
            read_dynamic_relocations(task, check, *it);
    VEC_SORT(check->object->pointers, code_object_compare_pointers);
    for (uint32_t i = 1; i < file->symbol_count; i++) {
        const ElfSymbol *raw = &file->elf_symbols[i];
        // As in a link, a function that was always local is no kernel's name: GCC's are such.
        if (ELF64_ST_TYPE(raw->st_info) == STT_FUNC && raw->st_shndx != SHN_UNDEF &&
            (ELF64_ST_BIND(raw->st_info) != STB_LOCAL ||
             ELF64_ST_VISIBILITY(raw->st_other) != STV_DEFAULT))
            *strmap_slot(task, &check->defined, str_of(file_symbol_name(file, i))) = (void *)raw;
        if (check->image.is_pic && ELF64_ST_TYPE(raw->st_info) == STT_OBJECT &&
            ELF64_ST_BIND(raw->st_info) != STB_LOCAL &&
            (raw->st_shndx == SHN_UNDEF || raw->st_shndx == SHN_ABS))
            check_symbol(task, check, file, i);
    }
    for (uint32_t i = check->dynamic.first_global; i < check->dynamic.symbol_count; i++)
        *strmap_slot(task, &check->exported, str_of(file_symbol_name(&check->dynamic, i))) = check;
}

// `symbol` may be null.
static NameFacts name_facts(const Check *check, const ElfSymbol *symbol, Str name) {
    if (symbol && ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
        return (NameFacts){MADE_LOCAL, "give the kernel default or protected visibility, and list "
                                       "both it and its .kd in any version script"};
    if (symbol && check->image.is_pic && !strmap_get(&check->exported, name))
        return (NameFacts){NOT_EXPORTED, "link with -shared or --export-dynamic"};
    return (NameFacts){EXPORTED};
}

static PartFacts part_facts(const Section *section, uint64_t address) {
    bool is_loaded = !section || (section->flags & SHF_ALLOC && section->type != SHT_NOBITS);
    return (PartFacts){address, is_loaded ? NULL : section->name};
}

static void check_kernel(Task *task, const Check *check, const Kernel *kernel) {
    const InputFile *file = kernel->file;
    Str name = kernel_name(kernel);
    KernelFacts facts = {
        .descriptor_name = name_facts(check, &file->elf_symbols[kernel->index],
                                      str_of(file_symbol_name(file, kernel->index))),
        .entry_name = name_facts(check, strmap_get(&check->defined, name), name),
        .descriptor =
            part_facts(kernel->section, code_object_address(kernel->section) + kernel->offset),
        .code = part_facts(kernel->code, code_object_entry(kernel)),
        // Compilers check only the kernel's own registers against its work-group.
        .may_exceed_workgroup =
            kernel_source(kernel) == SOURCE_CODE && kernel->function->sets_up_stack,
    };
    loader_check_kernel(task, check->link, kernel, &facts);
}

static void check_budget(Task *task, const Link *link, const Kernel *kernel) {
    for (Shortfall it = kernel_shortfall(link, kernel, 0); it.need < NEED_COUNT;
         it = kernel_shortfall(link, kernel, it.need + 1)) {
        diag_warn(task, MSG_BUDGET_EXCEEDED,
                  "%s: kernel '%s' needs %" PRIu64 " %s, but its descriptor grants %" PRIu64,
                  file_label(task, kernel->file), kernel_label(task, link, kernel), it.needed,
                  need_unit(it.need), it.granted);
        note_chain_to_peak(task, link, kernel->function, it.need);
        diag_note(task,
                  "link it with amdgpu-ld, which works out budgets from the code, or with -flto");
    }
}

// A kernel whose stack is not dynamic is taken at its word about calls through pointers: its
// compiler or its linker may have known their types, which the finished file does not tell. So the
// totals are made twice, with and without those calls.
static void check_budgets(Task *task, Link *link) {
    CallGraph *graph = link->gpu->graph;
    for (int with_pointers = 1; with_pointers >= 0; with_pointers--) {
        condense_call_graph(task, link);
        propagate_resources(task, link);
        VEC_EACH (kernel, link->gpu->kernels) {
            bool counts_pointers =
                graph->any_pointer && descriptor_get(kernel_descriptor(kernel), KD_DYNAMIC_STACK);
            if (kernel_source(kernel) == SOURCE_CODE && counts_pointers == with_pointers)
                check_budget(task, link, kernel);
        }
        size_t kept = 0;
        for (size_t i = 0; i < graph->calls.count; i++) {
            graph->calls.items[kept] = graph->calls.items[i];
            graph->sites.items[kept] = graph->sites.items[i];
            kept += graph->functions.items[graph->calls.items[i].from]->kind == NODE_CODE;
        }
        graph->calls.count = graph->sites.count = kept;
    }
}

// Only a decoded instruction shows a wave size, so this finds a callee that was built for the
// other.
static void check_wave_size(Task *task, const Link *link, unsigned wave_size) {
    const CallGraph *graph = link->gpu->graph;
    ChainRule rule = {wave_size == 32 ? IS_WAVE64 : IS_WAVE32, NODE_CODE};
    const Chains *chains = NULL;
    VEC_EACH (kernel, link->gpu->kernels) {
        if (kernel_source(kernel) != SOURCE_CODE ||
            descriptor_wave_size(kernel_descriptor(kernel), link->gpu->processor) != wave_size ||
            !(call_graph_totals(graph, kernel->function)->flags & rule.goal))
            continue;
        chains = chains ? chains : chains_find(task, graph, rule);
        const Function *callee = chains_goal(chains, kernel->function);
        if (!callee || callee == kernel->function)
            continue;
        diag_warn(task, MSG_WAVE_SIZE_MISMATCH,
                  "%s: kernel '%s' is wave%u, but calls '%s', which is compiled for the other size",
                  file_label(task, kernel->file), kernel_label(task, link, kernel), wave_size,
                  call_graph_label(task, link, callee));
        diag_note(task, "calls: %s", chains_text(task, link, chains, kernel->function));
    }
}

static void decode_kernels(Task *task, Link *link) {
    VEC_EACH (kernel, link->gpu->kernels)
        kernel->is_guessed = true; // No object shows any more who saw what.
    call_graph_start(task, link, true);
    decode_functions(task, link);
    follow_pointers(task, link);
    check_budgets(task, link);
    check_wave_size(task, link, 32);
    check_wave_size(task, link, 64);
}

void check_code_object(Task *task, Link *link) {
    CodeObject *object = link->gpu->finished;
    const InputFile *file = object->file;
    if (object->elf_type == ET_REL || link->target.os_abi != ELFOSABI_AMDGPU_HSA)
        return;
    Check check = {link, object,
                   .dynamic = {.name = file->name,
                               .bytes = file->bytes,
                               .headers = file->headers,
                               .header_count = file->header_count}};
    read_segments(task, &check);
    read_section_facts(task, &check);
    loader_check_image(task, link, &check.image);
    check_symbols(task, &check);
    VEC_EACH (name, object->absent_kernels) {
        diag_warn(task, MSG_HIDDEN_DESCRIPTOR,
                  "%s: the metadata lists '%s', which the file does not have, so HIP refuses it",
                  file_label(task, file), link_name_label(task, link, *name));
        diag_note(task, "link it with amdgpu-ld, which lists only the kernels that it keeps");
    }
    if (link->gpu->processor && decoder_knows(link->gpu->processor))
        decode_kernels(task, link);
    VEC_EACH (kernel, link->gpu->kernels)
        check_kernel(task, &check, kernel);
}
