// Lists every directive, with the function that carries it out.
#include "as/directives.h"

#include "as/control.h"
#include "as/lexer.h"

typedef struct {
    const char *name;
    DirectiveFn *run;
    int variant;
} Directive;

static const Directive directives[] = {
    {".section", directive_section, false},
    {".pushsection", directive_section, true},
    {".popsection", directive_pop_section},
    {".previous", directive_previous},
    {".text", directive_known_section, KNOWN_TEXT},
    {".rodata", directive_known_section, KNOWN_RODATA},
    {".data", directive_known_section, KNOWN_DATA},
    {".bss", directive_known_section, KNOWN_BSS},

    {".globl", directive_binding, STB_GLOBAL},
    {".global", directive_binding, STB_GLOBAL},
    {".weak", directive_binding, STB_WEAK},
    {".local", directive_binding, STB_LOCAL},
    {".hidden", directive_visibility, STV_HIDDEN},
    {".protected", directive_visibility, STV_PROTECTED},
    {".internal", directive_visibility, STV_INTERNAL},
    {".type", directive_type},
    {".size", directive_size},
    {".set", directive_set, false},
    {".equ", directive_set, false},
    {".equiv", directive_set, true},
    {".comm", directive_common, SYM_COMMON},
    {".lcomm", directive_common, SYM_LABEL},
    {".file", directive_file},
    {".addrsig", directive_addrsig, false},
    {".addrsig_sym", directive_addrsig, true},

    {".byte", directive_integers, 1},
    {".short", directive_integers, 2},
    {".2byte", directive_integers, 2},
    {".long", directive_integers, 4},
    {".int", directive_integers, 4},
    {".4byte", directive_integers, 4},
    {".quad", directive_integers, 8},
    {".8byte", directive_integers, 8},
    {".float", directive_floats, 4},
    {".single", directive_floats, 4},
    {".double", directive_floats, 8},
    {".ascii", directive_strings, false},
    {".asciz", directive_strings, true},
    {".string", directive_strings, true},
    {".uleb128", directive_leb, FIXUP_ULEB},
    {".sleb128", directive_leb, FIXUP_SLEB},
    {".fill", directive_fill},
    {".zero", directive_space},
    {".space", directive_space},
    {".skip", directive_space},
    {".org", directive_org},
    {".align", directive_balign, 1},
    {".balign", directive_balign, 1},
    {".balignw", directive_balign, 2},
    {".balignl", directive_balign, 4},
    {".p2align", directive_p2align, 1},
    {".p2alignw", directive_p2align, 2},
    {".p2alignl", directive_p2align, 4},
    {".incbin", directive_incbin},
    {".ident", directive_ident},
    {".reloc", directive_reloc},

    {".if", directive_if, IF_NE},
    {".ifne", directive_if, IF_NE},
    {".ifeq", directive_if, IF_EQ},
    {".iflt", directive_if, IF_LT},
    {".ifle", directive_if, IF_LE},
    {".ifgt", directive_if, IF_GT},
    {".ifge", directive_if, IF_GE},
    {".ifdef", directive_if, IF_DEF},
    {".ifndef", directive_if, IF_NDEF},
    {".ifnotdef", directive_if, IF_NDEF},
    {".ifb", directive_if, IF_B},
    {".ifnb", directive_if, IF_NB},
    {".ifc", directive_if, IF_C},
    {".ifeqs", directive_if, IF_C},
    {".ifnc", directive_if, IF_NC},
    {".ifnes", directive_if, IF_NC},
    {".elseif", directive_else, true},
    {".else", directive_else, false},
    {".endif", directive_endif},
    {".include", directive_include},
    {".error", directive_message, true},
    {".err", directive_message, true},
    {".warning", directive_message, false},
    {".end", directive_end},

    {".rept", directive_rept},
    {".irp", directive_irp, false},
    {".irpc", directive_irp, true},
    {".macro", directive_macro},
    {".endr", directive_stray_end, false},
    {".endm", directive_stray_end, true},

    {".amdgcn_target", directive_target},
    {".amdhsa_code_object_version", directive_code_object_version},
    {".amdhsa_kernel", directive_kernel},
    {".amdgpu_metadata", directive_metadata, ELFOSABI_AMDGPU_HSA},
    {".amdgpu_pal_metadata", directive_metadata, ELFOSABI_AMDGPU_PAL},
    {".amdgpu_lds", directive_common, SYM_LDS},
    {".amdgpu_info", directive_info},
};

void index_directives(Assembler *as) {
    for (const Directive *row = directives; row < directives + COUNT(directives); row++)
        *strmap_slot(as->task, &as->directives, str_of(row->name)) = (void *)row;
}

static bool is_conditional(const Directive *row) {
    return row->run == directive_if || row->run == directive_else || row->run == directive_endif;
}

bool is_control_directive(const Assembler *as, Str name) {
    const Directive *row = strmap_get(&as->directives, name);
    return row && (is_conditional(row) || row->run == directive_include ||
                   row->run == directive_rept || row->run == directive_irp);
}

bool run_directive(Assembler *as, Str name) {
    const Directive *row = strmap_get(&as->directives, name);
    if (row && (is_conditional(row) || !is_skipping(as)))
        row->run(as, row->variant);
    else if (row)
        lex_skip_statement(as);
    return row != NULL;
}
