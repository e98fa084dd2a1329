// Prints what the decoder makes of instructions, or of the functions of an object.
//
//   decode-dump instructions PROCESSOR WAVE_SIZE   reads one instruction in hex from each line
//   decode-dump functions WAVE_SIZE OBJECT         scans from each global or typed symbol of code
//   decode-dump speed WAVE_SIZE OBJECT...          scans the same for a second, and prints MB/s
#include "base/strmap.h"
#include "decode/function.h"
#include "decode/instruction.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    const char *name;
    FunctionCode code;
    const char **targets; // By relocation.
    const Elf64_Rela *records;
} Function;

typedef VEC(Function) FunctionVec;

// Skimming may leave any instruction alone, but must be right about those that it takes.
static bool skim_agrees(const Processor *processor, unsigned wave_size, const char *padded,
                        const Instruction *it) {
    Skim skim = {0};
    skim_watch_nothing(&skim);
    size_t size =
        instructions_skim(decoder_table_of(processor), wave_size, (Str){padded, 32}, 1, &skim);
    skim_finish(decoder_table_of(processor), &skim);
    uint32_t named[FILE_NONE + 1] = {0};
    for (const Registers *r = it->operands; r < it->operands + it->operand_count; r++)
        named[r->file] = (uint32_t)max_u64(named[r->file], (uint32_t)r->first + r->count);
    bool is_same = !size || size == it->size;
    for (RegisterFile file = 0; file < FILE_NONE; file++)
        is_same &= size ? skim.named[file] == named[file] : skim.named[file] <= named[file];
    return is_same;
}

static void dump_instructions(const Processor *processor, unsigned wave_size) {
    for (char line[128]; fgets(line, sizeof line, stdin);) {
        char bytes[sizeof line / 2] = {0};
        size_t size = 0;
        for (const char *at = line; at[0] && at[1]; at += 2)
            bytes[size++] = (char)strtoul((char[]){at[0], at[1], 0}, NULL, 16);
        Instruction it;
        if (!instruction_decode(decoder_table_of(processor), wave_size, (Str){bytes, size}, &it)) {
            puts("0");
            continue;
        }
        printf("%u", skim_agrees(processor, wave_size, bytes, &it) ? it.size : 0);
        for (const Registers *r = it.operands; r < it.operands + it.operand_count; r++)
            if (r->file != FILE_NONE)
                printf(" %c[%u:%u]", "vas"[r->file], r->first, r->first + r->count - 1);
        puts("");
    }
}

static Str bytes_of(Elf_Scn *section) {
    const Elf_Data *data = elf_getdata(section, NULL);
    return data ? (Str){data->d_buf, data->d_size} : STR("");
}

static int compare_records(const void *a, const void *b) {
    return compare_u64(((const Elf64_Rela *)a)->r_offset, ((const Elf64_Rela *)b)->r_offset);
}

static void read_functions(Task *task, const char *path, uint8_t wave_size, FunctionVec *out) {
    Elf *elf = elf_begin(open(path, O_RDONLY), ELF_C_READ_MMAP_PRIVATE, NULL);
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    if (!header)
        exit(2);
    size_t section_count, strings = 0, symbol_count = 0;
    elf_getshdrnum(elf, &section_count);
    const Elf64_Sym *symbols = NULL;
    for (Elf_Scn *it = NULL; (it = elf_nextscn(elf, it));) {
        if (elf64_getshdr(it)->sh_type == SHT_SYMTAB) {
            symbols = (const Elf64_Sym *)bytes_of(it).data;
            symbol_count = bytes_of(it).size / sizeof *symbols;
            strings = elf64_getshdr(it)->sh_link;
        }
    }
    Function *by_section = NEW_ARRAY(task, Function, section_count);
    for (Elf_Scn *it = NULL; symbols && (it = elf_nextscn(elf, it));) {
        if (elf64_getshdr(it)->sh_type != SHT_RELA || header->e_type != ET_REL)
            continue;
        Function *shared = &by_section[elf64_getshdr(it)->sh_info];
        size_t count = bytes_of(it).size / sizeof(Elf64_Rela);
        Elf64_Rela *records = (Elf64_Rela *)arena_copy(task, bytes_of(it));
        records = memcpy(RAW_ARRAY(task, Elf64_Rela, count), records, count * sizeof *records);
        vec_sort(records, count, sizeof *records, compare_records);
        uint64_t *offsets = RAW_ARRAY(task, uint64_t, count);
        shared->targets = RAW_ARRAY(task, const char *, count);
        for (size_t i = 0; i < count; i++) {
            offsets[i] = records[i].r_offset;
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(records[i].r_info)];
            shared->targets[i] = symbol->st_name ? elf_strptr(elf, strings, symbol->st_name) : ".";
        }
        shared->records = records;
        shared->code = (FunctionCode){.relocations = offsets, .relocation_count = count};
    }
    StrMap kernels = {0};
    for (size_t i = 0; i < symbol_count; i++) {
        Str name = str_of(elf_strptr(elf, strings, symbols[i].st_name));
        if (str_ends_with(name, STR(".kd")))
            *strmap_slot(task, &kernels, (Str){name.data, name.size - 3}) = &kernels;
    }
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + symbol_count; symbol++) {
        Elf_Scn *section = elf_getscn(elf, symbol->st_shndx);
        if (!section || !(elf64_getshdr(section)->sh_flags & SHF_EXECINSTR) ||
            (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC && !ELF64_ST_BIND(symbol->st_info)))
            continue;
        Function it = by_section[symbol->st_shndx];
        it.name = elf_strptr(elf, strings, symbol->st_name);
        it.code.processor = processor_by_mach(header->e_flags & 0xff);
        it.code.code = bytes_of(section);
        it.code.entry = symbol->st_value - elf64_getshdr(section)->sh_addr;
        it.code.is_sized = symbol->st_size;
        it.code.end = symbol->st_size ? it.code.entry + symbol->st_size : it.code.code.size;
        it.code.is_kernel = strmap_get(&kernels, str_of(it.name));
        it.code.wave_size = wave_size;
        it.code.link = LINK_REGISTER;
        VEC_PUSH(task, *out, it);
    }
}

