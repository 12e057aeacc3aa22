/* The text on parallel efficiency and imbalance. */
#include <inttypes.h>

#include "report/parallel.h"
#include "report/table.h"
#include "report/units.h"
#include "text/utf8.h"

/* Without --wide. */
#define SPREAD_ROWS 6
#define MEMBER_NAME_BYTES 24

static struct phrase say_member(const struct page *page, const struct balance *balance, uint32_t index)
{
    struct phrase phrase;

    if (balance->of_ranks) {
        snprintf(phrase.text, sizeof phrase.text, "rank %u", PROFILE_ITEMS(page->profile, ranks, rank)[index].rank);
        return phrase;
    }
    char name[MEMBER_NAME_BYTES];

    utf8_copy(name, sizeof name, profile_thread_at(page->profile, index)->name);
    snprintf(phrase.text, sizeof phrase.text, "%s (%u)", name, profile_thread_at(page->profile, index)->thread_id);
    return phrase;
}

static void put_efficiency(struct page *page, const struct balance *balance)
{
    const struct spread *useful = &balance->useful, *peak = &balance->peak_bytes;
    struct buffer line = {0};

    buffer_printf(&line, "%s = %s load balance x %s %s", say_percent(balance->efficiency).text,
                  say_percent(balance->load_balance).text, say_percent(balance->communication).text,
                  balance->of_ranks ? "communication" : "synchronisation");
    put_line(page, " Efficiency  ", &line);
    buffer_printf(&line, "%s on %s, %s mean, %s on %s, the slowest", say_duration(useful->min).text,
                  say_member(page, balance, useful->least).text, say_duration(useful->mean).text,
                  say_duration(useful->max).text, say_member(page, balance, useful->most).text);
    put_line(page, " Work        ", &line);
    if (balance->waiting.length > 0) {
        const struct site_spread *longest = BUFFER_ITEMS(&balance->waiting, struct site_spread);

        buffer_printf(&line, "most in %s, where %s waited longest and %s least",
                      profile_site_at(page->profile, longest->site)->name,
                      say_member(page, balance, longest->self.most).text,
                      say_member(page, balance, longest->self.least).text);
        put_line(page, " Waiting     ", &line);
    }
    if (peak->members > 0) {
        buffer_printf(&line, "%s on %s, %s mean, %s on %s", say_bytes((double)peak->min).text,
                      say_member(page, balance, peak->least).text, say_bytes((double)peak->mean).text,
                      say_bytes((double)peak->max).text, say_member(page, balance, peak->most).text);
        put_line(page, " Peak memory ", &line);
    }
    if (page->summary.clock_error_ns > 0) {
        buffer_printf(&line, "aligned to within %s", say_duration(page->summary.clock_error_ns).text);
        put_line(page, " Clocks      ", &line);
    }
    buffer_free(&line);
}

struct spread_table {
    const struct page *page;
    const struct balance *balance;
    const struct buffer *rows;
    struct phrase cells[6];
};

static void describe_spread(void *context, size_t index, struct table_row *out)
{
    struct spread_table *table = context;
    const struct site_spread *row = &BUFFER_ITEMS(table->rows, struct site_spread)[index];
    const uint64_t times[] = {row->lost_ns, row->self.min, row->self.mean, row->self.max};

    for (size_t column = 0; column < COUNT_OF(times); column++)
        table->cells[column] = say_duration(times[column]);
    table->cells[4] = say_member(table->page, table->balance, row->self.most);
    table->cells[5] = say_member(table->page, table->balance, row->self.least);
    for (size_t column = 0; column < COUNT_OF(table->cells); column++)
        out->cells[column] = table->cells[column].text;
    out->name = profile_site_at(table->page->profile, row->site)->name;
}

/* Returns how many rows it left out. */
static size_t put_spreads(struct page *page, const struct balance *balance, const struct buffer *rows)
{
    bool working = rows == &balance->working;
    size_t count = BUFFER_COUNT(rows, struct site_spread),
           shown = page->options->wide ? count : LESSER(count, SPREAD_ROWS);

    if (count > 0)
        put_table(page, &(struct table){
                            .columns = {{working ? "lost" : NULL, 0},
                                        {"min", 1},
                                        {"mean", 0},
                                        {"max", 0},
                                        {working ? "slowest" : "longest", 0},
                                        {working ? NULL : "shortest", 2}},
                            .name_heading = working ? "self time in" : "waiting in",
                            .row_count = shown,
                            .describe = describe_spread,
                            .context = &(struct spread_table){.page = page, .balance = balance, .rows = rows},
                        });
    return count - shown;
}

void put_balance(struct page *page)
{
    struct balance balance;
    char heading[64];

    page->out.failed |= balance_find(&balance, page->profile, page->options->selection.filter) != 0;

    /* Threads that share no work have no efficiency to speak of. */
    bool one_job = balance.members > 0 && (balance.of_ranks || page->profile->teams.length > 0);

    if (one_job || balance.working.length > 0) {
        snprintf(heading, sizeof heading, "Balance of %" PRIu64 " %s", balance.members,
                 balance.of_ranks ? "ranks" : "threads");
        put_heading(page, heading);
        if (one_job)
            put_efficiency(page, &balance);

        size_t left_out = put_spreads(page, &balance, &balance.working);

        end_section(page, left_out + put_spreads(page, &balance, &balance.waiting));
    }
    balance_free(&balance);
}

struct team_table {
    const struct page *page;
    struct buffer rows;
    struct phrase cells[8];
};

static void describe_team(void *context, size_t index, struct table_row *out)
{
    struct team_table *table = context;
    const struct team_row *row = &BUFFER_ITEMS(&table->rows, struct team_row)[index];
    const struct phrase cells[] = {say_duration(row->fields[TEAM_LOST_NS]),
                                   say_percent(row->lost_percent),
                                   say_count(row->fields[TEAM_RUNS]),
                                   say_count(row->fields[TEAM_MEMBERS]),
                                   say_count(row->fields[TEAM_SHORT_RUNS]),
                                   say_duration(row->mean_slowest_ns),
                                   say_duration(row->fields[TEAM_LONGEST_NS]),
                                   row->worst_member == NO_INDEX ? (struct phrase){""} : say_count(row->worst_member)};

    for (size_t column = 0; column < COUNT_OF(cells); column++) {
        table->cells[column] = cells[column];
        out->cells[column] = table->cells[column].text;
    }
    out->name = profile_path_name(table->page->profile, row->path);
}

void put_teams(struct page *page)
{
    struct team_table context = {.page = page};
    bool any_short = false;

    teams_select(&context.rows, page->profile, page->options->selection.filter);

    size_t count = BUFFER_COUNT(&context.rows, struct team_row), shown = items_to_show(page, count);

    for (size_t index = 0; index < shown; index++)
        any_short |= BUFFER_ITEMS(&context.rows, struct team_row)[index].fields[TEAM_SHORT_RUNS] > 0;
    if (count > 0) {
        put_heading(page, "Teams");
        put_table(page, &(struct table){.columns = {{"lost", 0},
                                                    {"share", 0},
                                                    {"runs", 0},
                                                    {"size", 1},
                                                    {any_short ? "unfinished" : NULL, 0},
                                                    {"slowest", 0},
                                                    {"longest", 2},
                                                    {"by member", 0}},
                                        .name_heading = "operation",
                                        .row_count = shown,
                                        .describe = describe_team,
                                        .context = &context});
        end_section(page, count - shown);
    }
    page->out.failed |= context.rows.failed;
    buffer_free(&context.rows);
}
