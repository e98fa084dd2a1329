// Reads every code object of the inputs, in parallel, and keeps only its figures.
//
// A library may hold gigabytes, so nothing else may pile up. Each piece is read in a workspace, a
// job of its own whose arena is emptied afterwards, and the pages of a mapped file are given back
// as soon as they have been looked at.
#include "inspect/inspect.h"

#include "amdgpu/code_object.h"
#include "base/file.h"
#include "base/outfile.h"
#include "base/parallel.h"
#include "container/format.h"
#include "inspect/pieces.h"

#include <stddef.h>

enum {
    // A smaller file is one piece of work, which one thread reads. A larger one is opened first,
    // and its packages are shared out.
    LARGE_FILE = 4 << 20,
    // With fewer packages than this, their images are shared out in turn. With more, one thread
    // gets all targets of a package, and so demangles each of its names once.
    ENOUGH_PACKAGES = 16,
    COST_OF_PIECE = 200000,
};

typedef struct Workspace {
    Job job;
    Task task;
    StrMap known_texts; // In the arena of the whole inspection.
    struct Workspace *next;
} Workspace;

typedef struct {
    InputPiece piece;
    size_t input;
    FindingVec findings;
    size_t image_count, bitcode_count; // Whatever their targets.
    bool has_failed;
} Work;

typedef struct {
    const InspectOptions *options;
    Job *job;
    VEC(Work) works;
    Workspace *idle; // Guarded by the job's lock.
    atomic_size_t done;
} Inspection;

static void finish_workspace(void *state) {
    job_finish(&((Workspace *)state)->job);
}

static Workspace *take_workspace(Task *task, Inspection *inspection) {
    Job *job = inspection->job;
    pthread_mutex_lock(&job->lock);
    Workspace *space = inspection->idle;
    if (space)
        inspection->idle = space->next;
    pthread_mutex_unlock(&job->lock);
    if (!space) {
        space = task_defer(task, finish_workspace, sizeof *space);
        job_start_inside(&space->job, &space->task, job);
    }
    return space;
}

static void give_back(Inspection *inspection, Workspace *space) {
    job_reset(&space->job, &space->task);
    pthread_mutex_lock(&inspection->job->lock);
    space->next = inspection->idle;
    inspection->idle = space;
    pthread_mutex_unlock(&inspection->job->lock);
}

bool inspect_takes_target(const InspectOptions *options, const char *target) {
    char processor[32] = "";
    memcpy(processor, target, min_u64(strcspn(target, ":"), sizeof processor - 1));
    return !options->targets.count || glob_match_any(&options->targets, target) ||
           glob_match_any(&options->targets, processor);
}

static BytesKind kind_of_section(const Section *section) {
    if (section->flags & SHF_EXECINSTR)
        return BYTES_CODE;
    if (text_after(section->name, ".debug") || text_after(section->name, ".rela.debug"))
        return BYTES_DWARF;
    switch (section->type) {
    case SHT_NOTE:
        return BYTES_METADATA;
    case SHT_SYMTAB:
    case SHT_DYNSYM:
    case SHT_STRTAB:
    case SHT_HASH:
    case SHT_GNU_HASH:
        return BYTES_SYMBOLS;
    default:
        return section->type == SHT_PROGBITS && section->flags & SHF_ALLOC ? BYTES_DATA
                                                                           : BYTES_OTHER;
    }
}

// The sections of a damaged file may overlap, but the parts always add up to the whole.
static void count_bytes(const InputFile *file, uint64_t bytes[BYTES_KIND_COUNT]) {
    uint64_t left = file->bytes.size;
    for (const Section *it = file->sections; it < file->sections + file->section_count; it++) {
        uint64_t size = it->type == SHT_NOBITS ? 0 : min_u64(it->size, left);
        bytes[kind_of_section(it)] += size;
        left -= size;
    }
    bytes[BYTES_OTHER] += left;
}

static const char *find_linker(Task *task, Task *keeper, const InputFile *file) {
    static const Str mark = {"Linker: ", sizeof "Linker: " - 1};
    for (const Section *it = file->sections; it < file->sections + file->section_count; it++) {
        if (it->type != SHT_PROGBITS || !text_equal(it->name, ".comment"))
            continue;
        Str text = section_bytes(task, it);
        const char *found = str_find(text, mark);
        if (found)
            return arena_copy(keeper, str_skip(text, (size_t)(found - text.data) + mark.size));
        break;
    }
    return NULL;
}

// The reading of one piece.
typedef struct {
    Inspection *inspection;
    Task *keeper; // Of the whole inspection, on this thread.
    Work *work;
    const InputPiece *piece;
    StrMap *known_texts;
    const char *target; // For messages, once it is known.
    PieceVec parts;
} Visit;

