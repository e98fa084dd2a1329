// Finds the packages in a file, and the images in a package, with the linker's own readers.
#include "inspect/pieces.h"

#include "base/diag.h"
#include "base/file.h"
#include "container/archive.h"
#include "container/format.h"

#include <inttypes.h>

enum {
    MAX_NAME_PART = 80,
    // Entries may share their bytes. Without a limit, a small file could list terabytes of figures.
    MAX_SHARING = 16,
};

const char *piece_safe_name(Task *task, Str text, bool keep_dots) {
    char *name = arena_copy(task, (Str){text.data, min_u64(text.size, MAX_NAME_PART)});
    for (size_t i = 0; i < min_u64(text.size, MAX_NAME_PART); i++) {
        unsigned c = (uint8_t)name[i];
        bool is_safe = (c | 0x20) - 'a' < 26 || c - '0' < 10 || c == '+' ||
                       (i && (c == '-' || (c == '.' && keep_dots)));
        name[i] = is_safe ? name[i] : '_';
    }
    return name;
}

const char *piece_unique_name(Task *task, StrMap *used, const char *name) {
    void **slot = strmap_slot(task, used, str_of(name));
    if (!*slot)
        *slot = NEW(task, size_t);
    size_t uses = ++*(size_t *)*slot;
    return uses == 1 ? name : text_printf(task, "%s~%zu", name, uses);
}

static uint64_t size_of_images(const ImageVec *images, uint64_t *end) {
    uint64_t size = 0;
    VEC_EACH (image, *images) {
        size += image->bytes.size;
        *end = max_u64(*end, image->offset + image->bytes.size);
    }
    return size;
}

static void check_sharing(Task *task, const Package *package, uint64_t listed, uint64_t present) {
    if (listed / MAX_SHARING > present)
        diag_fail(task, MSG_BAD_BUNDLE,
                  "%s: the entries up to those at offset %" PRIu64
                  " list the same bytes more than %d times over",
                  package->label, package->offset, MAX_SHARING);
}

static void open_package(Task *task, const InputPiece *piece, PieceVec *parts) {
    const Package *package = &piece->package;
    ImageVec images = package_images(task, package, INFLATE_TO_ARENA);
    uint64_t end = 0, listed = size_of_images(&images, &end);
    check_sharing(task, package, listed, end);
    StrMap names = {0};
    VEC_EACH (image, images) {
        const char *target =
            image->target.size ? piece_safe_name(task, image->target, false) : "unknown";
        InputPiece part = {PIECE_IMAGE, piece->file, .bytes = image->bytes,
                           .target = image->target};
        part.name =
            text_printf(task, "%s.%s", piece->name, piece_unique_name(task, &names, target));
        part.is_mapped = piece->is_mapped && !package->compressed.size;
        part.label =
            package->compressed.size
                ? text_printf(task,
                              "%s(offset 0x%" PRIx64 " of the compressed bundle at 0x%" PRIx64 ")",
                              piece->file, image->offset, package->offset)
                : text_printf(task, "%s(offset 0x%" PRIx64 ")", piece->file, image->offset);
        VEC_PUSH(task, *parts, part);
    }
}

// A whole input, or one member of an archive.
typedef struct {
    const InputPiece *input;
    PieceVec *parts;
    size_t first_part;
    const char *file;
    const char *thin_path;
    Str bytes;
    Container container;
} Member;

static InputPiece *add_part(Task *task, const Member *member, PieceKind kind) {
    size_t number = member->parts->count - member->first_part + 1;
    VEC_PUSH(task, *member->parts,
             (InputPiece){kind, member->file,
                          text_printf(task, "%s.%zu", member->input->name, number),
                          .is_mapped = member->input->is_mapped && !member->thin_path});
    return &member->parts->items[member->parts->count - 1];
}

static void read_member(Task *task, void *arg) {
    Member *member = arg;
    if (member->thin_path)
        member->bytes = file_read(task, member->thin_path);
    Format format = format_of(member->bytes);
    if (format_is_container(format)) {
        container_read(task, member->file, member->bytes, &member->container);
    } else if (format == FORMAT_ELF || format == FORMAT_BITCODE) {
        InputPiece *part = add_part(task, member, PIECE_IMAGE);
        part->bytes = member->bytes;
        part->label = member->file;
    }
}

static void open_member(Task *task, Member *member) {
    if (!task_run(task, read_member, member) && task->job->out_of_memory)
        task_unwind(task);
    uint64_t listed = 0, end = 0;
    VEC_EACH (package, member->container.packages) {
        listed += package->compressed.size + size_of_images(&package->images, &end);
        check_sharing(task, package, listed, member->bytes.size);
        InputPiece *part = add_part(task, member, PIECE_PACKAGE);
        part->package = *package;
        part->bytes = package->compressed;
    }
}

static void open_file(Task *task, const InputPiece *piece, PieceVec *parts) {
    const Member whole = {piece, parts, parts->count, piece->file, .bytes = piece->bytes};
    Format format = format_of(piece->bytes);
    if (format == FORMAT_UNKNOWN || format == FORMAT_TEXT)
        diag_fail(task, MSG_FOREIGN_INPUT,
                  "%s: %s at offset 0: expected ELF, an archive, an offload bundle or an offload "
                  "binary",
                  piece->file, piece->bytes.size ? "unknown file type" : "the file ends");
    if (format != FORMAT_ARCHIVE) {
        Member member = whole;
        open_member(task, &member);
        return;
    }
    Archive archive = archive_read(task, piece->file, piece->bytes);
    VEC_EACH (it, archive.members) {
        Member member = whole;
        member.file = text_printf(task, "%s(%s)", piece->file, it->name);
        member.thin_path = it->path;
        member.bytes = it->bytes;
        open_member(task, &member);
    }
}

typedef struct {
    const InputPiece *piece;
    PieceVec *parts;
} Opening;

static void open_piece(Task *task, void *arg) {
    const Opening *opening = arg;
    InputPiece piece = *opening->piece;
    if (piece.kind == PIECE_PACKAGE) {
        open_package(task, &piece, opening->parts);
        return;
    }
    if (piece.kind == PIECE_PATH) {
        size_t mappings = task->job->mapping_count;
        piece.bytes = file_read(task, piece.file);
        piece.is_mapped = task->job->mapping_count > mappings;
    }
    open_file(task, &piece, opening->parts);
    if (piece.is_mapped)
        system_drop_pages(piece.bytes.data, piece.bytes.size);
}

void piece_open(Task *task, const InputPiece *piece, PieceVec *parts) {
    if (!task_run(task, open_piece, &(Opening){piece, parts}) && task->job->out_of_memory)
        task_unwind(task);
}
