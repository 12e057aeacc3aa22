#include "lines.h"

#include <lapse/lapse.h>

#ifdef HAVE_LIBDW
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

#define LIBDW_FUNCTIONS(X)   \
    X(elf_version)           \
    X(elf_memory)            \
    X(elf_end)               \
    X(dwarf_begin_elf)       \
    X(dwarf_end)             \
    X(dwarf_nextcu)          \
    X(dwarf_offdie)          \
    X(dwarf_haspc)           \
    X(dwarf_getsrc_die)      \
    X(dwarf_getsrclines)     \
    X(dwarf_onesrcline)      \
    X(dwarf_lineaddr)        \
    X(dwarf_lineendsequence) \
    X(dwarf_lineno)          \
    X(dwarf_linesrc)         \
    X(dwarf_getscopes)       \
    X(dwarf_tag)             \
    X(dwarf_attr_integrate)  \
    X(dwarf_formstring)

/* Written only by lines_start(). */
static struct {
#define X(name) __typeof__(name) *(name);
    LIBDW_FUNCTIONS(X)
#undef X
    bool loaded;
} dw;

static bool look_up(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);

    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

void lines_start(void)
{
    void *library = dlopen("libdw.so.1", RTLD_LAZY);

#define X(name) &&look_up(library, #name, &dw.name)
    dw.loaded = library LIBDW_FUNCTIONS(X) && dw.elf_version(EV_CURRENT) != EV_NONE;
#undef X
    dlerror(); /* the program must not find our failure there */
}

struct lines lines_open(const struct image *image)
{
    Elf *elf = dw.loaded && image->bytes ? dw.elf_memory(image->bytes, image->length) : NULL;

    if (!dw.loaded)
        lapse_note("OpenMP regions have no line numbers: libdw.so.1 cannot be loaded (Debian package: libdw1).");
    return (struct lines){elf, elf ? dw.dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL};
}

void lines_close(struct lines *lines)
{
    if (lines->dwarf)
        dw.dwarf_end(lines->dwarf);
    if (lines->elf)
        dw.elf_end(lines->elf);
}

/* Not dwarf_addrdie, which needs an index that clang does not write. */
static bool find_unit(Dwarf *dwarf, uintptr_t offset, Dwarf_Die *unit)
{
    size_t header_bytes;

    for (Dwarf_Off at = 0, next; dw.dwarf_nextcu(dwarf, at, &next, &header_bytes, NULL, NULL, NULL) == 0; at = next)
        if (dw.dwarf_offdie(dwarf, at + header_bytes, unit) && dw.dwarf_haspc(unit, offset) > 0)
            return true;
    return false;
}

/* Of the rows for a function's first instruction, the first is the directive's and the others are of its body. */
static Dwarf_Line *first_row_at(Dwarf_Die *unit, uintptr_t offset)
{
    Dwarf_Lines *rows;
    size_t count;

    if (dw.dwarf_getsrclines(unit, &rows, &count) != 0)
        return NULL;
    for (size_t index = 0; index < count; index++) {
        Dwarf_Line *row = dw.dwarf_onesrcline(rows, index);
        Dwarf_Addr address;
        bool ends;

        if (dw.dwarf_lineaddr(row, &address) == 0 && address == offset && dw.dwarf_lineendsequence(row, &ends) == 0 &&
            !ends)
            return row;
    }
    return NULL;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;

    return dw.dwarf_formstring(dw.dwarf_attr_integrate(entry, name, &attribute));
}

/* The symbol table knows only the function that this one was inlined into. */
static const char *inlined_function(Dwarf_Die *unit, uintptr_t offset)
{
    Dwarf_Die *scopes = NULL;
    int count = dw.dwarf_getscopes(unit, offset, &scopes);
    const char *name = NULL;

    for (int index = 0; index < count && !name; index++) {
        if (dw.dwarf_tag(&scopes[index]) == DW_TAG_inlined_subroutine) {
            name = text_of(&scopes[index], DW_AT_linkage_name);
            name = name ? name : text_of(&scopes[index], DW_AT_name);
        }
    }
    free(scopes);
    return name;
}

void lines_find(const struct lines *lines, uintptr_t offset, bool starts_function, struct source *source)
{
    Dwarf_Die unit;
    int line;

    if (!lines->dwarf || !find_unit(lines->dwarf, offset, &unit))
        return;

    Dwarf_Line *row = starts_function ? first_row_at(&unit, offset) : dw.dwarf_getsrc_die(&unit, offset);
    const char *inlined = starts_function ? NULL : inlined_function(&unit, offset);

    if (inlined)
        source->function = inlined;
    if (row && dw.dwarf_lineno(row, &line) == 0 && line > 0) {
        source->file = dw.dwarf_linesrc(row, NULL, NULL);
        source->line = (uint32_t)line;
    }
}

#else

void lines_start(void)
{
}

struct lines lines_open(const struct image *image)
{
    (void)image;
    lapse_note("OpenMP regions have no line numbers: lapse was built without libdw (Debian package: libdw-dev).");
    return (struct lines){0};
}

void lines_close(struct lines *lines)
{
    (void)lines;
}

void lines_find(const struct lines *lines, uintptr_t offset, bool starts_function, struct source *source)
{
    (void)lines, (void)offset, (void)starts_function, (void)source;
}

#endif
