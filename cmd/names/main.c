/* adapters/functions/answer.h says how this is run, and what it writes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "functions/answer.h"
#include "names.h"
#include "os/file.h"

/* The answer while it is made: the texts come after as many functions as there will be. */
struct draft {
    struct buffer bytes;
    const char *last_file;
    uint32_t last_file_at;
};

static struct answer *answer_of(struct draft *draft)
{
    if (draft->bytes.failed || draft->bytes.length > UINT32_MAX)
        exit(STATUS_FAILED);
    return BUFFER_ITEMS(&draft->bytes, struct answer);
}

static uint32_t add_text(struct draft *draft, const char *text)
{
    size_t at = draft->bytes.length;

    if (text)
        buffer_append(&draft->bytes, text, strlen(text) + 1);
    return text ? (uint32_t)at : 0;
}

static uint32_t add_file(struct draft *draft, const char *file)
{
    if (file != draft->last_file)
        draft->last_file_at = add_text(draft, file);
    draft->last_file = file;
    return draft->last_file_at;
}

static void answer_functions(const struct subject *subject, char **arguments, struct draft *draft)
{
    struct choice choice = {arguments[3], arguments[4]};
    struct buffer functions = {0};
    struct title title = {0};

    gather_functions(subject, strtoull(arguments[0], NULL, 16), strtoull(arguments[1], NULL, 16), &functions);

    size_t count = BUFFER_COUNT(&functions, struct function);

    buffer_grow(&draft->bytes, count * sizeof(struct named_function));
    for (size_t index = 0; index < count; index++) {
        const struct function *function = &BUFFER_ITEMS(&functions, struct function)[index];
        struct named_function named = {function->offset, .line = function->line, .lacks_symbol = !function->symbol};

        title_of(subject, function, &title);
        if (choice_takes(choice, subject, function, &title)) {
            named.name = add_text(draft, buffer_text(&title.shown));
            named.file = add_file(draft, function->file);
        }
        answer_of(draft)->functions[index] = named;
    }
    uint32_t why_no_lines = add_text(draft, image_section(&subject->own, ".debug_line") ? lines_obstacle() : NULL);

    draft->bytes.failed |= functions.failed;
    answer_of(draft)->count = (uint32_t)count;
    answer_of(draft)->why_no_lines = why_no_lines;
}

static bool has_code_of_clang(const struct image *image)
{
    const ElfW(Shdr) *comment = image_section(image, ".comment");
    const void *text = comment ? image_part(image, comment->sh_offset, comment->sh_size) : NULL;

    return text && memmem(text, comment->sh_size, "clang", strlen("clang"));
}

/* `path` is the loader's name for the object, or empty. */
static void open_subject(struct subject *subject, const char *path)
{
    static char real_path[PATH_MAX];

    if (readlink("/proc/self/fd/0", real_path, sizeof real_path - 1) < 0)
        snprintf(real_path, sizeof real_path, "%s", path);
    subject->path = *path ? path : real_path;
    subject->own = image_map(STDIN_FILENO);
    if (!image_section(&subject->own, ".debug_line"))
        subject->debug = image_open_debug(&subject->own, real_path);
    if (subject->debug.bytes || image_section(&subject->own, ".debug_line"))
        lines_start();
    subject->lines = lines_open(subject->debug.bytes ? &subject->debug : &subject->own);
}

int main(int count, char **arguments)
{
    bool for_functions = count == 7 && strcmp(arguments[1], "functions") == 0;
    struct subject subject = {0};
    struct draft draft = {0};

    if (!for_functions && (count != 3 || strcmp(arguments[1], "catch") != 0)) {
        cli_say("lapse-names is a part of lapse, which runs it for programs built with -finstrument-functions");
        return STATUS_USAGE;
    }
    open_subject(&subject, for_functions ? arguments[4] : "");
    buffer_grow(&draft.bytes, sizeof(struct answer));
    if (for_functions) {
        answer_functions(&subject, arguments + 2, &draft);
    } else {
        int depth = lines_inlined_depth(&subject.lines, strtoull(arguments[2], NULL, 16));

        answer_of(&draft)->inlined_depth = (uint32_t)GREATER(depth, 0);
    }
    answer_of(&draft)->has_code_of_clang = has_code_of_clang(&subject.own) || has_code_of_clang(&subject.debug);
    answer_of(&draft)->bytes = (uint32_t)draft.bytes.length;
    fwrite(draft.bytes.bytes, 1, draft.bytes.length, stdout);
    /* The program is waiting, so libdw's memory is left to the kernel. */
    _exit(fflush(stdout) == 0 && !ferror(stdout) ? 0 : STATUS_FAILED);
}
