// The one table of message ids. Users' programs and build files hold the names, so none is ever
// taken away. The manual's list and the check of --no-warn= come from here.
#pragma once

#include "base/str.h"

typedef enum {
    ID_FOR_ERROR,     // Always an error.
    ID_FOR_WARNING,   // A warning, though some are errors where the case is worse.
    ID_FOR_ADVICE,    // A warning that --fatal-warnings leaves a warning.
    ID_FOR_TEXT,      // Output that was asked for.
    ID_FOR_ASSEMBLER, // Only amdgpu-as uses it, and never shows the name.
} MessageUse;

// The constant, the name, the use, and what the manual says of it. Sorted by name.
// clang-format off
#define MESSAGE_IDS(X) \
    X(AMBIGUOUS_VERSION, "ambiguous-version", ADVICE, \
      "A symbol is defined both as name@version and as name@@version") \
    X(ARCHIVE_MEMBER, "archive-member", WARNING, \
      "A member of an archive is neither an object nor bitcode") \
    X(BAD_ARCHIVE, "bad-archive", ERROR, "An archive is damaged") \
    X(BAD_ASSEMBLY, "bad-assembly", ASSEMBLER, "The source has an error") \
    X(BAD_BASELINE, "bad-baseline", ERROR, "A baseline is not a kernel report") \
    X(BAD_BUNDLE, "bad-bundle", ERROR, "An offload bundle is damaged, or of an unknown version") \
    X(BAD_COMPRESSION, "bad-compression", ERROR, \
      "A compressed section is damaged, or has an unknown method") \
    X(BAD_DEPENDENCY, "bad-dependency", ERROR, "A dependency file has no way to spell a path") \
    X(BAD_EH_FRAME, "bad-eh-frame", ERROR, "An unwind record is damaged") \
    X(BAD_INFO, "bad-info", ERROR, "A resource record is damaged") \
    X(BAD_NOTE, "bad-note", ERROR, "A note or its metadata is damaged") \
    X(BAD_OBJECT, "bad-object", ERROR, "An object is damaged") \
    X(BAD_OPTION, "bad-option", ASSEMBLER, "An option is wrong") \
    X(BAD_OPTION_VALUE, "bad-option-value", ERROR, "An option has a value that it cannot take") \
    X(BAD_PATTERN, "bad-pattern", ADVICE, "A wildcard pattern is malformed") \
    X(BAD_RELOCATION, "bad-relocation", ERROR, \
      "A relocation cannot be used with its symbol in this output") \
    X(BAD_RESPONSE_FILE, "bad-response-file", ERROR, \
      "A response file is malformed, too large or includes itself") \
    X(BAD_TARGET_ID, "bad-target-id", ERROR, "A target id is malformed or unknown") \
    X(BAD_TEXT, "bad-text", ERROR, "A text input is not UTF-8") \
    X(BARRIER_OVERFLOW, "barrier-overflow", ERROR, \
      "A kernel needs more named barriers than the processor has") \
    X(BASELINE, "baseline", TEXT, "The text of --baseline") \
    X(BASELINE_UNMATCHED, "baseline-unmatched", WARNING, "No kernel has a match in the baseline") \
    X(BUDGET_EXCEEDED, "budget-exceeded", WARNING, \
      "amdgpu-inspect --check: a kernel's callees need more than its descriptor grants") \
    X(BUNDLE_TARGET, "bundle-target", WARNING, \
      "An offload bundle has no one entry for the target") \
    X(CALL_GRAPH, "call-graph", TEXT, "The text of --call-graph") \
    X(CANNOT_OPEN, "cannot-open", ERROR, "A file cannot be found or read") \
    X(CANNOT_WRITE, "cannot-write", ERROR, "A file cannot be written") \
    X(COMMON_SYMBOL, "common-symbol", WARNING, \
      "Under --warn-common, a common symbol met another definition") \
    X(CONFLICTING_OPTIONS, "conflicting-options", ERROR, "Two options cannot be used together") \
    X(CROSS_REFERENCE, "cross-reference", ERROR, \
      "A relocation joins sections that NOCROSSREFS keeps apart") \
    X(DEPENDENCY_FILE, "dependency-file", TEXT, "The text of --dependency-file") \
    X(DISCARDED_REFERENCE, "discarded-reference", WARNING, \
      "A relocation refers to a discarded section") \
    X(DISCARDED_TABLE, "discarded-table", WARNING, \
      "A script discards a table that the output needs") \
    X(DOUBTFUL_ASSEMBLY, "doubtful-assembly", ASSEMBLER, "The source may not mean what it says") \
    X(DUPLICATE_SYMBOL, "duplicate-symbol", WARNING, "A symbol is defined twice") \
    X(DUPLICATE_VERSION, "duplicate-version", ERROR, "A version script defines a version twice") \
    X(DYNAMIC_REL, "dynamic-rel", WARNING, \
      "ROCr skips the dynamic relocations that -z rel writes") \
    X(DYNAMIC_RELR, "dynamic-relr", WARNING, "ROCr skips packed dynamic relocations") \
    X(ERROR_LIMIT, "error-limit", ERROR, "There are more errors than --error-limit shows") \
    X(FIXED_ADDRESS, "fixed-address", WARNING, \
      "The output has kernels but is linked for a fixed address") \
    X(FOREIGN_INPUT, "foreign-input", ERROR, "An input is not for AMDGPU, or is no object") \
    X(FOREIGN_LDS, "foreign-lds", WARNING, \
      "A kernel calls a function whose LDS was laid out for another unit's kernels") \
    X(GC_SECTIONS, "gc-sections", TEXT, "The text of --print-gc-sections") \
    X(GOT_BELOW_CODE, "got-below-code", ERROR, "The code cannot reach a GOT that lies below it") \
    X(GOT_SECTION_SYMBOL, "got-section-symbol", WARNING, \
      "A GOT relocation has a section symbol and an addend") \
    X(HELP, "help", TEXT, "The text of --help") \
    X(HIDDEN_DESCRIPTOR, "hidden-descriptor", WARNING, "A kernel's descriptor is not exported") \
    X(HIDDEN_FROM_SHARED, "hidden-from-shared", ADVICE, \
      "A shared input needs a symbol that the output does not export") \
    X(HIDDEN_KERNEL, "hidden-kernel", WARNING, \
      "A kernel's entry point is not exported beside its descriptor") \
    X(HIP_HOST, "hip-host", WARNING, \
      "--oformat=hip-host has no kernel to register, or cannot register one") \
    X(HOST_LINK, "host-link", ERROR, "The command line is that of a host link") \
    X(ICF_SECTIONS, "icf-sections", TEXT, "The text of --print-icf-sections") \
    X(IMAGE_BASE, "image-base", WARNING, "A code object has an image base other than 0") \
    X(INCLUDE_CYCLE, "include-cycle", ERROR, "Scripts include each other") \
    X(INCOMPATIBLE_TARGET, "incompatible-target", ERROR, \
      "Inputs are for different processors, features or ABIs") \
    X(INTERNAL_ERROR, "internal-error", ERROR, "The linker has broken a rule of its own") \
    X(KEEP_UNIQUE, "keep-unique", WARNING, "--keep-unique names no symbol") \
    X(KERNEL_REGRESSION, "kernel-regression", ERROR, "A kernel is worse than in the baseline") \
    X(KERNEL_REPORT, "kernel-report", TEXT, "The text of --kernel-report") \
    X(LDS_OVERFLOW, "lds-overflow", ERROR, "A kernel needs more LDS than the processor has") \
    X(LINKED_INPUT, "linked-input", ADVICE, \
      "An input is a linked code object, whose kernels do not go into the output") \
    X(LTO_FAILED, "lto-failed", WARNING, "LLVM failed to compile the bitcode") \
    X(LTO_LIMITED, "lto-limited", ADVICE, \
      "The LLVM that was found cannot do all that an LTO option asks") \
    X(LTO_NO_PROCESSOR, "lto-no-processor", WARNING, "The bitcode was compiled for no processor") \
    X(LTO_UNAVAILABLE, "lto-unavailable", ERROR, \
      "No LLVM can compile this bitcode with these options") \
    X(LTO_WARNING, "lto-warning", WARNING, "LLVM gave a warning") \
    X(MAKE_DEPENDENCY, "make-dependency", WARNING, \
      "Ninja can read the dependency file, but Make cannot") \
    X(MAP, "map", TEXT, "The text of --print-map and --cref") \
    X(MEMORY_USAGE, "memory-usage", TEXT, "The text of --print-memory-usage") \
    X(METADATA_CONFLICT, "metadata-conflict", WARNING, \
      "Two inputs give one metadata key different values") \
    X(METADATA_MISMATCH, "metadata-mismatch", WARNING, \
      "A kernel's descriptor and its metadata disagree") \
    X(METADATA_VERSION, "metadata-version", ERROR, \
      "The metadata versions of two inputs do not fit together") \
    X(MISALIGNED_ADDRESS, "misaligned-address", WARNING, \
      "A given address lacks the alignment that it needs") \
    X(MISALIGNED_DESCRIPTOR, "misaligned-descriptor", WARNING, \
      "A kernel's descriptor is not on a multiple of 64") \
    X(MISALIGNED_ENTRY, "misaligned-entry", WARNING, \
      "A kernel's entry point is not on a multiple of 256") \
    X(MISPLACED_OPTION, "misplaced-option", ERROR, \
      "An option that opens or ends a group of inputs is out of place") \
    X(MISSING_METADATA, "missing-metadata", WARNING, "Runtimes will not find a kernel's metadata") \
    X(MISSING_RECORD, "missing-record", ERROR, \
      "A kernel with a resource record calls code whose needs are unknown") \
    X(MISSING_TABLE, "missing-table", WARNING, \
      "The output lacks a symbol table that a loader reads") \
    X(MISSING_VALUE, "missing-value", ERROR, "An option lacks its value") \
    X(NEEDS_LTO, "needs-lto", ERROR, "An input is bitcode, which the library cannot compile") \
    X(NO_BITCODE, "no-bitcode", WARNING, "An LTO option has no bitcode to work on") \
    X(NO_DEBUG_INDEX, "no-debug-index", ADVICE, \
      "An index for debuggers was asked for, and is left out") \
    X(NO_DEVICE_CODE, "no-device-code", WARNING, "An inspected file has no kernels to show") \
    X(NO_ENTRY, "no-entry", WARNING, "The entry symbol is not defined") \
    X(NO_INPUT, "no-input", ERROR, "There is no input file") \
    X(NO_METADATA, "no-metadata", ADVICE, \
      "The output has kernels but no metadata at all") \
    X(OPEN_PREDICATE, "open-predicate", ERROR, "The target does not settle a feature predicate") \
    X(ORPHAN_SECTION, "orphan-section", WARNING, \
      "Under --orphan-handling, no script rule places a section") \
    X(OUT_OF_MEMORY, "out-of-memory", ERROR, "Memory ran out") \
    X(PREFETCH_GUARD, "prefetch-guard", WARNING, \
      "The image ends too soon after the code for instruction prefetch") \
    X(PRINT_KERNELS, "print-kernels", TEXT, "The text of --print-kernels") \
    X(PRINTF_CLASH, "printf-clash", ERROR, "Two inputs give one printf id different formats") \
    X(REGION_FULL, "region-full", ERROR, "A section does not fit its memory region") \
    X(REGISTER_OVERFLOW, "register-overflow", ERROR, \
      "A kernel needs more registers than the processor has") \
    X(RELOCATION_MISALIGNED, "relocation-misaligned", WARNING, \
      "A relocation's value lacks the alignment that it needs") \
    X(RELOCATION_OVERFLOW, "relocation-overflow", WARNING, \
      "A relocation's value does not fit its field") \
    X(RELRO_SPLIT, "relro-split", ERROR, "The RELRO sections are not next to each other") \
    X(REPRODUCE_PIPE, "reproduce-pipe", WARNING, \
      "--reproduce cannot store an input that is a pipe") \
    X(SCRIPT_ASSERT, "script-assert", ERROR, "An ASSERT of a script failed") \
    X(SCRIPT_DOT, "script-dot", ERROR, "A script moves the location counter backwards") \
    X(SCRIPT_EXPRESSION, "script-expression", ERROR, \
      "An expression of a script cannot be evaluated") \
    X(SCRIPT_IGNORED, "script-ignored", ADVICE, "A part of a script has no effect") \
    X(SCRIPT_INSERT, "script-insert", ERROR, "INSERT names a section that the layout lacks") \
    X(SCRIPT_LIMIT, "script-limit", ERROR, "A script is past a limit of size or nesting") \
    X(SCRIPT_PHDRS, "script-phdrs", ERROR, "The program headers of a script cannot be made") \
    X(SCRIPT_REGION, "script-region", ERROR, "A script misuses a memory region") \
    X(SCRIPT_SYNTAX, "script-syntax", ERROR, "A script is malformed") \
    X(SCRIPT_UNSETTLED, "script-unsettled", ERROR, "The values of a script do not converge") \
    X(SECTION_ORDER, "section-order", ERROR, "The sections of a segment are out of order") \
    X(SECTION_OVERLAP, "section-overlap", ERROR, "Two sections overlap") \
    X(SECTION_TYPE, "section-type", ERROR, \
      "Sections of different types meet in one output section") \
    X(SECTIONLESS_OBJECT, "sectionless-object", WARNING, \
      "A symbol of type OBJECT has no section, which crashes ROCr") \
    X(SEGMENT_ORDER, "segment-order", WARNING, "The loadable segments do not ascend") \
    X(SPARSE_IMAGE, "sparse-image", WARNING, "Gaps between segments waste device memory") \
    X(STACK_OVERFLOW, "stack-overflow", ERROR, "A kernel needs more stack than the processor has") \
    X(STATIC_RELOCATIONS, "static-relocations", WARNING, \
      "Some loaders apply the relocations of --emit-relocs again") \
    X(SYMBOL_ORDERING, "symbol-ordering", WARNING, \
      "The symbol ordering file names a symbol that cannot be ordered") \
    X(TIME_TRACE, "time-trace", TEXT, "The text of --time-trace") \
    X(TOO_DEEP, "too-deep", ERROR, "Scripts name each other too deeply or too often") \
    X(TOO_LARGE, "too-large", ERROR, "An input or the output is past a limit of size") \
    X(TOO_MANY_ERRORS, "too-many-errors", ASSEMBLER, "The assembler stops reporting") \
    X(TOO_MANY_SECTIONS, "too-many-sections", WARNING, \
      "The output has more sections than ROCr can count") \
    X(TRACE, "trace", TEXT, "The text of --trace") \
    X(TRACE_SYMBOL, "trace-symbol", TEXT, "The text of --trace-symbol") \
    X(TRAILING_BYTES, "trailing-bytes", ADVICE, \
      "Bytes after the last offload bundle or offload binary of a file are ignored") \
    X(UNBOUNDED_STACK, "unbounded-stack", WARNING, \
      "A kernel with a fixed stack reaches recursion or alloca") \
    X(UNDEFINED_FUNCTION, "undefined-function", WARNING, \
      "A function is left for the loader, which cannot find it") \
    X(UNDEFINED_SYMBOL, "undefined-symbol", WARNING, "A symbol is used but not defined") \
    X(UNDEFINED_VERSION, "undefined-version", ERROR, \
      "A symbol has a version that no script defines") \
    X(UNDEFINED_VERSION_SYMBOL, "undefined-version-symbol", ERROR, \
      "A version script names a symbol that is not defined") \
    X(UNDEFINED_WEAK, "undefined-weak", WARNING, \
      "A weak symbol is left undefined, which ROCr refuses") \
    X(UNKNOWN_ABI_VERSION, "unknown-abi-version", ERROR, \
      "An input has a code object version that is too new") \
    X(UNKNOWN_KEYWORD, "unknown-keyword", WARNING, "-z has an unknown keyword") \
    X(UNKNOWN_OPTION, "unknown-option", ERROR, "An option is unknown") \
    X(UNKNOWN_PREDICATE, "unknown-predicate", ERROR, \
      "A predicate names an unknown processor or feature") \
    X(UNKNOWN_PROCESSOR, "unknown-processor", ERROR, \
      "The job needs facts about a processor that is not known") \
    X(UNKNOWN_RELOCATION, "unknown-relocation", ERROR, "A relocation has an unknown type") \
    X(UNKNOWN_SECTION_TYPE, "unknown-section-type", ADVICE, \
      "A section has a type that the linker does not know") \
    X(UNKNOWN_WARNING, "unknown-warning", ADVICE, "--no-warn= names no warning") \
    X(UNLOADED_KERNEL, "unloaded-kernel", WARNING, \
      "A kernel's code or descriptor is in a section that is not loaded") \
    X(UNPROVED_BUDGET, "unproved-budget", ADVICE, \
      "A kernel's registers or stack could not be proved") \
    X(UNRECORDED_POINTER, "unrecorded-pointer", WARNING, \
      "An indirect call may reach a function that no budget counts") \
    X(UNSIZED_LDS, "unsized-lds", WARNING, "A kernel uses LDS that its size does not allow for") \
    X(UNSUPPORTED_COMMAND, "unsupported-command", ERROR, "A script command is not supported") \
    X(UNSUPPORTED_MODE, "unsupported-mode", ASSEMBLER, "The processor lacks a mode") \
    X(UNSUPPORTED_OPTION, "unsupported-option", ERROR, "An option is not supported") \
    X(UNUSED_INPUT, "unused-input", WARNING, "An input suits no target of --offload-arch") \
    X(USAGE, "usage", ERROR, "The library's functions were called in a wrong order") \
    X(VERSION, "version", TEXT, "The text of --version") \
    X(VERSION_REASSIGNED, "version-reassigned", WARNING, \
      "A version script gives one symbol two versions") \
    X(WAVE_SIZE_MISMATCH, "wave-size-mismatch", WARNING, \
      "A function and its caller have different wave sizes") \
    X(WHY_EXTRACT, "why-extract", TEXT, "The text of --why-extract") \
    X(WHY_LIVE, "why-live", TEXT, "The text of --why-live") \
    X(WHY_LIVE_WITHOUT_GC, "why-live-without-gc", WARNING, \
      "--why-live has nothing to explain without --gc-sections") \
    X(WORKGROUP_TOO_LARGE, "workgroup-too-large", WARNING, \
      "A kernel's registers do not allow the work-groups that it promises") \
    // The end of the table.
// clang-format on

typedef enum {
#define MESSAGE_CONSTANT(constant, name, use, summary) MSG_##constant,
    MESSAGE_IDS(MESSAGE_CONSTANT)
#undef MESSAGE_CONSTANT
        MESSAGE_ID_COUNT
} MessageId;

const char *message_name(MessageId id);
MessageUse message_use(MessageId id);

// Whether --no-warn= can silence a message of this name.
bool message_is_warning(const char *name);
