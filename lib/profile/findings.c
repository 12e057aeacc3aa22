#include "profile/findings.h"

#include "profile/balance.h"
#include "profile/deadlines.h"
#include "profile/inference.h"

#define MOST_DEADLINES 3
#define UNEVEN_PERCENT 10    /* above the mean, or lost by a team */
#define NOTICEABLE_PERCENT 5 /* of the run */
#define WAITING_PERCENT 10
#define UNSEEN_PERCENT 25
#define TAIL_RATIO 5
#define SHORTEST_TAIL_NS 10000 /* an interrupt takes less */
#define TAIL_SPANS 3           /* fewer are outliers, not a tail */
#define SMALL_COSTS 10         /* a span under so many times the cost of measuring it is too small */
#define SMALL_SPANS 1000

struct finder {
    const struct profile *profile;
    const struct summary *summary;
    const struct rows *sites; /* the most self time first */
    struct buffer *findings;
};

static void add(const struct finder *finder, struct finding finding)
{
    buffer_append(finder->findings, &finding, sizeof finding);
}

static lapse_kind kind_of(const struct finder *finder, const struct row *row)
{
    return profile_site_at(finder->profile, row->site)->kind;
}

static void find_killed(const struct finder *finder)
{
    const struct profile *profile = finder->profile;
    const struct life *whole = &finder->summary->life;
    struct finding finding = {FINDING_KILLED, NO_INDEX, .figure = whole->status};

    if (whole->ending != ENDING_SIGNAL)
        return;
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, threads, thread) && finding.site == NO_INDEX; index++) {
        const struct profile_thread *thread = profile_thread_at(profile, index);
        const struct life *life = &profile_process_at(profile, thread->process)->life;

        if (life->ending != ENDING_SIGNAL || life->status != whole->status || thread->thread_id != life->pid ||
            thread->frame_count == 0)
            continue;

        const struct profile_frame *frames = PROFILE_ITEMS(profile, frames, frame) + thread->first_frame;

        finding.site = profile_path_at(profile, frames[thread->frame_count - 1].path)->site;
        finding.time_ns = frames[thread->frame_count - 1].open_ns;
    }
    add(finder, finding);
}

/* The sites that missed most; or, if none missed, the one that came nearest. */
static int find_deadlines(const struct finder *finder)
{
    struct buffer rows = {0};
    struct finding nearest = {0};
    int error = deadlines_select(&rows, finder->profile, NULL);
    size_t late_sites = 0;

    for (size_t index = 0; index < BUFFER_COUNT(&rows, struct deadline_row); index++) {
        const struct deadline_row *row = &BUFFER_ITEMS(&rows, struct deadline_row)[index];
        const struct sums *sums = &row->figures.sums;
        uint64_t deadline_ns = profile_site_at(finder->profile, row->site)->deadline_ns;
        struct finding finding = {sums->missed > 0 ? FINDING_MISSED : FINDING_MET,
                                  row->site,
                                  .figure =
                                      sums->missed > 0 ? (double)sums->missed : percent_of(sums->max_ns, deadline_ns),
                                  .count = sums->count,
                                  .time_ns = sums->max_ns,
                                  .usual_ns = deadline_ns};

        if (sums->missed > 0 && late_sites++ < MOST_DEADLINES)
            add(finder, finding);
        else if (sums->missed == 0 && finding.figure >= nearest.figure)
            nearest = finding;
    }
    if (late_sites == 0 && nearest.count > 0)
        add(finder, nearest);
    buffer_free(&rows);
    return error;
}

/* Of the model that generated the most. */
static int find_tokens(const struct finder *finder)
{
    struct inference inference;
    struct finding most = {0};
    int error = inference_select(&inference, finder->profile, NULL);

    for (size_t index = 0; !error && index < inference_count(&inference); index++) {
        const struct llm_model *model = inference_model(&inference, index);

        if (model->steps[LLM_DECODE].tokens > 0 && model->decode_tokens > most.count)
            most = (struct finding){FINDING_TOKENS,
                                    profile_path_at(finder->profile, model->path)->site,
                                    .figure = model->steps[LLM_DECODE].tokens_per_second,
                                    .count = model->decode_tokens,
                                    .time_ns = model->durations[LLM_FIRST_TOKEN].figures.p50_ns,
                                    .usual_ns = model->durations[LLM_BETWEEN_TOKENS].figures.p50_ns};
    }
    if (most.count > 0)
        add(finder, most);
    inference_free(&inference);
    return error;
}

