#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "cli.h"
#include "profile/merge.h"
#include "profile/merge_job.h"
#include "report/report.h"

static const char help[] = "Usage: lapse merge [-o FILE] [--whole] FILE-OR-FOLDER...\n\n"
                           "Joins profiles into one file: the parts that a killed MPI job left in a folder,\n"
                           "or any others. Ranks are summed, and each keeps a row for every site. A process\n"
                           "counts once, however often it is given. The inputs are left as they are.\n\n"
                           "  -o, --output FILE  the result; for one folder of parts, the default is the file\n"
                           "                     that the job was to write\n"
                           "  --whole            keep every rank whole, with its threads\n\n"
                           "Examples:\n"
                           "  lapse merge solver.lapse.parts-5d1c90aa\n"
                           "  lapse merge -o all.lapse node1.lapse node2.lapse\n";

static void complain(const struct profile_image *image)
{
    struct buffer sentence = {0};

    report_describe_health(&sentence, image);
    cli_say("%s", buffer_text(&sentence));
    buffer_free(&sentence);
}

static bool add_input(struct buffer *paths, const char *word)
{
    long count = job_list_parts(word, paths);

    if (count == -ENOTDIR)
        buffer_append(paths, word, strlen(word) + 1);
    else if (count < 0)
        cli_say("cannot read '%s': %s", word, strerror((int)-count));
    else if (count == 0)
        cli_say("'%s' holds no .lapse file; if the job's launchers were killed, type: lapse recover", word);
    return count > 0 || count == -ENOTDIR;
}

static const char *usual_output(char *const *arguments, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s", arguments[0]);
    for (size_t length = strlen(path); length > 0 && path[length - 1] == '/';)
        path[--length] = '\0';

    const char *name = file_base_name(path), *infix = strstr(name, PARTS_INFIX);

    if (arguments[1] || !infix || infix == name)
        cli_misuse(&merge_command, "merge needs a name for the result: lapse merge -o FILE INPUT...");
    path[infix - path] = '\0';
    return path;
}

static void explain(const struct merge *merge, int error)
{
    if (error == -ENOTUNIQ)
        cli_say("two of the files have summed the same rank, which would count twice; merge their parts instead");
    else if (error == -ESPIPE && merge->failed_path)
        cli_say("cannot merge '%s', which is no regular file; save it to one first", merge->failed_path);
    else if (error != -EPROTO && merge->failed_path)
        cli_say("cannot read '%s': %s", merge->failed_path, strerror(-error));
    else if (error != -EPROTO)
        cli_say("cannot write '%s': %s; name another file with -o FILE", merge->output, strerror(-error));
}

static int merge_inputs(struct merge *merge)
{
    int error = merge_files(merge);

    if (error) {
        explain(merge, error);
        return STATUS_FAILED;
    }
    if (merge->ranks < merge->job_ranks)
        cli_say("%llu of the job's %llu ranks are there; `lapse recover` on its hosts may find more",
                (unsigned long long)merge->ranks, (unsigned long long)merge->job_ranks);
    cli_say("merged; see: lapse report %s", cli_shell_word(merge->output));
    return merge->damaged ? STATUS_FAILED : 0;
}

static unsigned usable_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

static int run_merge(char **arguments)
{
    struct merge merge = {.threads = usable_cores(), .complain = complain};
    const struct cli_option known[] = {
        {"output", 'o', .value = &merge.output}, {"whole", .flag = &merge.keep_whole}, {0}};
    char usual[PATH_MAX];
    bool found = true;

    cli_parse(&merge_command, arguments, known, false);
    if (!arguments[0])
        cli_misuse(&merge_command, "merge needs files or a folder of parts: lapse merge -o FILE INPUT...");
    merge.output = merge.output ? merge.output : usual_output(arguments, usual);
    for (; *arguments && found; arguments++)
        found = add_input(&merge.paths, *arguments);

    int status = found ? merge_inputs(&merge) : STATUS_FAILED;

    buffer_free(&merge.paths);
    return cli_finish(status);
}

const struct command merge_command = {
    .name = "merge", .summary = "join the parts of an MPI job, or any profiles", .help = help, .run = run_merge};
