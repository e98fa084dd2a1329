// Converts target ids between text, such as "gfx90a:xnack+", and the e_flags of an ELF header.
#include "target/target_id.h"

#include "base/buffer.h"
#include "target/elf.h"

enum { MACH_MASK = 0xff, GENERIC_VERSION_SHIFT = 24, SETTING_MASK = 3 };

// In alphabetical order, which is the canonical one.
static const struct {
    const char *name;
    unsigned trait;
    unsigned v3_bit, shift;
} modes[MODE_COUNT] = {
    [MODE_SRAMECC] = {"sramecc", TRAIT_SRAMECC, 0x200, 10},
    [MODE_XNACK] = {"xnack", TRAIT_XNACK, 0x100, 8},
};

static const struct {
    const char *name;
    uint8_t os_abi;
} systems[] = {
    {"unknown", ELFOSABI_NONE},
    {"amdhsa", ELFOSABI_AMDGPU_HSA},
    {"amdpal", ELFOSABI_AMDGPU_PAL},
    {"mesa3d", ELFOSABI_AMDGPU_MESA3D},
};

const char *target_mode_name(TargetMode mode) {
    return modes[mode].name;
}

const char *target_setting_name(Setting setting) {
    static const char *const names[] = {"unsupported", "any", "off", "on"};
    return names[setting];
}

TargetId target_id_of_processor(const Processor *processor) {
    TargetId id = {processor->mach, processor_is_generic(processor) ? GENERIC_VERSION : 0};
    for (TargetMode mode = 0; mode < MODE_COUNT; mode++)
        if (processor_has(processor, modes[mode].trait))
            id.modes[mode] = SETTING_ANY;
    return id;
}

// Takes what precedes the next colon out of `text`, leaving the colon.
static Str take_part(Str *text) {
    const char *colon = memchr(text->data, ':', text->size);
    Str part = {text->data, colon ? (size_t)(colon - text->data) : text->size};
    *text = str_skip(*text, part.size);
    return part;
}

static const char *parse_mode(Task *task, Str part, const Processor *processor, TargetId *id) {
    bool is_on = str_ends_with(part, STR("+"));
    bool has_sign = is_on || str_ends_with(part, STR("-"));
    for (TargetMode mode = 0; has_sign && mode < MODE_COUNT; mode++) {
        if (!str_equal((Str){part.data, part.size - 1}, str_of(modes[mode].name)))
            continue;
        if (id->modes[mode] == SETTING_UNSUPPORTED)
            return text_printf(task, "%s has no %s mode", processor->name, modes[mode].name);
        if (mode == MODE_XNACK && processor_has(processor, TRAIT_FIXED_XNACK))
            return text_printf(task, "%s has no choice of xnack mode; leave it out",
                               processor->name);
        if (id->modes[mode] != SETTING_ANY)
            return text_printf(task, "%s is given twice", modes[mode].name);
        id->modes[mode] = is_on ? SETTING_ON : SETTING_OFF;
        return NULL;
    }
    return text_printf(task, "'%.*s' is not one of sramecc+, sramecc-, xnack+ and xnack-",
                       STR_ARG(part));
}

const char *target_id_parse(Task *task, Str text, TargetId *id) {
    Str name = take_part(&text);
    const Processor *processor = processor_by_name(name);
    if (!processor)
        return text_printf(task, "unknown processor '%.*s'", STR_ARG(name));
    *id = target_id_of_processor(processor);
    const char *problem = NULL;
    while (text.size && !problem) {
        text = str_skip(text, 1);
        problem = parse_mode(task, take_part(&text), processor, id);
    }
    return problem;
}

const char *target_id_text(Task *task, TargetId id) {
    const Processor *processor = processor_by_mach(id.mach);
    Buffer text = {0};
    if (processor || !id.mach)
        buffer_add_text(task, &text, processor ? processor->name : "no processor");
    else
        buffer_printf(task, &text, "processor %#x", id.mach);
    for (TargetMode mode = 0; mode < MODE_COUNT; mode++)
        if (id.modes[mode] >= SETTING_OFF)
            buffer_printf(task, &text, ":%s%c", modes[mode].name,
                          id.modes[mode] == SETTING_ON ? '+' : '-');
    return buffer_text(task, &text);
}

unsigned target_code_object_version(Target target) {
    return target.os_abi == ELFOSABI_AMDGPU_HSA ? target.abi_version + OLDEST_CODE_OBJECT : 0;
}

bool target_has_settings(Target target) {
    return target_code_object_version(target) >= 4;
}

Target target_make(uint8_t os_abi, unsigned code_object_version, TargetId id) {
    Target target = {os_abi, 0, id.mach};
    if (os_abi == ELFOSABI_AMDGPU_HSA)
        target.abi_version = (uint8_t)(code_object_version - OLDEST_CODE_OBJECT);
    for (TargetMode mode = 0; mode < MODE_COUNT; mode++) {
        Setting setting = id.modes[mode];
        if (target_has_settings(target))
            target.flags |= (uint32_t)setting << modes[mode].shift;
        else if (setting == SETTING_ANY || setting == SETTING_ON)
            target.flags |= modes[mode].v3_bit;
    }
    if (target_code_object_version(target) >= 6)
        target.flags |= (uint32_t)id.generic_version << GENERIC_VERSION_SHIFT;
    return target;
}

const Processor *target_processor(Target target) {
    return target_code_object_version(target) == 2 ? NULL
                                                   : processor_by_mach(target.flags & MACH_MASK);
}

TargetId target_id_of(Target target) {
    if (target_code_object_version(target) == 2)
        return (TargetId){0};
    TargetId id = {(uint8_t)(target.flags & MACH_MASK)};
    if (target_code_object_version(target) >= 6)
        id.generic_version = (uint8_t)(target.flags >> GENERIC_VERSION_SHIFT);
    const Processor *processor = target_has_settings(target) ? NULL : target_processor(target);
    for (TargetMode mode = 0; mode < MODE_COUNT; mode++) {
        if (target_has_settings(target))
            id.modes[mode] = target.flags >> modes[mode].shift & SETTING_MASK;
        else if (target.flags & modes[mode].v3_bit)
            id.modes[mode] = SETTING_ANY;
        else if (processor && processor_has(processor, modes[mode].trait))
            id.modes[mode] = SETTING_OFF;
    }
    return id;
}

bool target_may_use_xnack(Target target) {
    Setting setting = target_id_of(target).modes[MODE_XNACK];
    return setting == SETTING_ANY || setting == SETTING_ON;
}

bool target_needs_got_above_code(Target target) {
    const Processor *processor = target_processor(target);
    return processor && processor_generation(processor) >= GFX12_5;
}

const char *target_os_name(uint8_t os_abi) {
    for (size_t i = 0; i < COUNT(systems); i++)
        if (systems[i].os_abi == os_abi)
            return systems[i].name;
    return NULL;
}

bool target_os_by_name(Str name, uint8_t *os_abi) {
    for (size_t i = 0; i < COUNT(systems); i++) {
        if (str_equal(name, str_of(systems[i].name))) {
            *os_abi = systems[i].os_abi;
            return true;
        }
    }
    return false;
}