// The header counts, unless it names no processor. Null if nothing names one.
static const char *target_of(Task *task, const InputPiece *image, Format format) {
    Elf64_Ehdr header = {0};
    if (format == FORMAT_ELF && image->bytes.size >= sizeof header)
        memcpy(&header, image->bytes.data, sizeof header);
    Target target = {header.e_ident[EI_OSABI], header.e_ident[EI_ABIVERSION], header.e_flags};
    if (image->target.size && !target_processor(target))
        return arena_copy(task, image->target);
    return header.e_machine ? target_id_text(task, target_id_of(target)) : NULL;
}

static void extract(Task *task, const char *folder, const InputPiece *image, const char *target,
                    Format format) {
    bool is_object = image->bytes.size >= sizeof(Elf64_Ehdr) &&
                     load16(image->bytes.data + offsetof(Elf64_Ehdr, e_type)) == ET_REL;
    const char *name = image->name;
    if (image->label == image->file) // No container has put the target into its name.
        name = text_printf(task, "%s.%s", name, piece_safe_name(task, str_of(target), false));
    const char *suffix = format == FORMAT_BITCODE ? "bc" : is_object ? "o" : "hsaco";
    outfile_save(task, path_join(task, str_of(folder), text_printf(task, "%s.%s", name, suffix)),
                 image->bytes);
}

static void read_image(Task *task, Visit *visit) {
    const InspectOptions *options = visit->inspection->options;
    const InputPiece *image = visit->piece;
    Task *keeper = visit->keeper;
    if (!image->bytes.size) // A bundler leaves an entry empty if it was given nothing for it.
        return;
    Format format = format_of(image->bytes);
    visit->work->image_count++;
    visit->work->bitcode_count += format == FORMAT_BITCODE;
    visit->target = target_of(keeper, image, format);
    Finding finding = {visit->target ? visit->target : "unknown"};
    if (visit->target && !inspect_takes_target(options, finding.target))
        return;
    if (options->extract_to)
        extract(task, options->extract_to, image, finding.target, format);
    if (format == FORMAT_BITCODE) {
        finding.bytes[BYTES_BITCODE] = image->bytes.size;
        VEC_PUSH(keeper, visit->work->findings, finding);
        return;
    }
    if (format != FORMAT_ELF)
        diag_fail(task, MSG_BAD_OBJECT, "%s: the entry is neither an AMDGPU ELF file nor bitcode",
                  image->label);

    Link *link = code_object_open(task, image->label, image->bytes);
    if (target_code_object_version(link->target) == OLDEST_CODE_OBJECT)
        diag_warn(task, MSG_NO_DEVICE_CODE,
                  "%s: kernels of code object version 2 have no descriptor, and are not listed",
                  image->label);
    Describing how = {keeper, options->with_arguments, options->no_demangle, visit->known_texts};
    finding.figures = report_describe(task, link, arena_copy(keeper, str_of(image->file)), &how);
    finding.figures->target = finding.target;
    finding.is_linked = link->gpu->finished->elf_type != ET_REL;
    count_bytes(link->gpu->finished->file, finding.bytes);
    if (options->with_linkers)
        finding.linker = find_linker(task, keeper, link->gpu->finished->file);
    VEC_PUSH(keeper, visit->work->findings, finding);
    if (options->check) {
        link->config->no_demangle = options->no_demangle;
        check_code_object(task, link);
    }
}

static void read_piece(Task *task, void *arg) {
    Visit *visit = arg;
    if (visit->piece->kind == PIECE_IMAGE)
        read_image(task, visit);
    else
        piece_open(task, visit->piece, &visit->parts);
}

static void add_prefix(Task *task, Buffer *text, const char *prefix) {
    buffer_add_printable(task, text, str_of(prefix));
    buffer_add_text(task, text, ": ");
}

// A message about an image gets its target, and its file unless it starts with that. A link's
// warnings about its output name no file.
static void keep_messages(const Visit *visit, Task *from) {
    Task *task = visit->keeper;
    for (const Message *it = diag_take(from); it; it = it->next) {
        Message *copy = NEW(task, Message);
        *copy = (Message){.level = it->level, .id = it->id, .item = task->item};
        if (visit->target) {
            add_prefix(task, &copy->text, visit->target);
            size_t start = copy->text.count;
            add_prefix(task, &copy->text, visit->piece->label);
            Str label = {copy->text.items + start, copy->text.count - start - strlen(": ")};
            if (str_starts_with(buffer_str(&it->text), label) && it->text.items[label.size] == ':')
                copy->text.count = start;
        }
        buffer_add_text(task, &copy->text, it->text.items);
        buffer_text(task, &copy->text);
        diag_append(task, copy);
        visit->work->has_failed |= it->level == AMDGPU_LD_ERROR;
    }
}

