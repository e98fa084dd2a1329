// Walks the wrappings in a file or in a section, and hands each to the reader of its format.
#include "container/container.h"

#include "base/diag.h"
#include "container/bundle.h"
#include "container/format.h"
#include "container/host.h"
#include "container/offload_binary.h"

#include <inttypes.h>

void reader_reject(const Reader *reader, const char *what, const char *at, const char *cause) {
    diag_fail(reader->task, MSG_BAD_BUNDLE, "%s: damaged %s at offset %" PRIu64 ": %s",
              reader->label, what, reader_offset(reader, at), cause);
}

void reader_check_count(const Reader *reader, const char *what, const char *at, uint64_t count) {
    if (count > MAX_CONTAINER_ENTRIES)
        reader_reject(reader, what, at,
                      text_printf(reader->task, "it claims %" PRIu64 " entries; the limit is %d",
                                  count, MAX_CONTAINER_ENTRIES));
}

Package *reader_add_package(const Reader *reader, const char *at) {
    Container *container = reader->container;
    VEC_PUSH(reader->task, container->packages,
             (Package){reader->label, reader_offset(reader, at)});
    return &container->packages.items[container->packages.count - 1];
}

static Str skip_zeros(Str bytes) {
    while (bytes.size && !bytes.data[0])
        bytes = str_skip(bytes, 1);
    return bytes;
}

// Device data may hold any magic number, so the walk goes by sizes and never searches. The host's
// linker puts zeros between the wrappings to align them.
void reader_walk(const Reader *reader, Str part, bool is_finished) {
    Package *joined = NULL; // Offload binaries that follow each other make one package.
    for (Str rest = skip_zeros(part); rest.size; rest = skip_zeros(rest)) {
        Format format = format_of(rest);
        if (format == FORMAT_BUNDLE) {
            joined = NULL;
            rest = str_skip(rest, bundle_read(reader, rest, is_finished));
        } else if (format == FORMAT_OFFLOAD_BINARY) {
            if (!joined)
                joined = reader_add_package(reader, rest.data);
            joined->is_finished = is_finished;
            joined->may_be_joined = true;
            rest = str_skip(rest, offload_binary_read(reader, rest, &joined->images));
        } else if (part.size < reader->file.size) {
            reader_reject(reader, "device code", rest.data,
                          "neither an offload bundle nor an offload binary starts there");
        } else {
            diag_warn(reader->task, MSG_TRAILING_BYTES,
                      "%s: the %zu bytes from offset %" PRIu64
                      " are neither an offload bundle nor an offload binary, and are ignored",
                      reader->label, rest.size, reader_offset(reader, rest.data));
            return;
        }
    }
}

void container_read(Task *task, const char *label, Str bytes, Container *container) {
    Reader reader = {task, label, bytes, container};
    if (format_of(bytes) == FORMAT_HOST_ELF)
        host_read(&reader);
    else
        reader_walk(&reader, bytes, false);
}

ImageVec package_open(Task *task, const Package *package, InflateTo where, Container *container) {
    return package->compressed.size ? bundle_inflate(task, package, where, container)
                                    : package->images;
}

ImageVec package_images(Task *task, const Package *package, InflateTo where) {
    return package_open(task, package, where, NEW(task, Container));
}
