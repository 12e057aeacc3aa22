#include "windows.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "catches.h"
#include "namer.h"

#define MOST_WINDOWS 4096

struct file_version {
    uint64_t device, inode, bytes, changed_s, changed_ns;
};

struct window {
    struct object object;
    uintptr_t from; /* an offset in the object */
    bool is_loaded, has_run, told_of_stripping;
    struct file_version version; /* by which a library that is loaded again finds its names */
    struct answer *answer;
    char name[NAME_MAX + 1];
};

static struct window windows[MOST_WINDOWS];
static size_t window_count;

/* Static, to spare the program's stack. */
static char text[PATH_MAX];

static uintptr_t window_start(const struct object *object, uintptr_t address)
{
    return (address - object->bias) / WINDOW_BYTES * WINDOW_BYTES;
}

struct window *window_at(uintptr_t address)
{
    for (struct window *window = windows; window < windows + window_count; window++)
        if (window->is_loaded && object_holds(&window->object, address) &&
            window->from == window_start(&window->object, address))
            return window;
    return NULL;
}

static struct file_version version_of(const struct object *object)
{
    struct stat status;

    if (stat(object->path, &status) != 0)
        return (struct file_version){0};
    return (struct file_version){status.st_dev, status.st_ino, (uint64_t)status.st_size,
                                 (uint64_t)status.st_ctim.tv_sec, (uint64_t)status.st_ctim.tv_nsec};
}

static struct window *set_aside_earlier(const struct window *wanted)
{
    for (struct window *window = windows; wanted->version.inode && window < windows + window_count; window++)
        if (!window->is_loaded && window->from == wanted->from && strcmp(window->name, wanted->name) == 0 &&
            memcmp(&window->version, &wanted->version, sizeof window->version) == 0)
            return window;
    return NULL;
}

/* When all have been used, they are taken again in turn. */
static struct window *take_window(void)
{
    static size_t taken;
    struct window *window = &windows[taken++ % MOST_WINDOWS];

    window_count += window_count < MOST_WINDOWS;
    namer_free(window->answer);
    return window;
}

static const char *text_at(const struct answer *answer, uint32_t distance)
{
    return distance ? (const char *)answer + distance : NULL;
}

static struct answer *ask_for_names(const struct window *window)
{
    struct reply reply = namer_ask_functions(&window->object, window->from, window->from + WINDOW_BYTES);

    if (!reply.answer) {
        /* Not strerror(), which may allocate. */
        snprintf(text, sizeof text, "The functions of %s are named by their offsets: %s (error %d).", window->name,
                 reply.failed, reply.error);
        lapse_note(text);
    } else if (reply.answer->why_no_lines) {
        snprintf(text, sizeof text, "Functions have no line numbers: %s.",
                 text_at(reply.answer, reply.answer->why_no_lines));
        lapse_note(text);
    }
    return reply.answer;
}

static struct window *add_window(const struct object *object, uintptr_t address)
{
    struct window wanted = {.object = *object, .from = window_start(object, address), .version = version_of(object)};
    const char *name = *object->path ? basename(object->path) : program_invocation_short_name;

    snprintf(wanted.name, sizeof wanted.name, "%s", object->end ? name : "generated code");

    struct window *window = set_aside_earlier(&wanted);

    if (!window) {
        wanted.answer = object->end ? ask_for_names(&wanted) : NULL;
        window = take_window();
        *window = wanted;
    }
    window->object = *object;
    window->is_loaded = true;
    window->has_run = false;
    return window;
}

struct window *window_read(const struct object *object, uintptr_t address)
{
    struct window *window = window_at(address);

    return window ? window : add_window(object, address);
}

static int order_by_offset(const void *offset, const void *function)
{
    uint64_t wanted = *(const uint64_t *)offset, held = ((const struct named_function *)function)->offset;

    return (wanted > held) - (wanted < held);
}

lapse_site *window_site(struct window *window, uintptr_t address)
{
    const struct answer *answer = window->answer;
    uint64_t offset = address - window->object.bias;
    const struct named_function *function =
        answer ? bsearch(&offset, answer->functions, answer->count, sizeof *function, order_by_offset) : NULL;
    lapse_site_options options = {.category = "function"};

    /* Not as it is read, since another thread may then be relocating the object. */
    if (answer && answer->has_code_of_clang && !window->has_run)
        catches_watch(&window->object);
    window->has_run = true;
    if (answer && (!function || function->lacks_symbol) && !window->told_of_stripping) {
        window->told_of_stripping = true;
        snprintf(text, sizeof text,
                 "Some functions of %s have no symbol, and are named by their offsets. Run a copy that is not "
                 "stripped, or give the offsets to addr2line with one.",
                 window->name);
        lapse_note(text);
    }
    if (!function) {
        snprintf(text, sizeof text, "%s+0x%" PRIx64, window->name, offset);
        return namer_is_selective() ? NULL : lapse_site_get(text, &options);
    }
    options.file = text_at(answer, function->file);
    options.line = function->line;
    return function->name ? lapse_site_get(text_at(answer, function->name), &options) : NULL;
}

void windows_drop_unloaded(void (*forget)(uintptr_t from, uintptr_t to))
{
    for (struct window *window = windows; window < windows + window_count; window++) {
        struct object now = window->is_loaded ? object_at(window->object.begin) : window->object;

        if (now.end != window->object.end || now.bias != window->object.bias || now.path != window->object.path) {
            window->is_loaded = false;
            forget(window->object.begin, window->object.end);
        }
    }
}
