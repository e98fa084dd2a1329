// Stands in for the kernel's GPU driver, so that the real ROCr and HIP runtimes start without a
// GPU.
//
// It is loaded with LD_PRELOAD, and MOCK_GPU holds the target id to pretend to be. Its functions
// take the place of those of libc, libdrm and libnuma, so the driver's paths never reach the
// system. Device memory is the process's own memory, and no GPU code runs.
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <linux/kfd_sysfs.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define NEXT(fn) ((__typeof__(&fn))dlsym(RTLD_NEXT, #fn))
#define TOPOLOGY "/sys/devices/virtual/kfd/kfd/topology/"
enum { GPU_ID = 4242 };

static char gpu_properties[1024];
static bool xnack_on;
static int kfd_fd = -1, render_fd = -1;

static bool starts(const char *s, const char *prefix) {
    return !strncmp(s, prefix, strlen(prefix));
}

// The topology: node 0 is a CPU and node 1 a discrete GPU, joined by PCIe.

__attribute__((constructor)) static void describe_gpu(void) {
    const char *name = getenv("MOCK_GPU");
    if (!name || !starts(name, "gfx"))
        abort();
    int digits = (int)strtol(name + 3, NULL, 16);
    int major = (digits >> 12) * 10 + (digits >> 8 & 15);
    int version = major * 10000 + (digits >> 4 & 15) * 100 + (digits & 15);
    unsigned doorbell = major >= 9 ? HSA_CAP_DOORBELL_TYPE_2_0 : HSA_CAP_DOORBELL_TYPE_1_0;
    unsigned capability = doorbell << HSA_CAP_DOORBELL_TYPE_TOTALBITS_SHIFT |
                          (strstr(name, "sramecc+") ? HSA_CAP_SRAM_EDCSUPPORTED : 0);

    xnack_on = strstr(name, "xnack+");
    snprintf(gpu_properties, sizeof gpu_properties,
             "simd_count 4\nsimd_per_cu 4\ncu_per_simd_array 1\narray_count 1\n"
             "simd_arrays_per_engine 1\nmax_waves_per_simd 8\nmax_slots_scratch_cu 32\n"
             "wave_front_size 64\nlds_size_in_kb 64\nmem_banks_count 1\nio_links_count 1\n"
             "vendor_id 4098\ndevice_id 1\nfw_version 1000\ndrm_render_minor 128\n"
             "num_cp_queues 8\ncapability %u\ngfx_target_version %d\n",
             capability, version);
}

static const struct {
    const char *path, *text;
} topology[] = {
    {"generation_id", "1\n"},
    {"system_properties", "platform_oem 0\n"},
    {"nodes/0/gpu_id", "0\n"},
    {"nodes/0/properties", "cpu_cores_count 1\nmem_banks_count 1\nio_links_count 1\n"},
    {"nodes/0/mem_banks/0/properties", "heap_type 0\nsize_in_bytes 17179869184\n"},
    {"nodes/0/io_links/0/properties", "type 2\nnode_from 0\nnode_to 1\nweight 20\nflags 1\n"},
    {"nodes/1/gpu_id", "4242\n"},
    {"nodes/1/properties", gpu_properties},
    {"nodes/1/mem_banks/0/properties", "heap_type 1\nsize_in_bytes 17179869184\n"},
    {"nodes/1/io_links/0/properties", "type 2\nnode_from 1\nnode_to 0\nweight 20\nflags 1\n"},
};

static FILE *text_file(const char *text) {
    return fmemopen((void *)text, strlen(text), "r");
}

FILE *fopen(const char *path, const char *mode) {
    if (!strcmp(path, "/proc/cpuinfo"))
        return text_file(
            "processor : 0\nvendor_id : AuthenticAMD\nmodel name : mock\napicid : 0\n");
    if (!starts(path, TOPOLOGY))
        return NEXT(fopen)(path, mode);
    for (size_t i = 0; i < sizeof topology / sizeof *topology; i++)
        if (!strcmp(path + strlen(TOPOLOGY), topology[i].path))
            return text_file(topology[i].text);
    errno = ENOENT;
    return NULL;
}

typedef struct {
    const char *path, *names[3];
    int next;
    struct dirent entry;
} Directory;

static Directory directories[] = {
    {.path = TOPOLOGY "nodes", .names = {"0", "1"}},
    {.path = "/sys/devices/system/node/node0", .names = {"cpu0"}},
    {.path = "/sys/devices/system/node/node0/cpu0/cache"},
};

static bool is_mock(DIR *dir) {
    return (uintptr_t)dir - (uintptr_t)directories < sizeof directories;
}

DIR *opendir(const char *path) {
    for (Directory *d = directories; is_mock((DIR *)d); d++)
        if (!strcmp(path, d->path)) {
            d->next = 0;
            return (DIR *)d;
        }
    return NEXT(opendir)(path);
}

struct dirent *readdir(DIR *dir) {
    Directory *d = (Directory *)dir;

    if (!is_mock(dir))
        return NEXT(readdir)(dir);
    if (!d->names[d->next])
        return NULL;
    strcpy(d->entry.d_name, d->names[d->next++]);
    return &d->entry;
}

int closedir(DIR *dir) {
    return is_mock(dir) ? 0 : NEXT(closedir)(dir);
}

// Devices and their memory.

int open(const char *path, int flags, ...) {
    mode_t mode = 0;

    if (!strcmp(path, "/dev/kfd"))
        return kfd_fd = memfd_create("mock-kfd", MFD_CLOEXEC);
    if (starts(path, "/dev/dri/"))
        return render_fd = memfd_create("mock-render", MFD_CLOEXEC);
    if (starts(path, "/dev/accel/")) {
        errno = ENOENT;
        return -1;
    }
    if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE) {
        va_list ap;
        va_start(ap, flags);
        mode = va_arg(ap, mode_t);
        va_end(ap);
    }
    return NEXT(open)(path, flags, mode);
}

void *mmap(void *addr, size_t size, int prot, int flags, int fd, off_t offset) {
    if (fd >= 0 && (fd == kfd_fd || fd == render_fd))
        return NEXT(mmap)(addr, size, PROT_READ | PROT_WRITE,
                          (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return NEXT(mmap)(addr, size, prot, flags, fd, offset);
}

// The command processor. To load a file the runtime submits two things: a kernel of its own, which
// copies the image to the device, and a cache flush.

typedef struct {
    uint16_t header;
    uint8_t unused[38];
    const uint64_t *kernarg;
    uint64_t reserved;
    int64_t *signal; // Its value is word 1.
} Packet;
enum { PACKET_INVALID = 1, PACKET_DISPATCH = 2 };
enum {
    COPY_SOURCE = 0,
    COPY_DESTINATION = 1,
    COPY_SOURCE_END = 8
}; // Words of the kernel arguments.

static void *run_queue(void *arg) {
    const struct kfd_ioctl_create_queue_args *queue = arg;
    Packet *ring = (Packet *)queue->ring_base_address;

    for (uint64_t index = 0;; index++) {
        Packet *p = &ring[index % (queue->ring_size / sizeof *ring)];
        int type;

        while ((type = __atomic_load_n(&p->header, __ATOMIC_ACQUIRE) & 0xff) == PACKET_INVALID)
            usleep(100);
        if (type == PACKET_DISPATCH)
            memcpy((void *)p->kernarg[COPY_DESTINATION], (void *)p->kernarg[COPY_SOURCE],
                   p->kernarg[COPY_SOURCE_END] - p->kernarg[COPY_SOURCE]);
        int64_t *signal = p->signal;
        p->header = PACKET_INVALID;
        __atomic_store_n((uint64_t *)queue->read_pointer_address, index + 1, __ATOMIC_RELEASE);
        if (signal)
            __atomic_fetch_sub(&signal[1], 1, __ATOMIC_RELEASE);
    }
    return NULL;
}

// The queues do not survive the runtime's shutdown, so the process ends before that.
static void leave_early(int status, void *unused) {
    (void)unused;
    fflush(NULL);
    _exit(status);
}

static int create_queue(struct kfd_ioctl_create_queue_args *args) {
    struct kfd_ioctl_create_queue_args *copy = malloc(sizeof *copy);
    pthread_t thread;

    if (!copy || args->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL)
        abort();
    *copy = *args;
    args->doorbell_offset = 0;
    on_exit(leave_early, NULL);
    return pthread_create(&thread, NULL, run_queue, copy) ? -1 : 0;
}

// Requests are told apart by number alone, since their sizes vary between releases.
static int kfd_request(unsigned number, void *arg) {
    static uint32_t serial;

    switch (number) {
    case _IOC_NR(AMDKFD_IOC_GET_VERSION):
        *(struct kfd_ioctl_get_version_args *)arg = (struct kfd_ioctl_get_version_args){1, 11};
        return 0;
    case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW): {
        struct kfd_ioctl_get_process_apertures_new_args *a = arg;
        *(struct kfd_process_device_apertures *)a->kfd_process_device_apertures_ptr =
            (struct kfd_process_device_apertures){.gpu_id = GPU_ID,
                                                  .lds_base = 1ull << 48,
                                                  .lds_limit = 1ull << 48 | UINT32_MAX,
                                                  .scratch_base = 2ull << 48,
                                                  .scratch_limit = 2ull << 48 | UINT32_MAX,
                                                  .gpuvm_base = 1ull << 24,
                                                  .gpuvm_limit = (1ull << 47) - 1};
        a->num_of_nodes = 1;
        return 0;
    }
    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
        ((struct kfd_ioctl_alloc_memory_of_gpu_args *)arg)->handle =
            __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED);
        return 0;
    case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
    case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU): {
        struct kfd_ioctl_map_memory_to_gpu_args *a = arg;
        a->n_success = a->n_devices;
        return 0;
    }
    case _IOC_NR(AMDKFD_IOC_CREATE_EVENT): {
        struct kfd_ioctl_create_event_args *a = arg;
        a->event_id = __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED);
        a->event_slot_index = 0;
        return 0;
    }
    case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS):
        usleep(1000);
        ((struct kfd_ioctl_wait_events_args *)arg)->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
        return 0;
    case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
        ((struct kfd_ioctl_set_xnack_mode_args *)arg)->xnack_enabled = xnack_on;
        return 0;
    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
        return create_queue(arg);
    default:
        return 0;
    }
}

int ioctl(int fd, unsigned long request, ...) {
    va_list ap;
    va_start(ap, request);
    void *arg = va_arg(ap, void *);
    va_end(ap);
    return fd >= 0 && fd == kfd_fd ? kfd_request(_IOC_NR(request), arg)
                                   : NEXT(ioctl)(fd, request, arg);
}

// What the runtime asks of libdrm and libnuma.

int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, void **device) {
    (void)fd;
    *major = 3;
    *minor = 50;
    *device = &render_fd;
    return 0;
}
int amdgpu_device_deinitialize(void) {
    return 0;
}
int amdgpu_device_get_fd(void) {
    return render_fd = dup(render_fd);
}
const char *amdgpu_get_marketing_name(void) {
    return "mock";
}
int amdgpu_query_gpu_info(void) {
    return 0;
}
int drmOpenRender(void) {
    return -1;
}
int numa_available(void) {
    return -1;
}
long mbind(void) {
    return 0;
}
