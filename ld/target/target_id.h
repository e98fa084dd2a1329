// What an ELF header says about the machine that its code is for, and target ids, which say the
// same as text: "gfx90a:sramecc-:xnack+".
#pragma once

#include "base/arena.h"
#include "target/processors.h"

typedef struct {
    uint8_t os_abi;
    uint8_t abi_version;
    uint32_t flags;
} Target;

// Numbered as in e_flags from code object version 4.
typedef enum { SETTING_UNSUPPORTED, SETTING_ANY, SETTING_OFF, SETTING_ON } Setting;

typedef enum { MODE_SRAMECC, MODE_XNACK, MODE_COUNT } TargetMode;

typedef struct {
    uint8_t mach; // 0 for none. It may be one that the table lacks.
    uint8_t generic_version;
    Setting modes[MODE_COUNT];
} TargetId;

enum { OLDEST_CODE_OBJECT = 2, NEWEST_CODE_OBJECT = 6 };

const char *target_mode_name(TargetMode mode);
const char *target_setting_name(Setting setting);

// The processor with every mode that it has left at "any".
TargetId target_id_of_processor(const Processor *processor);
// Returns null, or why `text` is no target id.
const char *target_id_parse(Task *task, Str text, TargetId *id);
// The canonical form.
const char *target_id_text(Task *task, TargetId id);

// The header for an OS ABI. Only amdhsa has code object versions; elsewhere it is ignored.
Target target_make(uint8_t os_abi, unsigned code_object_version, TargetId id);
// In the layout of version 3, which PAL and Mesa also use, a set bit reads as "any" and a clear one
// as "off". Version 2 names no processor in its header.
TargetId target_id_of(Target target);

// 0 outside amdhsa.
unsigned target_code_object_version(Target target);
// Whether e_flags tells "any" from "on".
bool target_has_settings(Target target);
// Null if the header names none, or an unknown one.
const Processor *target_processor(Target target);
// Whether code must leave SGPRs for the xnack mask.
bool target_may_use_xnack(Target target);
// On gfx125x and gfx13, code adds the offset of a GOT slot as an unsigned 32-bit literal.
bool target_needs_got_above_code(Target target);

// The OS as in a triple: "amdhsa", "amdpal", "mesa3d" or "unknown". Null for any other value.
const char *target_os_name(uint8_t os_abi);
// False if `name` is none of those.
bool target_os_by_name(Str name, uint8_t *os_abi);
