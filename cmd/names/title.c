/* From a symbol to what the source calls the function. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"
#include "os/file.h"
#include "profile/demangle.h"
#include "symbols/spelling.h"

#define IN_MODULE "_MOD_"

/* Replaces the text of `buffer`, and returns it to be shortened in place. */
static char *set_text(struct buffer *buffer, const char *text, size_t length)
{
    buffer->length = 0;
    buffer_append(buffer, text, length);
    buffer_text(buffer);
    if (buffer->failed)
        exit(EXIT_FAILURE);
    return buffer->bytes;
}

static void shorten(struct buffer *buffer, void (*shortener)(char *name))
{
    shortener(buffer->bytes);
    buffer->length = strlen(buffer->bytes);
}

/* gfortran writes "__grid_MOD_refine" for grid::refine, and "solve_" outside a module. */
static void undo_fortran(char *name, bool is_fortran)
{
    char *divider = strncmp(name, "__", 2) == 0 ? strstr(name, IN_MODULE) : NULL;
    size_t length = strlen(name);

    if (divider && divider > name + 2) {
        size_t module = (size_t)(divider - name) - 2;
        char *end = mempcpy((char *)memmove(name, name + 2, module) + module, "::", 2);

        memmove(end, divider + strlen(IN_MODULE), strlen(divider + strlen(IN_MODULE)) + 1);
    } else if (is_fortran && length > 1 && name[length - 1] == '_' && name[length - 2] != '_') {
        name[length - 1] = '\0';
    }
}

static void spell_whole(const struct function *function, struct buffer *whole)
{
    /* Compilers add a suffix to their clones, as in "solve.isra.0"; clang's ".omp_outlined." leaves nothing. */
    char *stem = set_text(whole, function->symbol, strcspn(function->symbol, ".@"));
    char *plain = strncmp(stem, "_Z", 2) == 0 ? demangle(stem) : NULL;

    if (plain)
        spelling_drop_return_type(set_text(whole, plain, strlen(plain)));
    else
        undo_fortran(stem, function->is_fortran);
    whole->length = strlen(whole->bytes);
    free(plain);
}

void title_of(const struct subject *subject, const struct function *function, struct title *title)
{
    if (function->symbol) {
        spell_whole(function, &title->whole);
    } else {
        set_text(&title->whole, "", 0);
        buffer_printf(&title->whole, "%s+0x%" PRIx64, file_base_name(subject->path), function->offset);
    }
    set_text(&title->bare, title->whole.bytes, title->whole.length);
    shorten(&title->bare, spelling_make_bare);
    set_text(&title->shown, title->whole.bytes, title->whole.length);
    shorten(&title->shown, spelling_shorten);
    if (function->has_namesake && title->shown.length > 0)
        buffer_printf(&title->shown, " (%s)", file_base_name(function->file ? function->file : function->unit));
}
