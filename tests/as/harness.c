// An object as text that does not depend on the order of its tables.
#include "harness.h"

#include "amdgpu-ld/relocs.h"
#include "target/elf.h"

int start_task(void **state) {
    static Job job;
    static Task task;
    job_start(&job, &task, NULL);
    *state = &task;
    return 0;
}

int finish_task(void **state) {
    job_finish(((Task *)*state)->job);
    return 0;
}

char *take_part(char **text, const char *separator) {
    char *part = *text, *end = strstr(part, separator);
    *text = end ? end + strlen(separator) : part + strlen(part);
    if (end)
        *end = '\0';
    return part;
}

AsOptions options_of(Task *task, const char *words) {
    AsOptions options = {0};
    for (char *rest = arena_copy(task, str_of(words)); *rest;) {
        const char *word = take_part(&rest, " ");
        if (text_after(word, "gfx"))
            options.processor = word;
        else if (*word == '+' || *word == '-')
            VEC_PUSH(task, options.features, word);
        else
            options.triple = word;
    }
    return options;
}

typedef struct {
    Task *task;
    const char *bytes, *names;
    const ElfSection *sections;
    const ElfSymbol *symbols;
    const uint32_t *wide_indices;
    TextVec lines;
} Object;

static const char *home_of(const Object *object, size_t symbol) {
    uint32_t index = object->symbols[symbol].st_shndx;
    if (index == SHN_XINDEX)
        index = load32(object->wide_indices + symbol);
    else if (index == SHN_UNDEF || index >= SHN_LORESERVE)
        return text_printf(object->task, "%#x", index);
    return object->names + object->sections[index].sh_name;
}

static const char *name_of(const Object *object, size_t symbol) {
    uint32_t name = object->symbols[symbol].st_name;
    return name ? object->names + name : home_of(object, symbol);
}

static void describe_symbols(Object *object, const ElfSection *table) {
    for (size_t i = 1; i < table->sh_size / sizeof(ElfSymbol); i++) {
        const ElfSymbol *symbol = &object->symbols[i];
        assert_int_equal(ELF64_ST_BIND(symbol->st_info) == STB_LOCAL, i < table->sh_info);
        if (symbol->st_name)
            VEC_PUSH(object->task, object->lines,
                     text_printf(object->task,
                                 "symbol %s info=%02x other=%u in=%s value=%lu size=%lu",
                                 name_of(object, i), symbol->st_info, symbol->st_other,
                                 home_of(object, i), symbol->st_value, symbol->st_size));
    }
}

static void describe_records(Object *object, const ElfSection *table) {
    for (size_t at = 0; at < table->sh_size; at += table->sh_entsize) {
        const ElfReloc *record = (const ElfReloc *)(object->bytes + table->sh_offset + at);
        Buffer line = {0};
        buffer_printf(object->task, &line, "reloc %s+%04lx %s %s",
                      object->names + object->sections[table->sh_info].sh_name, record->r_offset,
                      amdgpu_reloc_by_type(record->r_type)->name,
                      name_of(object, record->r_symbol));
        if (table->sh_type == SHT_RELA)
            buffer_printf(object->task, &line, "%+ld", record->r_addend);
        VEC_PUSH(object->task, object->lines, buffer_text(object->task, &line));
    }
}

static void describe_group(Object *object, const ElfSection *group) {
    const char *words = object->bytes + group->sh_offset;
    Buffer line = {0};
    buffer_printf(object->task, &line, "group %s flags=%u", name_of(object, group->sh_info),
                  load32(words));
    for (size_t at = 4; at < group->sh_size; at += 4)
        buffer_printf(object->task, &line, " %s",
                      object->names + object->sections[load32(words + at)].sh_name);
    VEC_PUSH(object->task, object->lines, buffer_text(object->task, &line));
}

static void describe_section(Object *object, const ElfSection *section) {
    const char *name = object->names + section->sh_name;
    if (text_equal(name, ".strtab") || (text_equal(name, ".text") && !section->sh_size))
        return;
    Buffer line = {0};
    buffer_printf(object->task, &line,
                  "section %s type=%x flags=%lx align=%lu entsize=%lu size=%lu", name,
                  section->sh_type, section->sh_flags, section->sh_addralign, section->sh_entsize,
                  section->sh_size);
    if (section->sh_link)
        buffer_printf(object->task, &line, " link=%s",
                      object->names + object->sections[section->sh_link].sh_name);
    for (size_t i = 0; section->sh_type != SHT_NOBITS && i < section->sh_size; i++)
        buffer_printf(object->task, &line, "%s%02x", i % 32 ? i % 4 ? "" : " " : "\n  ",
                      (uint8_t)object->bytes[section->sh_offset + i]);
    VEC_PUSH(object->task, object->lines, buffer_text(object->task, &line));
}

static int compare_lines(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void describe(Task *task, const char *bytes, Buffer *out) {
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    Object object = {task, bytes, .sections = (const ElfSection *)(bytes + header.e_shoff)};
    object.names = bytes + object.sections[header.e_shstrndx].sh_offset;
    const ElfSection *end =
        object.sections + (header.e_shnum ? header.e_shnum : object.sections->sh_size);
    for (const ElfSection *section = object.sections; section < end; section++) {
        if (section->sh_type == SHT_SYMTAB)
            object.symbols = (const ElfSymbol *)(bytes + section->sh_offset);
        if (section->sh_type == SHT_SYMTAB_SHNDX)
            object.wide_indices = (const uint32_t *)(bytes + section->sh_offset);
    }
    for (const ElfSection *section = object.sections + 1; section < end; section++) {
        if (section->sh_type == SHT_SYMTAB)
            describe_symbols(&object, section);
        else if (section->sh_type == SHT_REL || section->sh_type == SHT_RELA)
            describe_records(&object, section);
        else if (section->sh_type == SHT_GROUP)
            describe_group(&object, section);
        else if (section->sh_type != SHT_SYMTAB_SHNDX)
            describe_section(&object, section);
    }
    buffer_printf(task, out, "header os=%u abi=%u flags=%x\n", header.e_ident[EI_OSABI],
                  header.e_ident[EI_ABIVERSION], header.e_flags);
    VEC_SORT(object.lines, compare_lines);
    VEC_EACH (line, object.lines)
        buffer_printf(task, out, "%s\n", *line);
}

const char *outcome_of(Task *task, const AsOptions *options, Str source) {
    Str object;
    bool made = as_assemble(task, options, "a.s", source, &object);
    assert_int_equal(made, task->error_count == 0);
    Buffer out = {0};
    for (Message *message = diag_take(task); message; message = message->next)
        buffer_printf(task, &out, "%s: %s\n",
                      message->level == AMDGPU_LD_ERROR ? "error" : "warning",
                      take_part(&message->text.items, "\n"));
    if (made)
        describe(task, object.data, &out);
    return buffer_text(task, &out);
}
