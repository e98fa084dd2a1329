// The table of options, which gives parsing, --help and the manual.
#pragma once

#include "base/buffer.h"

typedef enum {
    // On the field of Config at `field`.
    DO_SET,    // Store `number`.
    DO_CHOOSE, // Store the number of the value among `words`.
    DO_TEXT,
    DO_TEXT_OR_NONE, // An empty value takes the option back.
    DO_APPEND,
    DO_NUMBER,
    DO_PAGE_SIZE,
    DO_REPORT, // Set the flag at `field`, and store the optional file at `number`.

    DO_MODE,          // Store `number` in the field of InputMode at `field`.
    DO_INPUT,         // Add an input of kind `number`.
    DO_LTO,           // Pass `text` and the value on to code generation.
    DO_LTO_COUNT,     // The same, for a number that LLVM divides by.
    DO_SECTION_START, // Of section `text`, or else of the one that the value names.
    DO_ALIAS,         // Of the option called `text`.
    DO_NOTHING,       // It cannot affect an AMDGPU output, if the value is among `words`.
    DO_REFUSE,        // `text` is the remedy, if there is one.
    DO_HOST_LINK,

    // Each serves one or two options.
    DO_BUILD_ID,
    DO_DEFAULT_SCRIPT,
    DO_EMULATION,
    DO_EXCLUDE_LIBS,
    DO_GROUP,
    DO_INPUT_FORMAT,
    DO_KEYWORD,
    DO_LIB,
    DO_MAGIC,
    DO_OUTPUT_FORMAT,
    DO_PACKAGE_METADATA,
    DO_POP_STATE,
    DO_PRINT_MAP,
    DO_PUSH_STATE,
    DO_THREADS,
    DO_TOMBSTONE,
    DO_UNRESOLVED,
    DO_WARN_UNRESOLVED,
} OptionAction;

typedef enum {
    TOPIC_NONE, // Aliases, and options that are ignored or refused.
    TOPIC_INPUTS,
    TOPIC_OUTPUT,
    TOPIC_SYMBOLS,
    TOPIC_SECTIONS,
    TOPIC_LAYOUT,
    TOPIC_BITCODE,
    TOPIC_REPORTS,
    TOPIC_MESSAGES,
    TOPIC_KEYWORDS,
} OptionTopic;

// The numbers of the words of DO_UNRESOLVED.
enum { REPORT_IN_OBJECTS = 1, REPORT_IN_SHARED = 2 };

// Whether an option's value is a path, which --reproduce must then move.
typedef enum { NO_PATH, PATH_TO_READ, PATH_TO_WRITE, PATH_OF_REPRODUCER } OptionPath;

// One of the values that an option takes. A list ends with a null word.
typedef struct {
    const char *word;
    int number;
} OptionWord;

typedef struct {
    const char *name; // Without dashes.
    // As the help shows it, which also gives the syntax: null for none, "=X" if it is joined by
    // "=" or separate, "[=X]" if it is optional, and "X" if it follows the name directly.
    const char *value;
    uint8_t topic; // OptionTopic
    const char *help;
    uint8_t action; // OptionAction
    uint8_t field_size;
    uint16_t field, number;
    const char *text;
    const OptionWord *words;
    OptionPath path;
} Option;

// Sorted by name, as by strcmp.
typedef struct {
    const Option *rows;
    size_t count;
} OptionTable;

OptionTable options_table(void);
// What follows -z.
OptionTable options_keywords(void);

// The row called `name`, or else the one that starts it and takes its value directly; or null.
const Option *options_find(OptionTable table, Str name);
// The row that is spelled most like `name`; null if none comes close.
const Option *options_nearest(OptionTable table, Str name);

// "-o" or "--output"
const char *option_label(Task *task, const Option *option);
// "none, safe or all": the option's words, after `also` unless that is empty.
const char *option_choices(Task *task, const Option *option, const char *also);

Buffer options_help(Task *task);
