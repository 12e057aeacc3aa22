/* NAME.sum.sts: the run, and the names of its entries. */
#include <string.h>
#include <time.h>

#include "charm/write.h"
#include "text/escape.h"

/* The file has no escapes. Projections ends a name at a quote, joins its words by single spaces, and reads past the
 * end of the line in search of a missing ')'. */
static void make_readable(struct buffer *name, const char *text)
{
    size_t kept = 0;

    name->length = 0;
    escape_for_terminal(name, text);
    for (size_t at = 0; at < name->length; at++)
        if (name->bytes[at] != ' ' || (kept > 0 && name->bytes[kept - 1] != ' '))
            name->bytes[kept++] = (char)(name->bytes[at] == '"' ? '\'' : name->bytes[at]);
    name->length = kept - (kept > 0 && name->bytes[kept - 1] == ' ');
    if (strchr(buffer_text(name), '(') && !strchr(buffer_text(name), ')'))
        buffer_add(name, ")");
}

static void put_name(struct buffer *out, const char *text, const char *after)
{
    struct buffer name = {0};

    make_readable(&name, text);
    buffer_printf(out, " \"%s\"%s", buffer_text(&name), after);
    out->failed |= name.failed;
    buffer_free(&name);
}

static void put_run(struct buffer *out, const struct life *run)
{
    time_t started = (time_t)(run->start_unix_ns / NS_PER_S);
    struct tm calendar;
    char date[32];

    buffer_add(out, "HOSTNAME");
    put_name(out, run->host, "\nCOMMANDLINE");
    put_name(out, run->command, "\n");
    if (started > 0 && gmtime_r(&started, &calendar) && strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &calendar))
        buffer_printf(out, "TIMESTAMP %s\n", date);
}

/* Class 0 is the program, and holds the sites that have no category. */
static void put_classes(struct buffer *out, const struct plan *plan, struct map *classes)
{
    map_set(classes, hash_text(""), 0);
    buffer_add(out, "CHARE 0");
    put_name(out, profile_process_at(plan->profile, 0)->program, " -1\n");
    for (uint32_t entry = 0; entry < plan_entry_count(plan); entry++) {
        const char *category = plan_entry_site(plan, entry)->category;

        if (map_get(classes, hash_text(category)) != NO_INDEX)
            continue;
        buffer_printf(out, "CHARE %zu", classes->count);
        put_name(out, category, " -1\n");
        map_set(classes, hash_text(category), (uint32_t)classes->count);
    }
}

static void put_entries(struct buffer *out, const struct plan *plan, const struct map *classes)
{
    struct buffer name = {0};
    struct map used = {0};

    for (uint32_t entry = 0; entry < plan_entry_count(plan); entry++) {
        const struct profile_site *site = plan_entry_site(plan, entry);
        uint32_t class = map_get(classes, hash_text(site->category));

        make_readable(&name, site->name);
        while (!name.failed && map_get(&used, hash_mix(hash_text(buffer_text(&name)), class)) != NO_INDEX)
            buffer_printf(&name, "%s#%u", name.length ? " " : "", entry);
        map_set(&used, hash_mix(hash_text(buffer_text(&name)), class), entry);
        buffer_printf(out, "ENTRY CHARE %u \"%s\" %u 0\n", entry, buffer_text(&name), class);
    }
    out->failed |= name.failed || used.failed;
    buffer_free(&name);
    map_free(&used);
}

/* For people: readers skip keywords that they do not know. */
static void put_legend(struct buffer *out, const struct plan *plan)
{
    for (uint32_t number = 0; number < plan_pe_count(plan); number++) {
        const struct pe *pe = plan_pe(plan, number);

        buffer_printf(out, "LAPSE_PE %u", number);
        if (pe->rank)
            buffer_printf(out, " \"rank %u\"\n", pe->rank->rank);
        else
            put_name(out, profile_thread_at(plan->profile, pe->first_row)->name, "\n");
    }
    for (uint32_t number = 0; number < plan_mark_count(plan); number++) {
        buffer_printf(out, "LAPSE_MARK %u", number);
        put_name(out, plan_mark(plan, number)->name, "\n");
    }
}

void write_sts(struct buffer *out, const struct plan *plan, const struct life *run)
{
    struct buffer class_lines = {0};
    struct map classes = {0};

    put_classes(&class_lines, plan, &classes);
    buffer_printf(out, OWN_MACHINE_LINE "\nPROCESSORS %u\n", plan_pe_count(plan));
    put_run(out, run);
    buffer_printf(out, "TOTAL_CHARES %zu\nTOTAL_EPS %u\nTOTAL_MSGS 1\nTOTAL_PSEUDOS 0\nTOTAL_EVENTS 0\n", classes.count,
                  plan_entry_count(plan));
    buffer_add(out, buffer_text(&class_lines));
    put_entries(out, plan, &classes);
    buffer_add(out, "MESSAGE 0 0\n");
    put_legend(out, plan);
    buffer_add(out, "END\n");
    out->failed |= class_lines.failed || classes.failed;
    buffer_free(&class_lines);
    map_free(&classes);
}
