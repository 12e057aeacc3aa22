#include "os/channel.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "os/file.h"

#define BACKLOG 4096
#define GREETING_WAIT_US 200000

union descriptor_space {
    char bytes[CMSG_SPACE(sizeof(int))];
    size_t alignment;
};

static int open_socket(uint64_t run_id, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int name_length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "lapse-%016" PRIx64, run_id);
    socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)name_length);
    const struct sockaddr *name = (const struct sockaddr *)&address;
    unsigned plugged = file_plug_streams();
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    file_unplug_streams(plugged);
    if (fd < 0)
        return -errno;
    if (listening ? bind(fd, name, length) == 0 && listen(fd, BACKLOG) == 0 : connect(fd, name, length) == 0)
        return fd;

    int error = -errno;

    close(fd);
    return error;
}

int channel_listen(uint64_t run_id)
{
    return open_socket(run_id, true);
}

static bool read_greeting(int connection, struct greeting *greeting, int *segment_fd)
{
    union descriptor_space space;
    struct iovec body = {.iov_base = greeting, .iov_len = sizeof *greeting};
    struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1, .msg_control = &space};
    struct timeval patience = {.tv_usec = GREETING_WAIT_US};

    packet.msg_controllen = CMSG_LEN(sizeof(int)); /* room for exactly one descriptor */
    *segment_fd = -1;
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);

    ssize_t length = recvmsg(connection, &packet, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *attached = length > 0 ? CMSG_FIRSTHDR(&packet) : NULL;

    if (attached && attached->cmsg_type == SCM_RIGHTS)
        memcpy(segment_fd, CMSG_DATA(attached), sizeof *segment_fd);
    return length == sizeof *greeting;
}

bool channel_receive(int listener, uint64_t secret, struct greeting *greeting, int *segment_fd)
{
    for (int connection; (connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        bool whole = read_greeting(connection, greeting, segment_fd);

        close(connection);
        if (whole && greeting->secret == secret)
            return true;
        if (*segment_fd >= 0)
            close(*segment_fd);
    }
    return false;
}

void channel_greet(uint64_t run_id, struct greeting greeting, int segment_fd)
{
    union descriptor_space space = {{0}};
    struct iovec body = {.iov_base = &greeting, .iov_len = sizeof greeting};
    struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1};
    int fd = open_socket(run_id, false);

    if (fd < 0)
        return;
    if (segment_fd >= 0) {
        packet.msg_control = &space;
        packet.msg_controllen = sizeof space;

        struct cmsghdr *attached = CMSG_FIRSTHDR(&packet);

        attached->cmsg_level = SOL_SOCKET;
        attached->cmsg_type = SCM_RIGHTS;
        attached->cmsg_len = CMSG_LEN(sizeof segment_fd);
        memcpy(CMSG_DATA(attached), &segment_fd, sizeof segment_fd);
    }
    sendmsg(fd, &packet, MSG_NOSIGNAL);
    close(fd);
}

/* A launcher's newly forked child holds the socket for a moment, even if the launcher has been killed. */
static bool listener_is_gone(int fd)
{
    struct ucred peer;
    socklen_t length = sizeof peer;

    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 && peer.pid > 0 && kill(peer.pid, 0) != 0 &&
           errno == ESRCH;
}

int channel_probe(uint64_t run_id)
{
    int fd = open_socket(run_id, false);

    if (fd < 0)
        return fd == -EAGAIN ? 0 : fd;

    int error = listener_is_gone(fd) ? -ECONNREFUSED : 0;

    close(fd);
    return error;
}
