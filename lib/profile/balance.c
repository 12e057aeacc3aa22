#include "profile/balance.h"

#include "profile/order.h"
#include "profile/ranks.h"
#include "text/words.h"

static void spread_add(struct spread *spread, uint32_t member, uint64_t value)
{
    if (spread->members == 0 || value < spread->min) {
        spread->min = value;
        spread->least = member;
    }
    if (spread->members == 0 || value > spread->max) {
        spread->max = value;
        spread->most = member;
    }
    spread->sum += value;
    spread->mean = narrow_or_max(spread->sum / ++spread->members);
}

uint64_t rank_useful_ns(const struct profile_rank *rank)
{
    return subtract_or_zero(rank->life.wall_ns, rank->communication_ns + rank->wait_ns + rank->setup_ns);
}

static bool is_waiting(const struct profile_site *site)
{
    return site->kind == LAPSE_WAIT || site->kind == LAPSE_COMMUNICATION;
}

/* Ranks come in order, so one that was passed over had none of the site. */
static void pad_to(struct spread *spread, uint64_t members)
{
    if (spread->members >= members)
        return;
    spread_add(spread, (uint32_t)spread->members, 0);
    spread->members = members;
    spread->mean = narrow_or_max(spread->sum / GREATER(members, 1));
}

static void add_ranks(struct balance *balance, const struct profile *profile, struct spread *sites,
                      struct buffer *stakes)
{
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, ranks, rank); index++) {
        const struct profile_rank *rank = &PROFILE_ITEMS(profile, ranks, rank)[index];

        spread_add(&balance->useful, index, rank_useful_ns(rank));
        if (rank->life.peak_bytes > 0)
            spread_add(&balance->peak_bytes, index, rank->life.peak_bytes);
        balance->elapsed_ns = GREATER(balance->elapsed_ns, subtract_or_zero(rank->life.wall_ns, rank->setup_ns));
        rank_stakes(profile, rank, stakes);
        for (size_t at = 0; at < BUFFER_COUNT(stakes, struct profile_stake); at++) {
            const struct profile_stake *stake = &BUFFER_ITEMS(stakes, struct profile_stake)[at];

            pad_to(&sites[stake->site], index);
            spread_add(&sites[stake->site], index, stake->self_ns);
        }
    }
    for (uint32_t site = 0; site < PROFILE_COUNT(profile, sites, site); site++)
        pad_to(&sites[site], PROFILE_COUNT(profile, ranks, rank));
}

/* A main thread is taken to be at work outside its spans too; any other only inside them. */
static void add_threads(struct balance *balance, const struct profile *profile, struct spread *sites,
                        struct buffer *stakes)
{
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, threads, thread); index++) {
        const struct profile_thread *thread = profile_thread_at(profile, index);
        const struct life *life = &profile_process_at(profile, thread->process)->life;
        struct thread_summary own = summarise_thread(profile, index);
        uint64_t useful_ns =
            thread->thread_id == life->pid ? GREATER(thread->end_ns, own.in_spans_ns) : own.in_spans_ns;

        if (thread->thread_id == 0 || own.in_spans_ns == 0)
            continue;
        thread_stakes(profile, index, stakes);
        for (size_t at = 0; at < BUFFER_COUNT(stakes, struct profile_stake); at++) {
            const struct profile_stake *stake = &BUFFER_ITEMS(stakes, struct profile_stake)[at];

            useful_ns =
                subtract_or_zero(useful_ns, is_waiting(profile_site_at(profile, stake->site)) ? stake->self_ns : 0);
            if (stake->count > 0)
                spread_add(&sites[stake->site], index, stake->self_ns);
        }
        spread_add(&balance->useful, index, useful_ns);
        balance->elapsed_ns = GREATER(balance->elapsed_ns, life->wall_ns);
    }
}

static int most_lost_first(const void *left, const void *right)
{
    const struct site_spread *a = left, *b = right;

    return a->lost_ns != b->lost_ns ? ORDER_OF(b->lost_ns, a->lost_ns) : ORDER_OF(a->site, b->site);
}

static int longest_first(const void *left, const void *right)
{
    const struct site_spread *a = left, *b = right;

    return a->self.mean != b->self.mean ? ORDER_OF(b->self.mean, a->self.mean) : ORDER_OF(a->site, b->site);
}

