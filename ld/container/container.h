// Finds the AMDGPU code in whatever wraps it: an offload bundle, plain or compressed, offload
// binaries, or a host object, program or library. Nothing in this folder knows about a link.
//
// It takes two steps, so that a large file can be streamed. container_read only walks headers, and
// lists the packages. package_images then gives the code in one package, and may run on any thread.
// For an archive, call container_read on each member that container/archive.h lists.
#pragma once

#include "base/vec.h"

// The code for one target: a relocatable object, a linked code object or LLVM bitcode.
typedef struct {
    Str target;      // A target id, as the container spells it. Empty if it names no processor.
    Str bytes;       // At any alignment.
    uint64_t offset; // In the file, or in the inflated bytes if the package is compressed.
} DeviceImage;

typedef VEC(DeviceImage) ImageVec;

// One wrapping, with an image for each target that its code was built for.
typedef struct Package {
    const char *label; // The file, for messages: "a.o" or "libx.a(a.o)".
    uint64_t offset;   // In that file.
    Str compressed;    // The whole compressed bundle; empty for every other kind of package.
    ImageVec images;   // Unless it is compressed. Read it through package_images.
    bool is_finished;  // It lies in .hip_fatbin or in a host program, so it is linked already.
    // `ld -r` may have joined several translation units in it. Then a target has several images,
    // and all of them count. In a bundle, by contrast, the images are alternatives.
    bool may_be_joined;
} Package;

// What a host object that was compiled with -fgpu-rdc expects from the device link.
typedef struct {
    TextVec wanted;          // Its undefined __hip_fatbin* and __hip_gpubin_handle* symbols.
    TextVec defined;         // Those that it defines.
    TextVec entries;         // The new driver's symbol for each kernel and variable to register.
    const char *unsupported; // Why its kernels cannot be registered, or null.
} HostNeeds;

typedef struct {
    VEC(Package) packages; // In file order. A host file without device code has none.
    HostNeeds host;
} Container;

// For FORMAT_BUNDLE, FORMAT_OFFLOAD_BINARY and FORMAT_HOST_ELF of container/format.h. Fails with
// the label and an offset if the file is damaged. `container` starts zeroed, and after a failure it
// still holds the packages that came before the damage.
void container_read(Task *task, const char *label, Str bytes, Container *container);

typedef enum {
    INFLATE_TO_ARENA,
    INFLATE_TO_SCRATCH, // The images' bytes and targets last only until the next arena_scratch.
} InflateTo;

// The AMDGPU images of a package; those for the host and for other GPUs are passed by. Inflates a
// compressed package at each call, and fails if it is damaged.
ImageVec package_images(Task *task, const Package *package, InflateTo where);
// The same, and adds to the package's container what a compressed one says about the host.
ImageVec package_open(Task *task, const Package *package, InflateTo where, Container *container);
