/* NAME.sum.sts. Old versions do not quote names, though they have spaces. */
#include <string.h>
#include <time.h>

#include "charm/read.h"

#define LATEST_START_S ((time_t)1 << 33)

static void *take_memory(struct sts *sts, struct scanner *scanner, size_t bytes)
{
    void *memory = pool_take(&sts->memory, bytes + 1);

    if (!memory)
        scanner_fail(scanner, "%s", strerror(ENOMEM));
    return memory;
}

static size_t without_last_word(const char *text, size_t length)
{
    while (length > 0 && !strchr(" \t", text[length - 1]))
        length--;
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    return length;
}

/* A name has no escapes, so it runs to the last quote, or to the numbers that end its line. */
static const char *take_name(struct sts *sts, struct scanner *scanner, unsigned numbers_after)
{
    size_t length = scanner_rest_of_line(scanner);
    const char *start = scanner->next, *quote = *start == '"' ? memrchr(start + 1, '"', length - 1) : NULL;

    for (; !quote && numbers_after > 0; numbers_after--)
        length = without_last_word(start, length);
    scanner->next = quote ? quote + 1 : start + length;
    length = LESSER(quote ? (size_t)(quote - start - 1) : length, LAPSE_MAX_NAME_BYTES);

    char *name = take_memory(sts, scanner, length);

    return name ? memcpy(name, quote ? start + 1 : start, length) : "";
}

static uint32_t take_id(struct scanner *scanner, const char *what, const char *total, uint32_t count)
{
    uint32_t id = (uint32_t)scanner_number(scanner, what, UINT32_MAX);

    if (id >= count)
        scanner_fail(scanner, "%s is %u, but the %s before it is %u", what, id, total, count);
    return id;
}

static void take_class(struct sts *sts, struct scanner *scanner)
{
    uint32_t id = take_id(scanner, "the id of a class", "TOTAL_CHARES", sts->class_count);
    const char *name = take_name(sts, scanner, 0);

    if (scanner_ok(scanner) && sts->classes[id])
        scanner_fail(scanner, "class %u is named twice", id);
    if (scanner_ok(scanner))
        sts->classes[id] = name;
}

static const char *qualified(struct sts *sts, struct scanner *scanner, const char *class, const char *name)
{
    char *full_name = take_memory(sts, scanner, strlen(class) + strlen("::") + strlen(name));

    if (full_name)
        stpcpy(stpcpy(stpcpy(full_name, class), "::"), name);
    return full_name;
}

static void take_entry(struct sts *sts, struct scanner *scanner)
{
    if (!scanner_accept_word(scanner, "BOC"))
        scanner_expect(scanner, "CHARE");

    uint32_t id = take_id(scanner, "the id of an entry", "TOTAL_EPS", sts->entry_count);
    const char *name = take_name(sts, scanner, 2);
    uint32_t class_id = take_id(scanner, "the class of an entry", "TOTAL_CHARES", sts->class_count);

    if (!scanner_ok(scanner))
        return;

    const char *class = sts->classes[class_id];

    if (!class)
        scanner_fail(scanner, "entry %u comes before its class, %u", id, class_id);
    else if (sts->entries[id].name)
        scanner_fail(scanner, "entry %u is named twice", id);
    else if (sts->is_own) /* its classes are the program, and then the sites' categories */
        sts->entries[id] = (struct sts_entry){name, class_id > 0 ? class : ""};
    else
        sts->entries[id] = (struct sts_entry){qualified(sts, scanner, class, name), ""};
}

/* A date in some other form is only not shown. */
static void take_start(struct sts *sts, struct scanner *scanner)
{
    struct tm calendar = {0};
    time_t start = strptime(take_name(sts, scanner, 0), "%Y-%m-%dT%H:%M:%S", &calendar) ? timegm(&calendar) : 0;

    sts->start_unix_ns = start > 0 && start < LATEST_START_S ? (uint64_t)start * NS_PER_S : 0;
}

static void take_line(struct sts *sts, struct scanner *scanner)
{
    if (scanner_accept(scanner, OWN_MACHINE_LINE)) {
        sts->is_own = true;
    } else if (scanner_accept_word(scanner, "PROCESSORS")) {
        sts->pes = (uint32_t)scanner_number(scanner, "the number of PEs", MOST_PES);
    } else if (!sts->classes && scanner_accept_word(scanner, "TOTAL_CHARES")) {
        sts->class_count = (uint32_t)scanner_number(scanner, "the number of classes", MOST_ENTRIES + 1);
        sts->classes = take_memory(sts, scanner, sts->class_count * sizeof *sts->classes);
    } else if (!sts->entries && scanner_accept_word(scanner, "TOTAL_EPS")) {
        sts->entry_count = (uint32_t)scanner_number(scanner, "the number of entries", MOST_ENTRIES);
        sts->entries = take_memory(sts, scanner, sts->entry_count * sizeof *sts->entries);
    } else if (scanner_accept_word(scanner, "CHARE") || scanner_accept_word(scanner, "BOC")) {
        take_class(sts, scanner);
    } else if (scanner_accept_word(scanner, "ENTRY")) {
        take_entry(sts, scanner);
    } else if (!sts->host && scanner_accept_word(scanner, "HOSTNAME")) {
        sts->host = take_name(sts, scanner, 0);
    } else if (!sts->command && scanner_accept_word(scanner, "COMMANDLINE")) {
        sts->command = take_name(sts, scanner, 0);
    } else if (!sts->start_unix_ns && scanner_accept_word(scanner, "TIMESTAMP")) {
        take_start(sts, scanner);
    }
}

void read_sts(struct sts *sts, struct scanner *scanner)
{
    bool ended;

    while (!(ended = scanner_accept_word(scanner, "END")) && scanner_ok(scanner) && *scanner->next) {
        take_line(sts, scanner);
        scanner_skip_line(scanner);
    }
    if (sts->is_own && sts->pes == 0)
        scanner_fail(scanner, "the export that wrote this set did not finish");
    else if (sts->pes == 0)
        scanner_fail(scanner, "no line gives the PROCESSORS, so this is not a Charm++ summary");
    else if (!ended)
        scanner_fail(scanner, "the file is cut short before 'END'");
    else if (!sts->entries)
        scanner_fail(scanner, "no line gives the TOTAL_EPS");
    for (uint32_t id = 0; scanner_ok(scanner) && sts->entries && id < sts->entry_count; id++)
        if (!sts->entries[id].name)
            scanner_fail(scanner, "TOTAL_EPS is %u, but entry %u has no line", sts->entry_count, id);
}