static void list_sites(struct balance *balance, const struct profile *profile, const struct spread *sites,
                       const char *filter)
{
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, sites, site); index++) {
        const struct profile_site *site = profile_site_at(profile, index);
        struct site_spread row = {index, sites[index], sites[index].max - sites[index].mean};
        bool is_setup = site->kind == LAPSE_DRIVER && strcmp(site->category, MPI_CATEGORY) == 0;

        if (row.self.members > 1 && row.self.max > 0 && !is_setup && (!filter || word_matches(filter, site->name)))
            buffer_append(is_waiting(site) ? &balance->waiting : &balance->working, &row, sizeof row);
    }
    buffer_sort(&balance->working, sizeof(struct site_spread), most_lost_first);
    buffer_sort(&balance->waiting, sizeof(struct site_spread), longest_first);
}

int balance_find(struct balance *balance, const struct profile *profile, const char *filter)
{
    struct buffer spreads = {0}, stakes = {0};
    struct spread *sites = buffer_grow(&spreads, PROFILE_COUNT(profile, sites, site) * sizeof *sites);

    *balance = (struct balance){.of_ranks = PROFILE_COUNT(profile, ranks, rank) > 1};
    if (!sites)
        return -ENOMEM;
    if (balance->of_ranks || PROFILE_COUNT(profile, threads, thread) > 1)
        (balance->of_ranks ? add_ranks : add_threads)(balance, profile, sites, &stakes);
    if (balance->useful.members > 1) {
        balance->members = balance->useful.members;
        balance->elapsed_ns = GREATER(balance->elapsed_ns, balance->useful.max);
        balance->load_balance = percent_of(balance->useful.mean, balance->useful.max);
        balance->communication = percent_of(balance->useful.max, balance->elapsed_ns);
        balance->efficiency = percent_of(balance->useful.mean, balance->elapsed_ns);
        list_sites(balance, profile, sites, filter);
    }
    bool failed = stakes.failed || balance->working.failed || balance->waiting.failed;

    buffer_free(&spreads);
    buffer_free(&stakes);
    return failed ? -ENOMEM : 0;
}

void balance_free(struct balance *balance)
{
    buffer_free(&balance->working);
    buffer_free(&balance->waiting);
}

static int team_most_lost_first(const void *left, const void *right)
{
    const struct team_row *a = left, *b = right;
    uint64_t a_ns = a->fields[TEAM_LOST_NS], b_ns = b->fields[TEAM_LOST_NS];

    return a_ns != b_ns ? ORDER_OF(b_ns, a_ns) : ORDER_OF(a->path, b->path);
}

void teams_select(struct buffer *rows, const struct profile *profile, const char *filter)
{
    const struct profile_team *teams = PROFILE_ITEMS(profile, teams, team);
    struct buffer order = {0};

    for (size_t index = 0; index < PROFILE_COUNT(profile, teams, team); index++)
        if (!filter || word_matches(filter, profile_path_name(profile, teams[index].path)))
            order_add(&order, teams[index].path, index);
    for (struct order_group group = {0}; order_next(&order, &group);) {
        struct team_row row = {.path = (uint32_t)group.items[0].key, .worst_member = NO_INDEX};
        uint64_t fields[TEAM_FIELDS] = {0}, most_ns = 0;

        for (size_t at = 0; at < group.count; at++)
            team_fields_add(fields, &teams[group.items[at].index]);
        for (uint32_t member = 0; member < TEAM_NAMED_MEMBERS; member++) {
            row.worst_member = fields[TEAM_CAUSED_NS + member] > most_ns ? member : row.worst_member;
            most_ns = GREATER(most_ns, fields[TEAM_CAUSED_NS + member]);
        }
        memcpy(row.fields, fields, sizeof row.fields);
        row.mean_slowest_ns = fields[TEAM_SLOWEST_NS] / GREATER(fields[TEAM_RUNS], 1);
        row.lost_percent = percent_of(fields[TEAM_LOST_NS], (uint128)fields[TEAM_LOST_NS] + fields[TEAM_WORK_NS]);
        buffer_append(rows, &row, sizeof row);
    }
    buffer_sort(rows, sizeof(struct team_row), team_most_lost_first);
    rows->failed |= order.failed;
    buffer_free(&order);
}
