// Finds the device code in a host file. Clang puts it in one of three places:
//
//   .hip_fatbin                   Finished bundles: in programs and libraries, and in objects that
//                                 were compiled without -fgpu-rdc.
//   __CLANG_OFFLOAD_BUNDLE__ID    From the old offload driver under -fgpu-rdc: a section for each
//                                 target, which holds the bare object or bitcode.
//   .llvm.offloading              From the new offload driver: offload binaries.
#include "container/host.h"

#include "container/bundle.h"
#include "container/format.h"
#include "container/host_elf.h"

#define ENTRY_SYMBOL ".offloading.entry."

enum { BITCODE_ENTER_BLOCK = 1 };
// The new driver's records; see hip_register.c.
enum { RECORD_SIZE = 56, RECORD_KIND_AT = 10, OLDER_KIND_HIP = 3, KIND_HIP = 4 };

// A relocatable object from LLVM ends with its section headers.
static uint64_t object_size(Str bytes) {
    Elf64_Ehdr header;
    if (bytes.size < sizeof header)
        return bytes.size;
    memcpy(&header, bytes.data, sizeof header);
    if (!range_fits(header.e_shoff, sizeof(ElfSection), bytes.size))
        return bytes.size;
    const ElfSection *first = (const ElfSection *)(bytes.data + header.e_shoff);
    uint64_t count = header.e_shnum ? header.e_shnum : (uint32_t)first->sh_size;
    return header.e_shoff + count * sizeof(ElfSection);
}

// After its magic, bitcode is a list of blocks. The second word of each is the count of the rest.
static uint64_t bitcode_size(Str bytes) {
    uint64_t at = 4;
    while (range_fits(at, 8, bytes.size) && (bytes.data[at] & 3) == BITCODE_ENTER_BLOCK)
        at += 8 + 4 * (uint64_t)load32(bytes.data + at + 4);
    return at;
}

// `ld -r` runs the sections of two units together, and leaves no mark between them. So an image
// ends where its own headers say, if another one starts there.
static uint64_t first_image_size(Str bytes) {
    Format format = format_of(bytes);
    uint64_t size = format == FORMAT_ELF       ? object_size(bytes)
                    : format == FORMAT_BITCODE ? bitcode_size(bytes)
                                               : 0;
    Format next = size && size < bytes.size ? format_of(str_skip(bytes, size)) : FORMAT_UNKNOWN;
    return next == FORMAT_ELF || next == FORMAT_BITCODE ? size : bytes.size;
}

static void add_images(const Reader *reader, const char *id, Str bytes, ImageVec *images) {
    enum { MAX_ID = 256 };
    Str target;
    if (!bundle_id_target((Str){id, strnlen(id, MAX_ID)}, &target))
        return;
    while (bytes.size) {
        Str image = {bytes.data, first_image_size(bytes)};
        VEC_PUSH(reader->task, *images,
                 (DeviceImage){target, image, reader_offset(reader, image.data)});
        bytes = str_skip(bytes, image.size);
    }
}

static void note_symbol(Task *task, const HostFile *file, const HostSymbol *symbol,
                        HostNeeds *needs) {
    const char *section = file->sections.items[symbol->section].name;
    if (!text_after(symbol->name, ENTRY_SYMBOL)) {
        if (symbol->is_undefined)
            VEC_PUSH(task, needs->wanted, symbol->name);
        else if (!symbol->is_local)
            VEC_PUSH(task, needs->defined, symbol->name);
    } else if (text_equal(section, "llvm_offload_entries")) {
        VEC_PUSH(task, needs->entries, symbol->name);
        if (symbol->is_local)
            needs->unsupported = "its " ENTRY_SYMBOL "* symbols have been made local";
    }
}

static bool has_hip_record(Str records) {
    for (; records.size >= RECORD_SIZE; records = str_skip(records, RECORD_SIZE)) {
        unsigned kind = load16(records.data + RECORD_KIND_AT);
        if (kind == KIND_HIP || kind == OLDER_KIND_HIP)
            return true;
    }
    return false;
}

// Returns why the records in a section cannot be registered, or null.
static const char *records_fault(const HostSection *section, const HostNeeds *needs,
                                 bool has_code) {
    if (text_equal(section->name, "hip_offloading_entries"))
        return "it comes from the new offload driver of clang 19 or older; compile it with "
               "--no-offload-new-driver";
    if (!text_equal(section->name, "llvm_offload_entries"))
        return NULL;
    if (!has_hip_record(section->bytes))
        return has_code ? "it is not HIP code; leave OpenMP's device link to clang" : NULL;
    return needs->entries.count ? NULL : "its " ENTRY_SYMBOL "* symbols have been stripped";
}

static void read_needs(const Reader *reader, const HostFile *file) {
    HostNeeds *needs = &reader->container->host;
    bool has_code = false;
    VEC_EACH (package, reader->container->packages)
        has_code |= package->images.count > 0;
    VEC_EACH (symbol, file->symbols)
        note_symbol(reader->task, file, symbol, needs);
    VEC_EACH (section, file->sections)
        if (section->bytes.size && !needs->unsupported)
            needs->unsupported = records_fault(section, needs, has_code);
    if (file->machine != EM_X86_64 && (needs->wanted.count || needs->entries.count))
        needs->unsupported = "its host code is not for x86-64";
}

void host_read(const Reader *reader) {
    static const char *const prefixes[] = {HIP_FATBIN_SYMBOL, HIP_HANDLE_SYMBOL, ENTRY_SYMBOL,
                                           NULL};
    HostFile file = host_elf_read(reader, prefixes);
    bool is_linked = file.type != ET_REL, has_own_bundle = false;
    ImageVec images = {0};
    VEC_EACH (section, file.sections) {
        const char *id = text_after(section->name, BUNDLE_MAGIC);
        if (id) {
            add_images(reader, id, section->bytes, &images);
        } else if (text_equal(section->name, ".hip_fatbin")) {
            has_own_bundle = true;
            reader_walk(reader, section->bytes, true);
        } else if (text_after(section->name, ".llvm.offloading")) {
            reader_walk(reader, section->bytes, is_linked);
        }
    }
    if (images.count) {
        Package *package = reader_add_package(reader, images.items[0].bytes.data);
        package->images = images;
        package->is_finished = is_linked;
        package->may_be_joined = true;
    }
    // An object whose device code is all linked registers that code itself.
    bool awaits_link = !has_own_bundle;
    VEC_EACH (package, reader->container->packages)
        awaits_link |= !package->is_finished;
    if (!is_linked && awaits_link)
        read_needs(reader, &file);
}
