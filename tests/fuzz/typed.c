/* What users type. */
#include <fcntl.h>
#include <unistd.h>

#include "energy/nvidia.h"
#include "fuzz.h"
#include "runtime/variables.h"
#include "text/amounts.h"
#include "text/words.h"

/* Weak, for the build that measures coverage. */
__attribute__((weak)) void __lsan_disable(void);

#define MOST_WORDS 16

static void seed_amounts(void)
{
    static const char *const texts[] = {"500us", " 0,5 ms", "2e3 ns", "1.25e-2 hours", "64M", "1,500s", "3 KiB", "0"};

    seed_add_texts(texts, COUNT_OF(texts));
}

/* By libc: the number in the text times the size of the unit that follows it. */
static void require_amount(const char *text, uint64_t amount, bool is_duration)
{
    char number[64], one[80], *unit;
    uint64_t size = 0;

    snprintf(number, sizeof number, "%s", text);
    if (strchr(number, ','))
        *strchr(number, ',') = '.';

    long double value = strtold(number, &unit);
    size_t length = (size_t)snprintf(one, sizeof one, "1%s", unit);

    REQUIRE(value == 0 || (is_duration ? amount_duration(one, length, 7, &size) : amount_bytes(one, length, &size)));

    long double error = value * (long double)size - (long double)amount, allowed = 0.5L + (long double)amount * 1e-18L;

    REQUIRE(error <= allowed && -error <= allowed);
}

TARGET(amounts, seed_amounts, false)
{
    uint64_t amount;

    if (amount_duration(input, length, 7, &amount))
        require_amount(input, amount, true);
    if (amount_bytes(input, length, &amount))
        require_amount(input, amount, false);
}

static void seed_patterns(void)
{
    static const char *const texts[] = {"Kokkos*d?t*\fkokkos::dot<2>", "a, f(x, y);b*\ff(x, y)", "?? *\f\xe6\x97\xa5 x",
                                        "slot=500us,operator==0,2ms;de*=1s\fdecode", "GPU-12, GPU-3,-1\f"};

    seed_add_texts(texts, COUNT_OF(texts));
}

static size_t next_character(const char *name, size_t at)
{
    for (at++; ((unsigned char)name[at] & 0xc0) == 0x80;)
        at++;
    return at;
}

/* By the textbook's table, a row at a time: which starts of the name does each start of the pattern fit? */
static bool fits_by_table(const char *pattern, size_t length, const char *name)
{
    size_t end = strlen(name);
    bool *row = calloc(2 * (end + 1), sizeof *row), *next = row + end + 1;

    REQUIRE(row);
    row[0] = true;
    for (size_t index = 0; index < length; index++) {
        memset(next, 0, end + 1);
        for (size_t at = 0; at <= end; at++) {
            if (pattern[index] == '*' && (row[at] || next[at]))
                next[at] = next[at < end ? next_character(name, at) : end] = true;
            else if (row[at] && at < end && pattern[index] == '?')
                next[next_character(name, at)] = true;
            else if (row[at] && at < end && ascii_lower(pattern[index]) == ascii_lower(name[at]))
                next[at + 1] = true;
        }
        memcpy(row, next, end + 1);
    }

    bool fits = row[end];

    free(row);
    return fits;
}

TARGET(patterns, seed_patterns, false)
{
    static const char *const choices[] = {"output", "to", "", NULL};
    char *list = take_part(&input, '\f');
    const char *pattern = list, *rest = list;
    size_t pattern_length = word_trim(&pattern);
    struct buffer uuids = {0};
    bool fits = word_fits(list, strlen(list), input);

    if (is_utf8(list, strlen(list)) && is_utf8(input, strlen(input)))
        REQUIRE(fits == fits_by_table(pattern, pattern_length, input));
    REQUIRE(!fits || word_matches(list, input));
    REQUIRE(!fits || !pattern_length || strpbrk(list, ",;\n") || list_holds(list, input));
    for (struct list_entry entry; list_next_deadline(&rest, &entry);)
        REQUIRE(entry.length > 0 && entry.name >= list && entry.name + entry.length < rest);
    list_deadline_ns(list, input, 0);
    word_nearest(list, strlen(list), choices);
    cuda_visible_uuids(list, &uuids);
    buffer_free(&uuids);
    free(list);
}

