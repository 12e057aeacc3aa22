#include "lines.h"

#ifdef HAVE_LIBDW
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

#define LIBDW_FUNCTIONS(X)      \
    X(elf_version)              \
    X(elf_memory)               \
    X(elf_end)                  \
    X(dwarf_begin_elf)          \
    X(dwarf_end)                \
    X(dwarf_nextcu)             \
    X(dwarf_offdie)             \
    X(dwarf_haspc)              \
    X(dwarf_getsrc_die)         \
    X(dwarf_getsrclines)        \
    X(dwarf_onesrcline)         \
    X(dwarf_lineaddr)           \
    X(dwarf_lineendsequence)    \
    X(dwarf_linebeginstatement) \
    X(dwarf_lineno)             \
    X(dwarf_linesrc)            \
    X(dwarf_getscopes)          \
    X(dwarf_ranges)             \
    X(dwarf_child)              \
    X(dwarf_siblingof)          \
    X(dwarf_tag)                \
    X(dwarf_attr_integrate)     \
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

const char *lines_obstacle(void)
{
    return dw.loaded ? NULL : "libdw.so.1 cannot be loaded (Debian package: libdw1)";
}

struct lines lines_open(const struct image *image)
{
    Elf *elf = dw.loaded && image->bytes ? dw.elf_memory(image->bytes, image->length) : NULL;

    return (struct lines){elf, elf ? dw.dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL};
}

void lines_close(struct lines *lines)
{
    if (lines->dwarf)
        dw.dwarf_end(lines->dwarf);
    if (lines->elf)
        dw.elf_end(lines->elf);
}

static bool has_code_between(Dwarf_Die *unit, uintptr_t from, uintptr_t to)
{
    Dwarf_Addr base, begin, end;

    /* The linker moves code that it discards to address 0. */
    for (ptrdiff_t at = 0; (at = dw.dwarf_ranges(unit, at, &base, &begin, &end)) > 0;)
        if (begin > 1 && begin < to && end > from)
            return true;
    return false;
}

/* Finds the next unit with code in a range. Not dwarf_addrdie, which needs an index that clang does not write. */
static bool next_unit(Dwarf *dwarf, Dwarf_Off *cursor, uintptr_t from, uintptr_t to, Dwarf_Die *unit)
{
    size_t header_bytes;

    for (Dwarf_Off at = *cursor; dwarf && dw.dwarf_nextcu(dwarf, at, cursor, &header_bytes, NULL, NULL, NULL) == 0;
         at = *cursor)
        if (dw.dwarf_offdie(dwarf, at + header_bytes, unit) && has_code_between(unit, from, to))
            return true;
    return false;
}

static bool find_unit(Dwarf *dwarf, uintptr_t offset, Dwarf_Die *unit)
{
    return next_unit(dwarf, &(Dwarf_Off){0}, offset, offset + 1, unit);
}

/* Finds the next row for code in a range. */
static Dwarf_Line *next_row(Dwarf_Die *unit, size_t *cursor, uintptr_t from, uintptr_t to, Dwarf_Addr *address)
{
    Dwarf_Lines *rows;
    size_t count;

    if (dw.dwarf_getsrclines(unit, &rows, &count) != 0)
        return NULL;
    while (*cursor < count) {
        Dwarf_Line *row = dw.dwarf_onesrcline(rows, (*cursor)++);
        bool ends;

        if (dw.dwarf_lineaddr(row, address) == 0 && *address >= from && *address < to &&
            dw.dwarf_lineendsequence(row, &ends) == 0 && !ends)
            return row;
    }
    return NULL;
}

/* Of the statements at a function's first instruction, the first is the directive and the others are of its body.
 * A row that is no statement may be left over from the function before. */
static Dwarf_Line *first_row_at(Dwarf_Die *unit, uintptr_t offset)
{
    Dwarf_Line *row, *last = NULL;
    bool is_statement = false;

    for (size_t cursor = 0; !is_statement && (row = next_row(unit, &cursor, offset, offset + 1, &(Dwarf_Addr){0}));) {
        dw.dwarf_linebeginstatement(row, &is_statement);
        last = row;
    }
    return last;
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

    if (!find_unit(lines->dwarf, offset, &unit))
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

void lines_visit(const struct lines *lines, uintptr_t from, uintptr_t to,
                 void (*visit)(void *context, uintptr_t offset, const char *file, uint32_t line), void *context)
{
    Dwarf_Die unit;

    for (Dwarf_Off units = 0; next_unit(lines->dwarf, &units, from, to, &unit);) {
        Dwarf_Addr address;
        Dwarf_Line *row;
        int line;

        for (size_t rows = 0; (row = next_row(&unit, &rows, from, to, &address));) {
            const char *file = dw.dwarf_linesrc(row, NULL, NULL);

            if (file && dw.dwarf_lineno(row, &line) == 0 && line > 0)
                visit(context, address, file, (uint32_t)line);
        }
    }
}

/* Not dwarf_getscopes, which misses the functions that clang puts inside namespaces. */
static int inlined_depth_under(Dwarf_Die *parent, uintptr_t offset)
{
    Dwarf_Die child;

    for (int ended = dw.dwarf_child(parent, &child); !ended; ended = dw.dwarf_siblingof(&child, &child)) {
        int tag = dw.dwarf_tag(&child);
        bool holds = dw.dwarf_haspc(&child, offset) > 0;
        int depth = holds || tag == DW_TAG_namespace ? inlined_depth_under(&child, offset) : -1;

        if (holds || depth >= 0)
            return (depth < 0 ? 0 : depth) + (tag == DW_TAG_inlined_subroutine);
    }
    return -1;
}

int lines_inlined_depth(const struct lines *lines, uintptr_t offset)
{
    Dwarf_Die unit;

    return find_unit(lines->dwarf, offset, &unit) ? inlined_depth_under(&unit, offset) : -1;
}

#else

void lines_start(void)
{
}

const char *lines_obstacle(void)
{
    return "lapse was built without libdw (Debian package: libdw-dev)";
}

struct lines lines_open(const struct image *image)
{
    (void)image;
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

void lines_visit(const struct lines *lines, uintptr_t from, uintptr_t to,
                 void (*visit)(void *context, uintptr_t offset, const char *file, uint32_t line), void *context)
{
    (void)lines, (void)from, (void)to, (void)visit, (void)context;
}

int lines_inlined_depth(const struct lines *lines, uintptr_t offset)
{
    (void)lines, (void)offset;
    return -1;
}

#endif