/* Waiting is nobody's cost, and async spans overlap, so only those of a GPU are compared, among themselves. */
static void find_top_cost(const struct finder *finder, enum finding_kind kind)
{
    const struct row *top = NULL;
    uint128 all_ns = 0;

    for (size_t index = 0; index < rows_count(finder->sites); index++) {
        const struct row *row = row_at(finder->sites, index);
        bool on_gpu = row->figures.async && kind_of(finder, row) == LAPSE_GPU;

        if (kind == FINDING_TOP_GPU ? !on_gpu : row->figures.async)
            continue;
        all_ns += row->figures.shown_self_ns;
        top = top || kind_of(finder, row) == LAPSE_WAIT ? top : row;
    }
    if (top && top->figures.shown_self_ns > 0)
        add(finder, (struct finding){kind, top->site, .figure = percent_of(top->figures.shown_self_ns, all_ns),
                                     .count = top->figures.sums.count + top->figures.sums.open,
                                     .time_ns = top->figures.shown_self_ns});
}

static bool is_uneven(const struct balance *balance, const struct spread *spread)
{
    uint64_t lost_ns = spread->max - spread->mean;

    return percent_of(lost_ns, spread->mean) >= UNEVEN_PERCENT &&
           percent_of(lost_ns, balance->elapsed_ns) >= NOTICEABLE_PERCENT;
}

static void add_imbalance(const struct finder *finder, const struct balance *balance, uint32_t site,
                          const struct spread *spread)
{
    const struct profile *profile = finder->profile;

    add(finder, (struct finding){FINDING_IMBALANCE, site,
                                 .member = balance->of_ranks ? PROFILE_ITEMS(profile, ranks, rank)[spread->most].rank
                                                             : profile_thread_at(profile, spread->most)->thread_id,
                                 .figure = percent_of(spread->max - spread->mean, spread->mean),
                                 .count = spread->members, .time_ns = spread->max, .usual_ns = spread->mean});
}

/* Threads often have different jobs, so they are compared only site by site. */
static void find_imbalance(const struct finder *finder, const struct balance *balance)
{
    const struct site_spread *worst = BUFFER_ITEMS(&balance->working, struct site_spread);
    bool in_all = balance->of_ranks && is_uneven(balance, &balance->useful);
    bool in_site = balance->working.length > 0 && is_uneven(balance, &worst->self);

    if (in_site && (!in_all || worst->lost_ns >= (balance->useful.max - balance->useful.mean) / 2))
        add_imbalance(finder, balance, worst->site, &worst->self);
    else if (in_all)
        add_imbalance(finder, balance, NO_INDEX, &balance->useful);
}

static void find_uneven_team(const struct finder *finder)
{
    struct buffer rows = {0};

    teams_select(&rows, finder->profile, NULL);
    for (size_t index = 0; index < BUFFER_COUNT(&rows, struct team_row); index++) {
        const struct team_row *row = &BUFFER_ITEMS(&rows, struct team_row)[index];
        uint64_t lost_ns = row->fields[TEAM_LOST_NS];

        if (row->lost_percent < UNEVEN_PERCENT ||
            percent_of(lost_ns / GREATER(row->fields[TEAM_MEMBERS], 1), finder->summary->whole_ns) < NOTICEABLE_PERCENT)
            continue;
        add(finder, (struct finding){FINDING_TEAM, profile_path_at(finder->profile, row->path)->site,
                                     .figure = row->lost_percent, .count = row->fields[TEAM_RUNS], .time_ns = lost_ns});
        break;
    }
    finder->findings->failed |= rows.failed;
    buffer_free(&rows);
}