static void seed_variables(void)
{
    static const char *const texts[] = {
        "LAPSE_OUT=a-%p-%%.lapse\r\fLAPSE_CLOCK=fast\fLAPSE_TRACE=yes\fLAPSE_MISSES=4\fLAPSE_OUTPUT=x\fPMI_RANK=3",
        "LAPSE_DEADLINE=slot=500us\fLAPSE_TRACE_BUFFER=1M\fLAPSE_REALTIME=64K\fLAPSE_CHECKPOINT=30\fLAPSE_KEEP=a*",
        "LAPSE_ENERGY_PERIOD=5ms\fLAPSE_RANKS=whole\fLAPSE_SHM_DIR=shm\fLAPSE_REALTIME=on\fLAPSE_BUDGET=2%"};

    seed_add_texts(texts, COUNT_OF(texts));
}

static unsigned complaints;

static void count_complaint(const char *sentence)
{
    complaints += strstr(sentence, "LAPSE_") != NULL;
}

static size_t take_words(const char *input, char **words)
{
    size_t count = 0;

    while (count < MOST_WORDS && *input)
        words[count++] = take_part(&input, '\f');
    return count;
}

/* A value is within its limits whatever was typed, and none is replaced without a complaint. */
TARGET(variables, seed_variables, false)
{
    char *entries[MOST_WORDS + 1] = {0}, **own_environment = environ, path[PATH_MAX];
    size_t count = take_words(input, entries);
    uint64_t trace_bytes, realtime_bytes, checkpoint_ns, period_ns;
    uint32_t misses;

    environ = entries;
    complaints = 0;

    unsigned impossible = variables_check(count_complaint), refused = !variable_misses(&misses);

    refused += !variable_trace_bytes(&trace_bytes);
    refused += !variable_realtime_bytes(&realtime_bytes);
    refused += !variable_checkpoint_ns(&checkpoint_ns);
    refused += !variable_energy_period_ns(&period_ns);
    REQUIRE(refused <= impossible && impossible <= complaints);
    REQUIRE(misses <= MOST_MISSES && trace_bytes >= 64 << 10 && GREATER(trace_bytes, realtime_bytes) <= 512 << 20);
    REQUIRE((checkpoint_ns == 0 || checkpoint_ns >= 10 * NS_PER_MS) && period_ns >= NS_PER_MS);
    REQUIRE(variable_ranks_mode() <= RANKS_SUMMED && variable_rank() != INT32_MAX);
    if (variable_path(VARIABLE_OUT, path) && expand_output(path, path) == 0)
        REQUIRE(path[0] == '/');
    variable_shared_root(path);
    environ = own_environment;
    while (count > 0)
        free(entries[--count]);
}

static struct buffer base_profile, new_profile;

static void seed_options(void)
{
    static const char *const texts[] = {
        "report\f--flat\f--sort=p99\f--limit\f3\f--filter\fde*\f--depth\f2\f--by\fthreads\fa",
        "report\f--from\f100us\f--to\f2ms\f--bin\f0.3ms\fa",
        "report\f--json\f--bins\f4\f--\fa\fb",
        "export\f-fchrome\f--from\f1us\f--to\f1ms\f--site\fsl*\f--thread\f100\f--rank\f0\f-o\f-\fa",
        "export\f--format\fcsv\f--table\fsites\fa",
        "diff\f--fail-above\f+2,5 %\f--metric\fp99.9\f--site\fslot,re*\f--limit\f2\fa\fvs\fb",
        "merge\f--whole\f-o\fc\fa\fb"};

    record_profiles(false);
    base_profile = get_file("realtime.lapse");
    new_profile = get_file("tree.lapse");
    seed_add_texts(texts, COUNT_OF(texts));
    REQUIRE(dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) == STDIN_FILENO);
    /* A command leaves what it parsed to the system as it exits. */
    if (__lsan_disable)
        __lsan_disable();
}

/* A command line, in a folder with two profiles. It has no word that could name a file outside. */
TARGET(options, seed_options, false)
{
    static const struct command *const commands[] = {&report_command, &export_command, &diff_command, &merge_command};
    char *words[MOST_WORDS + 1] = {0};

    if (strchr(input, '/') || strstr(input, ".."))
        return;

    size_t count = take_words(input, words);

    REQUIRE(mkdir("typed", 0777) == 0 && chdir("typed") == 0);
    put_file("a", base_profile.bytes, base_profile.length);
    put_file("b", new_profile.bytes, new_profile.length);
    for (size_t index = 0; count > 0 && index < COUNT_OF(commands); index++)
        if (strcmp(words[0], commands[index]->name) == 0)
            REQUIRE(run_words(commands[index], (const char *const *)words + 1) <= 4);
    REQUIRE(chdir("..") == 0);
    remove_tree("typed");
    while (count > 0)
        free(words[--count]);
}
