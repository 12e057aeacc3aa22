/* Files that other programs wrote. */
#include <fcntl.h>
#include <unistd.h>

#include "energy/sampler.h"
#include "export/appended.h"
#include "fuzz.h"
#include "inputs.h"
#include "launch/program.h"
#include "launch/sections.h"
#include "names/names.h"

/* In an input that stands for several files. */
#define BETWEEN_FILES '\f'

static void put_files(const char *input, const char *const *paths, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        char *text = take_part(&input, BETWEEN_FILES);

        if (*text)
            put_file(paths[index], text, strlen(text));
        else
            unlink(paths[index]);
        free(text);
    }
}

static const char *const charm_files[] = {"set.sum.sts", "set.0.sum", "set.0.sumd", "set.1.sum", "set.1.sumd"};

static void seed_charm(void)
{
    static const char *const profiles[] = {"tree.lapse", "whole.lapse"};
    /* As old versions of Charm++ write it. */
    static const char old[] = "PROCESSORS 1\nTOTAL_CHARES 1\nTOTAL_EPS 2\nTIMESTAMP 2020-01-02T03:04:05\nCHARE 0 Main\n"
                              "ENTRY CHARE 0 go(void) 0 0\nENTRY BOC 1 stop now 0 0\nEND\n\f"
                              "ver:4.0 0/1 count:5 ep:2 interval:1e-3 phases:1\n10 20+3 0\n300 400\n1 2\n300 250\n"
                              "2 1 0.001 1 0.002\n[0] 1 2\n[0] 300 400\n";
    static const char vast[] = "PROCESSORS 1000000\nTOTAL_EPS 0\nEND\n";

    record_profiles(false);
    seed_add(old, strlen(old));
    seed_add(vast, strlen(vast));
    for (size_t index = 0; index < COUNT_OF(profiles); index++) {
        struct buffer set = {0};

        REQUIRE(RUN(export, "-f", "projections", "-o", "set", profiles[index]) == 0);
        for (size_t file = 0; file < COUNT_OF(charm_files); file++) {
            struct buffer text = get_file(charm_files[file]);

            buffer_printf(&set, "%s%c", buffer_text(&text), BETWEEN_FILES);
            buffer_free(&text);
        }
        seed_add(set.bytes, set.length);
        buffer_free(&set);
    }
}

/* A set is refused, or else becomes an image that is sound. */
TARGET(charm, seed_charm, false)
{
    struct inputs inputs = {0};

    put_files(input, charm_files, COUNT_OF(charm_files));
    if (inputs_add(&inputs, charm_files[0])) {
        REQUIRE(profile_load(&inputs.profile) == 0 && inputs_judge(&inputs) == FILE_SOUND);
        RUN(report, "--json", "--bins", "3", charm_files[0]);
        REQUIRE(is_json(printed()));
    }
    inputs_free(&inputs);
}

#define BATCH_HEADER "batchsize,mode,throughput,CPU-latency-ratio\n"
#define BATCH_ROW "2,Decode,10.500000,0.250000\n"

static void seed_batch(void)
{
    static const char *const saved[] = {
        "\xef\xbb\xbfRuns\r\nMode;\"batchsize\";note;throughput;CPU-latency-ratio\r\nDecode;1;;3,5;0,5\r\n;;;;\r\n",
        "batchsize\tmode\tthroughput\tCPU-latency-ratio\r1\tDecode\t\"1,5\"\t1\r\x1a"};

    record_profiles(false);
    REQUIRE(RUN(export, "-f", "batch-csv", "llm.lapse") == 0);
    seed_add_file("batch.csv");
    seed_add_texts(saved, COUNT_OF(saved));
    put_file("batch.csv", "\xff\xfe", 2);
    REQUIRE(RUN(export, "-f", "batch-csv", "llm.lapse") == 0);
    seed_add_file("batch.csv");
}

static bool starts_with(const struct buffer *bytes, const char *start, size_t length)
{
    return bytes->length >= length && (length == 0 || memcmp(bytes->bytes, start, length) == 0);
}

