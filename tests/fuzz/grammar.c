// In a rule, '|' separates choices, and '%' with a letter stands for that letter's rule. The first
// choice is taken once the script is long, so it must lead to an end.
#include "grammar.h"

#include <stdlib.h>

enum { LONG_SCRIPT = 400, MOST_BYTES = 4096 };

// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const char *const rules[128] = {
    ['S'] = "SECTIONS { %T }|SECTIONS { %T }|SECTIONS { %T }|SECTIONS { %T } %A|"
            "SECTIONS { %O } INSERT AFTER %n|OVERWRITE_SECTIONS { %O }|"
            "PHDRS { p PT_LOAD %h; q PT_LOAD %h; } SECTIONS { %O :p %O :q %T }|"
            "MEMORY { r (rwx) : ORIGIN = %N, LENGTH = -1 } SECTIONS { %O > r %O AT> r %T }",
    ['h'] = "||FILEHDR PHDRS|PHDRS|AT(%E)|FLAGS(%N)",
    ['T'] = "%O|%O %T|%O %T|%A %T|/DISCARD/ : { *(%n) } %T|OVERLAY : { .a { %B } .b { %B } } %T",
    ['O'] = "%n %a %t : %m { %B } %f",
    ['a'] = "|||||%N|ALIGN(%N)",
    ['t'] = "||||||(NOLOAD)|(INFO)|(TYPE=%N)",
    ['m'] = "||||||AT(%E)|ALIGN(%N)|SUBALIGN(1)|SUBALIGN(64)|ONLY_IF_RO|ONLY_IF_RW",
    ['f'] = "||||=0x1234",
    ['B'] = "%I|%I|%I %B|%I %B|%A %B|LONG(%E) %B|%I BYTE(1)|%I %A",
    ['I'] = "*(%p)|*(%p %p)|KEEP(*(%p))|*(SORT(%p))|*(SORT_BY_ALIGNMENT(%p))|a.o(%p)",
    ['p'] = "%n|%n|%n*|.note*|.debug*|.text*|.rodata*|COMMON|*",
    ['n'] =
        ".text|.data|.bss|.rodata|.note|.got|.dynsym|.dynstr|.dynamic|.hash|.gnu.hash|.rela.dyn|"
        ".eh_frame|.eh_frame_hdr|.debug_x|.comment|.symtab|.strtab|.shstrtab|.relro_padding|"
        ".data.rel.ro|.amdgpu.info|.note.gnu.build-id|.init_array|.a",
    ['A'] = ". += %N;|. = %E;|. = ALIGN(%N);|%s = %E;|%s = .;|PROVIDE(%s = %E);|HIDDEN(%s = %E);",
    ['s'] = "x|f|g|k|k.kd|_start|_DYNAMIC|_end|_init|__ehdr_start",
    ['E'] =
        "%N|%N|.|%s|%E + %E|%E - %E|ADDR(%n)|SIZEOF(%n)|LOADADDR(%n)|ABSOLUTE(%E)|SIZEOF_HEADERS",
    ['N'] = "0|1|2|4|8|16|256|0x1000|0x10000|-1|-4|-4096|(1 << 63)",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

typedef struct {
    unsigned seed;
    size_t size;
    char text[MOST_BYTES];
} Writer;

static void expand(Writer *writer, char letter) {
    const char *at = rules[(int)letter];
    unsigned count = 1;
    for (const char *each = at; *each; each++)
        count += *each == '|';
    unsigned choice = writer->size > LONG_SCRIPT ? 0 : (unsigned)rand_r(&writer->seed) % count;
    while (choice)
        choice -= *at++ == '|';
    for (; *at && *at != '|' && writer->size < MOST_BYTES; at++) {
        if (*at == '%')
            expand(writer, *++at);
        else
            writer->text[writer->size++] = *at;
    }
}

Str random_script(unsigned seed) {
    static Writer writer;
    writer.seed = seed;
    writer.size = 0;
    expand(&writer, 'S');
    return (Str){writer.text, writer.size};
}
