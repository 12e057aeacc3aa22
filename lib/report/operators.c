/* The text tables of the operators in one kind of step. */
#include <stdio.h>

#include "report/inference.h"
#include "report/table.h"
#include "report/units.h"

/* Without --wide. There are three such tables for each kind of step. */
#define USUAL_ROWS 8

enum {
    SHARE,
    EACH_STEP,
    RUNS,
    SLOWEST,
    THREADS,
    WAITED,
    WAITED_SHARE,
    COLUMNS
};

struct operator_table {
    struct buffer rows, name;
    enum operator_grouping grouping;
    struct phrase cells[COLUMNS];
};

static void name_row(struct buffer *name, const struct operator_row *row, enum operator_grouping grouping)
{
    if (grouping != OPERATORS_BY_TYPE)
        buffer_add(name, *row->role ? row->role : "(unnamed)");
    if (grouping == OPERATORS_BY_ROLE)
        return;
    if (grouping == OPERATORS_EACH && row->layer != NO_INDEX)
        buffer_printf(name, "-%u", row->layer);
    buffer_printf(name, "%s%s", grouping == OPERATORS_EACH ? " " : "", row->type);
    if (*row->backend && strcmp(row->backend, "CPU") != 0)
        buffer_printf(name, " on %s", row->backend);
    if (grouping == OPERATORS_EACH && *row->shape)
        buffer_printf(name, ": %s", row->shape);
}

static void describe_operator(void *context, size_t index, struct table_row *out)
{
    struct operator_table *table = context;
    const struct operator_row *row = &BUFFER_ITEMS(&table->rows, struct operator_row)[index];
    struct phrase *cells = table->cells, unseen = {"?"};

    memset(cells, 0, sizeof table->cells);
    cells[SHARE] = say_percent(row->percent);
    cells[EACH_STEP] = say_duration(row->each_step_ns);
    cells[RUNS] = say_count(row->fields[OPERATOR_RUNS]);
    if (row->fields[OPERATOR_MOST_THREADS] > 0) {
        snprintf(cells[THREADS].text, sizeof cells[THREADS].text, "%.4g", row->mean_finished);
        cells[SLOWEST] = row->sees_waiting ? say_duration(row->mean_slowest_ns) : unseen;
        cells[WAITED] = row->sees_waiting ? say_duration(row->fields[OPERATOR_WAITED_NS]) : unseen;
        cells[WAITED_SHARE] = row->sees_waiting ? say_percent(row->waited_percent) : unseen;
    }
    for (size_t column = 0; column < COLUMNS; column++)
        out->cells[column] = cells[column].text;
    table->name.length = 0;
    name_row(&table->name, row, table->grouping);
    out->name = buffer_text(&table->name);
    out->remark = row->launch ? " [launch]" : "";
}

static void put_layers(struct page *page, const struct buffer *rows, struct buffer *line)
{
    for (size_t index = 0; index < BUFFER_COUNT(rows, struct operator_row); index++) {
        const struct operator_row *row = &BUFFER_ITEMS(rows, struct operator_row)[index];

        buffer_add(line, index > 0 ? ", " : "");
        if (row->layer == NO_INDEX)
            buffer_add(line, "none");
        else
            buffer_printf(line, "%u", row->layer);
        buffer_printf(line, "=%s", say_percent(row->percent).text);
    }
    put_line(page, " By layer  ", line);
}

/* Returns how many rows it left out. */
static size_t put_rows(struct page *page, struct operator_table *table)
{
    static const char *const headings[] = {"by type", "by role", "", "operator, and its first shapes"};
    size_t count = BUFFER_COUNT(&table->rows, struct operator_row);
    size_t shown = page->options->wide ? count : LESSER(count, USUAL_ROWS);
    bool team = false;

    for (size_t index = 0; index < count; index++)
        team |= BUFFER_ITEMS(&table->rows, struct operator_row)[index].fields[OPERATOR_MOST_THREADS] > 1;
    put_table(page, &(struct table){.columns = {{"share", 0},
                                                {"a step", 0},
                                                {"runs", 3},
                                                {"slowest", 1},
                                                {"threads", 4},
                                                {team ? "waited" : NULL, 2},
                                                {team ? "waited%" : NULL, 0}},
                                    .name_heading = headings[table->grouping],
                                    .row_count = shown,
                                    .describe = describe_operator,
                                    .context = table});
    return count - shown;
}

void put_operators(struct page *page, const struct llm_model *model, enum llm_measure kind)
{
    struct operator_table table = {0};
    struct buffer line = {0};
    size_t left_out = 0;

    for (table.grouping = 0; table.grouping < OPERATOR_GROUPINGS && !page->error; table.grouping++) {
        table.rows.length = 0;
        page->error = operators_select(&table.rows, page->profile, model, kind, table.grouping);
        if (table.rows.length == 0)
            break;
        if (table.grouping == OPERATORS_BY_TYPE) {
            buffer_printf(&line, "Operators in %s steps", llm_kind_word(kind));
            put_heading(page, buffer_text(&line));
            line.length = 0;
        }
        if (table.grouping == OPERATORS_BY_LAYER)
            put_layers(page, &table.rows, &line);
        else
            left_out += put_rows(page, &table);
        end_section(page, table.grouping == OPERATORS_EACH ? left_out : 0);
    }
    page->out.failed |= table.name.failed;
    buffer_free(&table.rows);
    buffer_free(&table.name);
    buffer_free(&line);
}
