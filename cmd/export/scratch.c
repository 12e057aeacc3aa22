#include "export/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "format/span_code.h"

#define FIRST_ENTRIES 4
#define BLOCK_ENTRIES 512
#define WORDS COUNT_OF((struct pile_entry){0}.words)
#define MOST_BLOCK_BYTES ((BLOCK_ENTRIES * WORDS + 2) * 10)

int scratch_open(const char *folder, char path[PATH_MAX])
{
    const char *usual = getenv("TMPDIR"), *place = folder ? folder : usual && *usual ? usual : "/tmp";
    bool fits = snprintf(path, PATH_MAX, "%s/.lapse-XXXXXX", place) < PATH_MAX;
    int fd = fits ? mkostemp(path, O_CLOEXEC) : -1;

    if (fd < 0)
        cli_say("cannot write in '%s': %s; name another place with %s", place, strerror(fits ? errno : ENAMETOOLONG),
                folder ? "-o" : "TMPDIR");
    return fd;
}

/* A block is where the one below it lies, and then its entries. */
static void put_block(struct scratch *scratch, struct pile *pile)
{
    char block[MOST_BLOCK_BYTES], *end = code_number(code_number(block, pile->below.offset), pile->below.bytes);

    for (size_t at = 0; at < BLOCK_ENTRIES; at++)
        for (size_t word = 0; word < WORDS; word++)
            end = code_number(end, zigzag(pile->top[at].words[word] - (at > 0 ? pile->top[at - 1].words[word] : 0)));
    pile->below = (struct pile_block){scratch->bytes, (uint64_t)(end - block)};
    pile->count = 0;
    scratch->bytes += pile->below.bytes;
    scratch->error = file_write(scratch->fd, block, pile->below.bytes);
}

static void take_block(struct scratch *scratch, struct pile *pile)
{
    char block[MOST_BLOCK_BYTES];
    ssize_t got = pread(scratch->fd, block, LESSER(pile->below.bytes, sizeof block), (off_t)pile->below.offset);
    struct cursor bytes = {.next = block, .end = block + GREATER(got, 0)};

    pile->below.offset = take_number(&bytes);
    pile->below.bytes = take_number(&bytes);
    for (size_t at = 0; at < BLOCK_ENTRIES; at++)
        for (size_t word = 0; word < WORDS; word++)
            pile->top[at].words[word] = unzigzag(take_number(&bytes)) + (at > 0 ? pile->top[at - 1].words[word] : 0);
    pile->count = BLOCK_ENTRIES;
    scratch->error = got < 0 ? -errno : bytes.bad ? -EIO : 0;
}

static void grow(struct scratch *scratch, struct pile *pile)
{
    uint32_t capacity = GREATER(pile->capacity * 2, FIRST_ENTRIES);
    struct pile_entry *top = realloc(pile->top, capacity * sizeof *top);

    if (!top) {
        scratch->error = -ENOMEM;
        return;
    }
    pile->top = top;
    pile->capacity = capacity;
}

void pile_push(struct scratch *scratch, struct pile *pile, struct pile_entry entry)
{
    if (!scratch->error && pile->count == pile->capacity)
        (pile->capacity < BLOCK_ENTRIES ? grow : put_block)(scratch, pile);
    if (!scratch->error)
        pile->top[pile->count++] = entry;
}

const struct pile_entry *pile_peek(struct scratch *scratch, struct pile *pile)
{
    if (!scratch->error && pile->count == 0 && pile->below.bytes > 0)
        take_block(scratch, pile);
    return !scratch->error && pile->count > 0 ? &pile->top[pile->count - 1] : NULL;
}

const struct pile_entry *pile_pop(struct scratch *scratch, struct pile *pile)
{
    const struct pile_entry *entry = pile_peek(scratch, pile);

    pile->count -= entry != NULL;
    return entry;
}

void pile_free(struct pile *pile)
{
    free(pile->top);
    *pile = (struct pile){0};
}