static void find_waiting(const struct finder *finder, const struct balance *balance)
{
    const struct site_spread *longest = BUFFER_ITEMS(&balance->waiting, struct site_spread);

    if (balance->of_ranks && balance->waiting.length > 0 && 100 - balance->efficiency >= WAITING_PERCENT)
        add(finder, (struct finding){FINDING_WAITING, longest->site, .figure = 100 - balance->efficiency,
                                     .count = balance->members, .time_ns = longest->self.mean});
}

/* A tail counts if its spans take at least 1% of the run. A parent has its child's tail, but a milder one. */
static void weigh_tail(const struct finder *finder, const struct row *row, uint64_t one_in, uint64_t tail_ns,
                       struct finding *heaviest)
{
    uint64_t spans = row->figures.sums.timed / one_in, median_ns = GREATER(row->figures.p50_ns, 1);
    double ratio = (double)tail_ns / (double)median_ns;
    uint128 beyond_median_ns =
        GREATER((uint128)subtract_or_zero(row->figures.mean_ns, median_ns) * row->figures.sums.timed,
                (uint128)subtract_or_zero(tail_ns, median_ns) * spans);

    if (spans >= TAIL_SPANS && tail_ns >= SHORTEST_TAIL_NS && ratio >= TAIL_RATIO && ratio > heaviest->figure &&
        percent_of(beyond_median_ns, finder->summary->whole_ns) >= 1)
        *heaviest = (struct finding){FINDING_TAIL,    row->site,          .figure = ratio,
                                     .count = one_in, .time_ns = tail_ns, .usual_ns = median_ns};
}

static void find_tail(const struct finder *finder)
{
    struct finding common = {0}, rare = {0};

    for (size_t index = 0; index < rows_count(finder->sites); index++) {
        const struct row *row = row_at(finder->sites, index);

        if (kind_of(finder, row) != LAPSE_WAIT) {
            weigh_tail(finder, row, 100, row->figures.p99_ns, &common);
            weigh_tail(finder, row, 1000, row->figures.p999_ns, &rare);
        }
    }
    if (common.count > 0 || rare.count > 0)
        add(finder, common.count > 0 ? common : rare);
}

/* Names the most frequent, since it costs the most. An async span may have been timed by other means. */
static void find_too_small(const struct finder *finder)
{
    uint64_t cost_ns = finder->summary->cost.ns / GREATER(finder->summary->spans, 1);
    struct finding smallest = {0};

    for (size_t index = 0; index < rows_count(finder->sites); index++) {
        const struct row *row = row_at(finder->sites, index);
        uint64_t spans = row->figures.sums.timed;

        if (!row->figures.async && row->figures.mean_ns / SMALL_COSTS < cost_ns && spans >= SMALL_SPANS &&
            spans > smallest.count)
            smallest = (struct finding){FINDING_TOO_SMALL, row->site, .figure = (double)row->figures.mean_ns,
                                        .count = spans, .usual_ns = cost_ns};
    }
    if (smallest.count > 0)
        add(finder, smallest);
}

static void find_unseen(const struct finder *finder)
{
    const struct thread_summary *lead = &finder->summary->lead;
    double percent = percent_of(lead->outside_ns, lead->life_ns);

    if (lead->in_spans_ns > 0 && percent >= UNSEEN_PERCENT)
        add(finder, (struct finding){FINDING_UNSEEN, NO_INDEX, .figure = percent, .time_ns = lead->outside_ns});
}

int findings_list(struct buffer *findings, const struct profile *profile, const struct summary *summary,
                  const struct rows *sites)
{
    struct finder finder = {.profile = profile, .summary = summary, .sites = sites, .findings = findings};
    struct balance balance;
    bool failed = balance_find(&balance, profile, NULL) != 0;

    find_killed(&finder);
    failed |= find_deadlines(&finder) != 0;
    failed |= find_tokens(&finder) != 0;
    find_top_cost(&finder, FINDING_TOP_COST);
    find_top_cost(&finder, FINDING_TOP_GPU);
    find_imbalance(&finder, &balance);
    find_uneven_team(&finder);
    find_waiting(&finder, &balance);
    find_tail(&finder);
    find_too_small(&finder);
    find_unseen(&finder);
    balance_free(&balance);
    return failed || findings->failed ? -ENOMEM : 0;
}
