// Chooses the processor that bitcode is compiled for, and checks each file against it.
//
// LLVM compiles each function for the processor that the function names, but marks the object with
// the one that the options name, and does not compare the two.
#include "lto/target.h"

#include "input/bitcode.h"
#include "input/bitcode_peek.h"
#include "input/unpack.h"

// An archive's member may never be loaded, so it counts only if no other file names a processor.
static const Processor *named_by_bitcode(Task *task, const Link *link, const InputFile *first) {
    VEC_EACH (input, link->inputs) {
        if (input->file->kind != FILE_BITCODE || input->file->is_lazy)
            continue;
        BitcodeTarget target = peek_target(task, input->file);
        if (target.processors.count)
            return target.processors.items[0];
    }
    BitcodeTarget target = peek_target(task, first);
    VEC_EACH (input, link->inputs)
        if (!target.processors.count && input->file->kind == FILE_BITCODE)
            target = peek_target(task, input->file);
    return target.processors.count ? target.processors.items[0] : NULL;
}

const Processor *lto_target_choose(Task *task, const Link *link, const InputFile *first,
                                   TextVec *options) {
    const char *name = bitcode_option(link->config, "mcpu=");
    if (name)
        return processor_by_name((Str){name, strcspn(name, ":")});
    TargetId id = wanted_target(task, link).id;
    const Processor *processor =
        id.mach ? processor_by_mach(id.mach) : named_by_bitcode(task, link, first);
    if (processor)
        VEC_PUSH(task, *options, text_printf(task, "mcpu=%s", processor->name));
    for (TargetMode mode = 0; mode < MODE_COUNT; mode++)
        if (id.modes[mode] >= SETTING_OFF)
            VEC_PUSH(task, *options,
                     text_printf(task, "-mattr=%c%s", id.modes[mode] == SETTING_ON ? '+' : '-',
                                 target_mode_name(mode)));
    return processor;
}

// A library may have functions for several processors, of which the link keeps only some.
static bool suits(const BitcodeTarget *target, const Processor *processor) {
    VEC_EACH (own, target->processors)
        if ((*own)->mach == processor->mach || (*own)->mach == processor->family)
            return true;
    return target->processors.count == 0;
}

void lto_target_check(Task *task, const Config *config, const InputFile *file,
                      const Processor *processor) {
    BitcodeTarget target = peek_target(task, file);
    if (target.triple && !text_after(target.triple, "amdg")) {
        diag_error(task, MSG_FOREIGN_INPUT, "%s is incompatible with elf64_amdgpu: it is for %s",
                   file_label(task, file), target.triple);
        diag_note(
            task, "%s",
            config->offload_target
                ? "device code cannot be taken out of host bitcode; compile it without -flto"
                : "amdgpu-ld links only AMDGPU device code; host code needs the host's linker");
    } else if (processor && !suits(&target, processor)) {
        diag_error(task, MSG_INCOMPATIBLE_TARGET,
                   "incompatible mach: %s is for %s, but the link is for %s",
                   file_label(task, file), target.processors.items[0]->name, processor->name);
        diag_note(task, "build all the inputs with the same -mcpu");
    }
}