static void print_address(const FunctionVec *all, const Function *from, CodeAddress address) {
    const char *name = ".";
    int64_t offset = address.offset;
    if (address.relocation != NO_RELOCATION) {
        name = from->targets[address.relocation];
        offset += from->records[address.relocation].r_addend;
    }
    VEC_EACH (it, *all) {
        if (text_equal(name, ".") && it->code.code.data == from->code.code.data &&
            it->code.entry == (uint64_t)offset) {
            name = it->name;
            offset = 0;
        }
    }
    printf(offset ? " %s%s%+" PRId64 : " %s%s", address.is_loaded ? "*" : "", name, offset);
}

static void print_function(const FunctionVec *all, const Function *it, const FunctionNeeds *needs) {
    static const char *const kinds[] = {"", " escapes", " dynamic", " unset"};
    RegisterCounts named = needs->named, indexed = needs->indexed;
    printf("%s: v%u a%u s%u frame %u%s", it->name, named.vgprs, named.agprs, named.sgprs,
           needs->frame, kinds[needs->frame_kind]);
    if (indexed.vgprs != named.vgprs || indexed.sgprs != named.sgprs)
        printf(", indexed v%u s%u", indexed.vgprs, indexed.sgprs);
    if (needs->wave_size)
        printf(", wave%u", needs->wave_size);
    VEC_EACH (call, needs->calls) {
        printf(call->is_tail ? ", jumps" : ", calls");
        if (call->is_indirect)
            printf(" ?");
        else
            print_address(all, it, call->target);
        if (call->stack)
            printf(" at %u", call->stack);
        if (call->link != LINK_REGISTER)
            printf(" by s%u", call->link);
    }
    VEC_EACH (address, needs->taken) {
        printf(", takes");
        print_address(all, it, *address);
    }
    if (needs->fault)
        printf(", %s at +%" PRIu64, scan_fault_text(needs->fault),
               needs->fault_at - it->code.entry);
    puts("");
}

static void measure(Task *task, const FunctionVec *functions) {
    Scanner *scanner = scanner_new(task);
    double best = 0;
    for (clock_t first = clock(); clock() - first < CLOCKS_PER_SEC;) {
        uint64_t bytes = 0;
        clock_t start = clock();
        VEC_EACH (it, *functions)
            bytes += function_scan(task, scanner, &it->code).size;
        double speed = (double)bytes / 1e6 * CLOCKS_PER_SEC / (double)(clock() - start + 1);
        best = speed > best ? speed : best;
    }
    printf("%.0f\n", best);
}

static void run(Task *task, void *arg) {
    char **args = arg;
    if (text_equal(args[0], "instructions")) {
        dump_instructions(processor_by_name(str_of(args[1])), (unsigned)strtoul(args[2], NULL, 10));
        return;
    }
    elf_version(EV_CURRENT);
    FunctionVec functions = {0};
    for (char **path = args + 2; *path; path++)
        read_functions(task, *path, (uint8_t)strtoul(args[1], NULL, 10), &functions);
    if (text_equal(args[0], "speed")) {
        measure(task, &functions);
        return;
    }
    Scanner *scanner = scanner_new(task);
    VEC_EACH (it, functions) {
        FunctionNeeds needs = function_scan(task, scanner, &it->code);
        print_function(&functions, it, &needs);
    }
}

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
    Job job;
    Task task;
    job_start(&job, &task, NULL);
    bool is_done = task_run(&task, run, argv + 1);
    // libelf's handles last as long as the program.
    fflush(stdout);
    _Exit(is_done ? 0 : 1);
}
