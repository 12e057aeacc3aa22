#include "launch/repeat_input.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/file.h"

#define STEP_BYTES (64 << 10)

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

int replay_open(struct replay *replay)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    struct stat status = {0};

    *replay = (struct replay){.start = -1, .spool = -1, .ends = {-1, -1}};
    fstat(STDIN_FILENO, &status);
    if (S_ISREG(status.st_mode))
        replay->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode))
        return 0;
    snprintf(path, sizeof path, "%s/lapse-input-XXXXXX", folder && *folder ? folder : "/tmp");
    replay->spool = mkostemp(path, O_CLOEXEC);
    if (replay->spool < 0)
        return -errno;
    unlink(path);
    return 0;
}

void replay_close(struct replay *replay)
{
    close_once(&replay->spool);
}

int replay_begin(struct replay *replay)
{
    replay->played = 0;
    if (replay->start >= 0 && lseek(STDIN_FILENO, replay->start, SEEK_SET) < 0)
        return -errno;
    if (replay->spool >= 0 && (pipe2(replay->ends, O_CLOEXEC) != 0 || fcntl(replay->ends[1], F_SETFL, O_NONBLOCK) != 0))
        return -errno;
    return 0;
}

void replay_enter(struct replay *replay)
{
    if (replay->ends[0] >= 0)
        dup2(replay->ends[0], STDIN_FILENO);
    replay_end(replay);
    replay_close(replay);
}

static void end_if_played(struct replay *replay)
{
    if (replay->ended && replay->played == replay->kept)
        close_once(&replay->ends[1]);
}

void replay_hand_over(struct replay *replay)
{
    close_once(&replay->ends[0]);
    end_if_played(replay);
}

void replay_end(struct replay *replay)
{
    close_once(&replay->ends[0]);
    close_once(&replay->ends[1]);
}

struct pollfd replay_awaited(const struct replay *replay)
{
    if (replay->ends[1] < 0 || replay->played < replay->kept)
        return (struct pollfd){.fd = replay->ends[1], .events = POLLOUT};
    return (struct pollfd){.fd = STDIN_FILENO, .events = POLLIN};
}

static int keep_more(struct replay *replay, char *bytes)
{
    ssize_t length = read(STDIN_FILENO, bytes, STEP_BYTES);

    if (length < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : -errno;
    replay->ended = length == 0;
    replay->kept += length;
    return file_write(replay->spool, bytes, (size_t)length);
}

static int play_more(struct replay *replay, char *bytes)
{
    ssize_t length = pread(replay->spool, bytes, STEP_BYTES, replay->played);

    if (length <= 0)
        return length < 0 ? -errno : -EIO;
    length = write(replay->ends[1], bytes, (size_t)length);
    if (length < 0 && errno == EPIPE)
        close_once(&replay->ends[1]); /* the run wants no more */
    else if (length < 0 && errno != EAGAIN && errno != EINTR)
        return -errno;
    replay->played += GREATER(length, 0);
    return 0;
}

int replay_step(struct replay *replay)
{
    char bytes[STEP_BYTES];
    int error = replay->played < replay->kept ? play_more(replay, bytes) : keep_more(replay, bytes);

    if (error)
        replay_end(replay);
    end_if_played(replay);
    return error;
}
