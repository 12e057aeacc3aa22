/* CUDA numbers GPUs in an order of its own, so only its driver can say what a number in CUDA_VISIBLE_DEVICES means. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "energy/nvidia.h"
#include "os/file.h"

#define CUDA_NO_DEVICE 100
#define UUID_BYTES 16
#define PATIENCE_S 20

static bool list_devices(struct buffer *uuids)
{
    int (*start)(unsigned flags), (*count_devices)(int *count), (*get_device)(int *device, int ordinal);
    int (*get_uuid)(unsigned char *uuid, int device);
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    int count, device;

    /* Of a MIG instance, this first version of the call gives the whole GPU, which is what has a sensor. */
    if (!library || !nvidia_bind(library, "cuInit", &start) || !nvidia_bind(library, "cuDeviceGet", &get_device) ||
        !nvidia_bind(library, "cuDeviceGetCount", &count_devices) ||
        !nvidia_bind(library, "cuDeviceGetUuid", &get_uuid))
        return false;

    int error = start(0);

    if (error || count_devices(&count) != 0)
        return error == CUDA_NO_DEVICE;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        unsigned char uuid[UUID_BYTES];

        if (get_device(&device, ordinal) != 0 || get_uuid(uuid, device) != 0)
            return false;
        buffer_add(uuids, "GPU");
        for (size_t at = 0; at < sizeof uuid; at++)
            buffer_printf(uuids, "%s%02x", at == 0 || (at >= 4 && at <= 10 && at % 2 == 0) ? "-" : "", uuid[at]);
        buffer_grow(uuids, 1);
    }
    return !uuids->failed;
}

static _Noreturn void answer(int fd)
{
    struct buffer uuids = {0};
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    unsetenv("CUDA_INJECTION64_PATH"); /* the adapter is for the program */
    alarm(PATIENCE_S);
    _exit(!list_devices(&uuids) || file_write(fd, uuids.bytes, uuids.length) != 0);
}

/* In a child, so that the launcher holds none of the driver's memory, threads or devices. */
static bool ask_driver(struct buffer *uuids)
{
    int ends[2], status = -1;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;

    pid_t child = fork();

    if (child == 0)
        answer(ends[1]);
    close(ends[1]);

    int error = file_read(ends[0], uuids, SIZE_MAX);

    close(ends[0]);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0 && !error;
}

bool cuda_visible_uuids(const char *value, struct buffer *uuids)
{
    static const char between[] = ", \t\r\n";

    for (value += strspn(value, between); *value; value += strspn(value, between)) {
        int length = (int)strcspn(value, between);

        if (*value == '-')
            break; /* -1 ends the list */
        if (strncmp(value, "GPU-", strlen("GPU-")) != 0) {
            uuids->length = 0;
            return ask_driver(uuids);
        }
        buffer_printf(uuids, "%.*s%c", length, value, 0);
        value += length;
    }
    return !uuids->failed;
}