/* A file that is refused stays as it was. One that is not keeps every cell, and takes a second row too. */
TARGET(batch, seed_batch, false)
{
    static const char blank[] = " \t\r\n,;|\x1a";
    size_t filled = length;

    put_file("batch.csv", input, length);

    bool added = appended_add("batch.csv", BATCH_HEADER, BATCH_ROW);
    struct buffer after = get_file("batch.csv");
    bool is_wide = length >= 2 && (unsigned char)input[0] >= 0xfe;

    /* Half of a UTF-16 character is no cell. */
    for (filled -= is_wide ? length % 2 : 0; filled > 0 && strchr(blank, input[filled - 1]);)
        filled--;
    REQUIRE(added ? starts_with(&after, input, filled) : after.length == length && starts_with(&after, input, length));
    REQUIRE(!added || appended_add("batch.csv", BATCH_HEADER, BATCH_ROW));
    buffer_free(&after);
}

static const char *const powercap_files[] = {"rapl:0/name", "rapl:0/energy_uj", "rapl:0/max_energy_range_uj",
                                             "rapl:0/rapl:0:1/name", "rapl:0/rapl:0:1/energy_uj"};

static void seed_powercap(void)
{
    static const char zones[] = "package-0\n\f900\n\f262143328850\n\fdram\n\f5\n\f\v70000\v20\v90000";

    REQUIRE(mkdir("rapl:0", 0777) == 0 && mkdir("rapl:0/rapl:0:1", 0777) == 0);
    REQUIRE(setenv("LAPSE_POWERCAP_DIR", ".", true) == 0);
    seed_add(zones, strlen(zones));
}

/* The files of two zones, and then later readings of the first. Energy never falls, whatever they say. */
TARGET(powercap, seed_powercap, false)
{
    struct sampler sampler = {0};
    char *files = take_part(&input, '\v');

    put_files(files, powercap_files, COUNT_OF(powercap_files));
    free(files);
    REQUIRE(sampler_open(&sampler));
    sampler_read(&sampler, 0);
    sampler_begin(&sampler);
    for (uint64_t now_ns = NS_PER_S; *input; now_ns += NS_PER_S) {
        char *reading = take_part(&input, '\v');

        put_file(powercap_files[1], reading, strlen(reading));
        free(reading);
        sampler_read(&sampler, now_ns);
        REQUIRE(sampler_advance(&sampler, now_ns, !*input).microjoules[PART_CPU] >= 0);
    }
    sampler_close(&sampler);
}

/* The object as it is; with its segments' headers out of line; and with sections that claim more than it holds. */
static void seed_elf(void)
{
    struct buffer object = get_file(ELF_SUBJECT);
    Elf64_Ehdr *header = (void *)object.bytes;
    Elf64_Shdr *sections = (void *)(object.bytes + header->e_shoff);

    seed_add(object.bytes, object.length);
    header->e_phoff++;
    seed_add(object.bytes, object.length);
    header->e_phoff--;
    for (size_t index = 0; index < header->e_shnum; index++)
        sections[index].sh_size = index == header->e_shstrndx ? sections[index].sh_size : 60 << 20;
    seed_add(object.bytes, object.length);
    buffer_free(&object);
}

/* Takes the place of open() in image_debug.c, so that no input names a file outside. */
int open_debug_file(const char *path, int flags, ...);

int open_debug_file(const char *path, int flags, ...)
{
    return strstr(path, ".build-id") ? -1 : open(ELF_SUBJECT, flags);
}

/* Without source lines, which libdw reads. */
TARGET(elf, seed_elf, false)
{
    struct subject subject = {.own = {malloc(GREATER(length, 1)), length}, .path = "folder/program"};
    struct buffer functions = {0}, text = {0};
    struct title title = {0};

    REQUIRE(subject.own.bytes);
    memcpy(subject.own.bytes, input, length);
    subject.debug = image_open_debug(&subject.own, subject.path);
    gather_functions(&subject, 0, UINT64_MAX, &functions);
    for (size_t index = 0; index < BUFFER_COUNT(&functions, struct function); index++) {
        const struct function *function = &BUFFER_ITEMS(&functions, struct function)[index];

        REQUIRE(index == 0 || function[-1].offset < function->offset);
        title_of(&subject, function, &title);
        choice_takes((struct choice){"*e*,file:*.c", "f(int, char)"}, &subject, function, &title);
        image_function_at(&subject.own, function->offset);
        image_callee_before(&subject.own, function->offset + 9);
    }
    put_file("program", input, length);
    program_obstacle("./program");
    program_remark("./program");
    section_append(&text, "./program", ".rodata");
    REQUIRE(text.length <= length);
    buffer_free(&text);
    image_close(&subject.debug);
    free(subject.own.bytes);
    buffer_free(&functions);
    buffer_free(&title.shown);
    buffer_free(&title.whole);
    buffer_free(&title.bare);
}