// It recurses from a file to its packages, and from those to their images.
static void visit_piece(Visit visit) {
    Workspace *space = take_workspace(visit.keeper, visit.inspection);
    if (!visit.known_texts)
        visit.known_texts = &space->known_texts;
    task_run(&space->task, read_piece, &visit);
    if (space->job.out_of_memory)
        task_out_of_memory(visit.keeper);
    keep_messages(&visit, &space->task);
    VEC_EACH (part, visit.parts)
        visit_piece((Visit){visit.inspection, visit.keeper, visit.work, part, visit.known_texts});
    if (visit.piece->is_mapped && visit.piece->bytes.size)
        system_drop_pages(visit.piece->bytes.data, visit.piece->bytes.size);
    give_back(visit.inspection, space);
}

static void do_work(Task *task, void *arg, size_t item) {
    Inspection *inspection = arg;
    Work *work = &inspection->works.items[item];
    visit_piece((Visit){inspection, task, work, &work->piece});
    const InspectOptions *options = inspection->options;
    if (options->progress)
        options->progress(options->user, ++inspection->done, inspection->works.count);
}

static bool is_small_file(const InputPiece *piece) {
    FileStatus status;
    return piece->kind == PIECE_PATH && system_path_status(piece->file, &status) == 0 &&
           status.type == SYSTEM_REGULAR && status.stamp.size < LARGE_FILE;
}

static void plan_work(Task *task, Inspection *inspection, const InputPiece *whole, size_t input) {
    if (is_small_file(whole) && !task->job->always_parallel) {
        VEC_PUSH(task, inspection->works, (Work){*whole, input});
        return;
    }
    size_t errors = task->error_count;
    PieceVec parts = {0};
    piece_open(task, whole, &parts);
    VEC_EACH (part, parts) {
        PieceVec smaller = {0};
        if (part->kind == PIECE_PACKAGE && !part->package.compressed.size &&
            parts.count < ENOUGH_PACKAGES)
            piece_open(task, part, &smaller);
        else
            smaller = (PieceVec){part, 1};
        VEC_EACH (piece, smaller)
            VEC_PUSH(task, inspection->works, (Work){*piece, input});
    }
    // So that every input has some work, which tells what became of it.
    VEC_PUSH(task, inspection->works,
             (Work){{PIECE_IMAGE, whole->file}, input, .has_failed = task->error_count > errors});
}

// Says why an input gave no kernels, unless an error has.
static void explain_input(Task *task, const char *name, const Work *first, const Work *end) {
    size_t images = 0, bitcode = 0;
    for (const Work *work = first; work < end; work++) {
        if (work->has_failed)
            return;
        images += work->image_count;
        bitcode += work->bitcode_count;
    }
    if (!images)
        diag_warn(task, MSG_NO_DEVICE_CODE, "%s has no device code for AMD GPUs", name);
    if (bitcode) {
        diag_warn(task, MSG_NO_DEVICE_CODE, "%s holds LLVM bitcode, which has no figures yet",
                  name);
        diag_note(task, "inspect the program or the library that it is linked into");
    }
}

FindingVec inspect_inputs(Task *task, const InspectOptions *options, const InputSpec *inputs,
                          size_t count) {
    Inspection inspection = {options, task->job};
    StrMap names = {0};
    for (size_t i = 0; i < count; i++) {
        Str path = str_of(inputs[i].name);
        const char *name =
            piece_safe_name(task, str_skip(path, path_directory(path.data).size), true);
        InputPiece whole = {inputs[i].kind == INPUT_MEMORY ? PIECE_FILE : PIECE_PATH, path.data,
                            piece_unique_name(task, &names, name), inputs[i].bytes};
        plan_work(task, &inspection, &whole, i);
    }
    size_t work_count = inspection.works.count;
    parallel_for(task, work_count, work_count * COST_OF_PIECE, do_work, &inspection);
    file_check_unchanged(task);

    FindingVec findings = {0};
    const Work *first = inspection.works.items;
    VEC_EACH (work, inspection.works) {
        VEC_EACH (finding, work->findings)
            VEC_PUSH(task, findings, *finding);
        if (work + 1 == inspection.works.items + work_count || work[1].input != work->input) {
            explain_input(task, inputs[work->input].name, first, work + 1);
            first = work + 1;
        }
    }
    return findings;
}
