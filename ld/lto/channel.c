// Sends and receives the frames of channel.h over a socket.
#include "lto/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    uint32_t kind, number;
    uint64_t size;
} Header;

static bool send_all(int channel, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = send(channel, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool receive_all(int channel, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = recv(channel, (char *)data + done, size - done, 0);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool channel_send(int channel, Frame frame) {
    Header header = {frame.kind, frame.number, frame.bytes.size};
    return send_all(channel, &header, sizeof header) &&
           send_all(channel, frame.bytes.data, frame.bytes.size);
}

bool channel_receive(Task *task, int channel, Frame *frame) {
    Header header;
    if (!receive_all(channel, &header, sizeof header) || header.kind > FRAME_DONE)
        return false;
    char *bytes = (char *)RAW_ARRAY(task, uint64_t, header.size / sizeof(uint64_t) + 1);
    bytes[header.size] = '\0';
    *frame = (Frame){header.kind, header.number, {bytes, header.size}};
    return receive_all(channel, bytes, header.size);
}

bool program_beside(char path[PATH_MAX], const char *name) {
    ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - strlen(name) - 1);
    if (size <= 0)
        return false;
    path[size] = '\0';
    memcpy(strrchr(path, '/') + 1, name, strlen(name) + 1);
    return true;
}
