/* Finds an object's functions, and their places in the source. */
#include <stdlib.h>
#include <string.h>

#include "names.h"

/* The one form of .eh_frame_hdr that linkers write: after the count, sorted pairs of distances from its start. */
struct unwind_index {
    unsigned char form[4];
    uint32_t frames, count;
};

static const unsigned char usual_form[] = {1, 0x1b, 0x03, 0x3b};

/* Returns whether the object has code from Fortran. */
static bool add_symbols(const struct image *image, struct buffer *functions)
{
    struct symbol_walk walk = {0};
    const char *name, *unit = NULL;
    bool has_fortran = false;

    for (const ElfW(Sym) * symbol; (symbol = image_next_symbol(image, &walk, &name));) {
        struct function function = {.offset = symbol->st_value, .symbol = name};

        has_fortran |= strncmp(name, "_gfortran_", strlen("_gfortran_")) == 0;
        unit = ELF64_ST_TYPE(symbol->st_info) == STT_FILE ? name : unit;
        function.unit = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL && unit && *unit ? unit : NULL;
        /* An undefined one with a value is a stub, which stands for the function where a program is not relocated. */
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_value != 0 && *name)
            buffer_append(functions, &function, sizeof function);
    }
    return has_fortran;
}

/* Stripping leaves these, so that functions with no symbol can be chosen by their offsets. */
static void add_unwind_entries(const struct image *image, struct buffer *functions)
{
    const ElfW(Shdr) *section = image_section(image, ".eh_frame_hdr");
    struct unwind_index index;
    int32_t pair[2];

    if (!section || section->sh_size < sizeof index)
        return;
    memcpy(&index, image->bytes + section->sh_offset, sizeof index);
    if (memcmp(index.form, usual_form, sizeof usual_form) != 0)
        return;
    for (size_t entry = 0; entry < LESSER(index.count, (section->sh_size - sizeof index) / sizeof pair); entry++) {
        memcpy(pair, image->bytes + section->sh_offset + sizeof index + entry * sizeof pair, sizeof pair);
        buffer_append(functions, &(struct function){.offset = section->sh_addr + (uint64_t)pair[0]},
                      sizeof(struct function));
    }
}

/* Without the suffix of a clone, as in "solve.isra.0". */
static int order_by_stem(const void *left, const void *right)
{
    const char *a = ((const struct function *)left)->symbol, *b = ((const struct function *)right)->symbol;

    while (*a && *a != '.' && *a == *b)
        a++, b++;
    return ORDER_OF(*a == '.' ? 0 : *a, *b == '.' ? 0 : *b);
}

static void mark_namesakes(struct buffer *functions)
{
    buffer_sort(functions, sizeof(struct function), order_by_stem);

    struct function *all = BUFFER_ITEMS(functions, struct function);

    for (size_t first = 0, end, count = BUFFER_COUNT(functions, struct function); first < count; first = end) {
        bool units_differ = false;

        for (end = first; end < count && order_by_stem(&all[first], &all[end]) == 0; end++)
            units_differ |= all[end].unit != all[first].unit && all[end].offset != all[first].offset;
        for (size_t index = first; index < end; index++)
            all[index].has_namesake = units_differ && all[index].unit;
    }
}

/* Of the symbols for one address, people know the shortest. */
static int order_by_offset_then_merit(const void *left, const void *right)
{
    const struct function *a = left, *b = right;

    if (a->offset != b->offset)
        return ORDER_OF(a->offset, b->offset);
    if (!a->symbol || !b->symbol)
        return ORDER_OF(!a->symbol, !b->symbol);
    return strlen(a->symbol) != strlen(b->symbol) ? ORDER_OF(strlen(a->symbol), strlen(b->symbol))
                                                  : strcmp(a->symbol, b->symbol);
}

static void keep_one_for_each_offset(struct buffer *functions, uint64_t from, uint64_t to)
{
    buffer_sort(functions, sizeof(struct function), order_by_offset_then_merit);

    struct function *all = BUFFER_ITEMS(functions, struct function);
    size_t kept = 0;

    for (size_t index = 0; index < BUFFER_COUNT(functions, struct function); index++)
        if (all[index].offset >= from && all[index].offset < to &&
            (kept == 0 || all[kept - 1].offset != all[index].offset))
            all[kept++] = all[index];
    functions->length = kept * sizeof *all;
}

static int order_by_offset(const void *left, const void *right)
{
    return ORDER_OF(((const struct function *)left)->offset, ((const struct function *)right)->offset);
}

static void note_place(void *context, uintptr_t offset, const char *file, uint32_t line)
{
    struct buffer *functions = context;
    struct function *function = bsearch(&(struct function){.offset = offset}, functions->bytes,
                                        BUFFER_COUNT(functions, struct function), sizeof *function, order_by_offset);

    if (function && !function->file) {
        function->file = file;
        function->line = line;
    }
}

void gather_functions(const struct subject *subject, uint64_t from, uint64_t to, struct buffer *functions)
{
    bool has_fortran = add_symbols(&subject->own, functions);

    if (!image_section(&subject->own, ".symtab"))
        add_symbols(&subject->debug, functions);
    mark_namesakes(functions);
    add_unwind_entries(&subject->own, functions);
    keep_one_for_each_offset(functions, from, to);
    if (functions->length > 0)
        lines_visit(&subject->lines, from, to, note_place, functions);
    for (size_t index = 0; index < BUFFER_COUNT(functions, struct function); index++) {
        struct function *function = &BUFFER_ITEMS(functions, struct function)[index];
        const char *extension = function->file ? strrchr(function->file, '.') : NULL;

        function->is_fortran = extension ? extension[1] == 'f' || extension[1] == 'F' : has_fortran;
    }
}
