#include "profile/interval.h"

#include <stdlib.h>

#include "format/writer.h"
#include "profile/summary.h"
#include "text/hash.h"

/* An index means nothing in another profile, so things are matched by 64-bit hashes of what identifies them. */

static uint64_t process_key(const struct profile *profile, uint32_t process)
{
    /* After a reset it is as good as a new one. */
    return hash_mix(hash_mix(1, profile_process_at(profile, process)->id),
                    profile_process_at(profile, process)->reset_ns);
}

static uint64_t thread_key(const struct profile *profile, const struct profile_thread *thread)
{
    return hash_mix(hash_mix(process_key(profile, thread->process), thread->thread_id), thread->start_ns);
}

static bool make_path_keys(struct buffer *out, const struct profile *profile)
{
    uint64_t *keys = buffer_grow(out, PROFILE_COUNT(profile, paths, path) * sizeof *keys);

    for (uint32_t index = 0; keys && index < PROFILE_COUNT(profile, paths, path); index++) {
        const struct profile_path *path = profile_path_at(profile, index);

        keys[index] = hash_mix(path->parent == NO_INDEX ? 1 : keys[path->parent],
                               site_hash(profile_site_at(profile, path->site)));
    }
    return keys != NULL;
}

static const struct profile_node *node_at(const struct profile *profile, size_t index)
{
    return &PROFILE_ITEMS(profile, nodes, node)[index];
}

static const struct profile_site *site_of(const struct profile *profile, const struct profile_node *node)
{
    return profile_site_at(profile, profile_path_at(profile, node->path)->site);
}

static uint128 growth(uint128 earlier, uint128 later)
{
    return later - LESSER(later, earlier);
}

static double per_second(uint128 amount, uint64_t length_ns)
{
    return length_ns ? (double)amount * (double)NS_PER_S / (double)length_ns : 0;
}

/* ---- The earlier reading ---- */

struct baseline {
    const struct profile *profile;
    struct buffer path_keys;
    struct map threads; /* by key; without those of a process that has been reset */
};

static uint64_t *count_spans_by_process(const struct profile *profile)
{
    uint64_t *spans = calloc(PROFILE_COUNT(profile, processes, process) + 1, sizeof *spans);

    for (size_t index = 0; spans && index < PROFILE_COUNT(profile, nodes, node); index++)
        spans[profile_thread_at(profile, node_at(profile, index)->thread)->process] +=
            node_at(profile, index)->sums.count;
    return spans;
}

static bool find_baseline(struct baseline *baseline, const struct profile *later)
{
    const struct profile *earlier = baseline->profile;
    uint64_t *earlier_spans = count_spans_by_process(earlier), *later_spans = count_spans_by_process(later);
    struct map processes = {0};
    bool counted = earlier_spans && later_spans;

    for (uint32_t index = 0; index < PROFILE_COUNT(later, processes, process); index++)
        map_set(&processes, process_key(later, index), index);
    for (uint32_t index = 0; counted && index < PROFILE_COUNT(earlier, threads, thread); index++) {
        const struct profile_thread *thread = profile_thread_at(earlier, index);
        uint32_t process = map_get(&processes, process_key(earlier, thread->process));
        bool gone_or_reset = process == NO_INDEX || later_spans[process] < earlier_spans[thread->process];

        if (!gone_or_reset)
            map_set(&baseline->threads, thread_key(earlier, thread), index);
    }
    bool found = counted && !processes.failed && !baseline->threads.failed;

    map_free(&processes);
    free(earlier_spans);
    free(later_spans);
    return found && make_path_keys(&baseline->path_keys, earlier);
}

/* ---- Histograms ---- */

/* All zero between uses. Buckets from `first` up to `end` may be in use. */
struct difference {
    unsigned first, end;
    uint64_t surplus[HISTOGRAM_BUCKETS], debt[HISTOGRAM_BUCKETS];
};

static void add_buckets(struct difference *difference, uint64_t *counts, struct cursor histogram)
{
    unsigned bucket = 0;

    for (uint64_t left = take_number(&histogram); left > 0; left--) {
        bucket += (unsigned)take_number(&histogram);
        counts[bucket] += take_number(&histogram);
        difference->first = difference->end ? LESSER(difference->first, bucket) : bucket;
        difference->end = GREATER(difference->end, bucket + 1);
    }
}

static void pay(struct difference *difference, unsigned debtor, unsigned payer)
{
    if (payer < difference->first || payer >= difference->end)
        return;

    uint64_t paid = LESSER(difference->debt[debtor], difference->surplus[payer]);

    difference->debt[debtor] -= paid;
    difference->surplus[payer] -= paid;
}

/* As the clock's rate is refined, old spans may move to the next bucket. What is missing from its own bucket is taken
 * from the nearest, or last week's worst span would show up as new. */
static void settle_debts(struct difference *difference)
{
    for (unsigned bucket = difference->first; bucket < difference->end; bucket++)
        pay(difference, bucket, bucket);
    for (unsigned bucket = difference->first; bucket < difference->end; bucket++) {
        for (unsigned away = 1; difference->debt[bucket] > 0 && away < difference->end - difference->first; away++) {
            pay(difference, bucket, bucket + away);
            pay(difference, bucket, bucket - away);
        }
        difference->debt[bucket] = 0;
    }
}

/* Writes the surplus in the file's coding, and narrows the range in `sums` to it. */
static void put_surplus(struct writer *writer, struct difference *difference, struct sums *sums)
{
    uint64_t used = 0, least_ns = 0;
    unsigned previous = 0;

    for (unsigned bucket = difference->first; bucket < difference->end; bucket++)
        used += difference->surplus[bucket] > 0;
    put_number(writer, used);
    for (unsigned bucket = difference->first; bucket < difference->end; bucket++) {
        if (difference->surplus[bucket] == 0)
            continue;
        put_number(writer, bucket - previous);
        put_number(writer, difference->surplus[bucket]);
        least_ns = least_ns ? least_ns : bucket_middle(bucket);
        difference->surplus[bucket] = 0;
        previous = bucket;
    }
    sums->max_ns = LESSER(GREATER(bucket_middle(previous), sums->min_ns), sums->max_ns);
    sums->min_ns = LESSER(GREATER(least_ns, sums->min_ns), sums->max_ns);
    difference->first = difference->end = 0;
}

/* ---- Nodes ----
 *
 * A path is subtracted over all the threads of a process, since an ended thread's spans may move to the shared row. */

struct term {
    uint64_t key;
    const struct profile_node *node;
    uint64_t threads;
    bool later;
};

static void add_terms(struct buffer *terms, const struct profile *profile, const struct profile_thread *thread,
                      const struct buffer *path_keys, bool later)
{
    uint64_t process = process_key(profile, thread->process);

    for (size_t index = thread->first_node; index < thread->first_node + thread->node_count; index++) {
        const struct profile_node *node = node_at(profile, index);
        uint64_t key = hash_mix(process + node->flags, BUFFER_ITEMS(path_keys, uint64_t)[node->path]);

        buffer_append(terms, &(struct term){key, node, GREATER(thread->threads, 1), later}, sizeof(struct term));
    }
}

static int by_key_later_first(const void *left, const void *right)
{
    const struct term *a = left, *b = right;

    return a->key != b->key ? ORDER_OF(a->key, b->key) : ORDER_OF(b->later, a->later);
}

static void add_sums(struct sums *sums, const struct sums *more)
{
    if (more->timed > 0) {
        sums->min_ns = sums->timed > 0 ? LESSER(sums->min_ns, more->min_ns) : more->min_ns;
        sums->max_ns = GREATER(sums->max_ns, more->max_ns);
    }
#define ADD(field) (sums->field += more->field)
    ADD(count), ADD(timed), ADD(fast_runs), ADD(missed), ADD(open), ADD(work);
    ADD(total_ns), ADD(self_ns), ADD(squares), ADD(open_ns), ADD(open_self_ns);
#undef ADD
    estimate_add(&sums->estimate, &more->estimate);
}

/* No more than `most_ns` can have passed, however old a span was when its figures were reset. */
static struct sums subtract_sums(const struct sums *earlier, const struct sums *later, uint128 most_ns)
{
    uint128 total_ns = growth(earlier->total_ns + earlier->open_ns, later->total_ns + later->open_ns);
    uint128 self_ns = growth(earlier->self_ns + earlier->open_self_ns, later->self_ns + later->open_self_ns);
    struct sums sums = *later;

#define SUBTRACT(field) (sums.field -= LESSER(sums.field, earlier->field))
    SUBTRACT(count), SUBTRACT(timed), SUBTRACT(fast_runs), SUBTRACT(missed), SUBTRACT(work);
    SUBTRACT(total_ns), SUBTRACT(self_ns), SUBTRACT(squares);
    SUBTRACT(estimate.runs), SUBTRACT(estimate.samples), SUBTRACT(estimate.ns);
#undef SUBTRACT
    sums.estimate.ns = LESSER(sums.estimate.ns, sums.total_ns);
    /* These wrap below zero for a span that began earlier and has ended, and come right when added to the totals. */
    sums.open_ns = LESSER(total_ns, most_ns) - sums.total_ns;
    sums.open_self_ns = LESSER(self_ns, most_ns) - sums.self_ns;
    return sums;
}

/* Sums are more exact than buckets, so they have the last word on the range. */
static void sharpen_range(struct sums *sums, const struct sums *earlier, const struct sums *later)
{
    if (sums->timed == 0) {
        sums->min_ns = sums->max_ns = 0;
        return;
    }
    uint64_t mean_ns = narrow_or_max((sums->total_ns - sums->estimate.ns) / sums->timed);

    if (later->max_ns > earlier->max_ns && bucket_of(later->max_ns) <= bucket_of(sums->max_ns) + 2)
        sums->max_ns = later->max_ns;
    sums->min_ns = sums->timed == 1 ? mean_ns : LESSER(sums->min_ns, mean_ns);
    sums->max_ns = sums->timed == 1 ? mean_ns : GREATER(sums->max_ns, mean_ns);
}

/* The terms have one key, and the first is of the later reading. */
static void subtract_group(struct interval *interval, struct writer *writer, struct difference *difference,
                           const struct term *terms, size_t count)
{
    struct sums earlier = {0}, later = {0};
    struct profile_node node = *terms->node;
    uint128 most_ns = 0;

    for (const struct term *term = terms; term < terms + count; term++) {
        add_sums(term->later ? &later : &earlier, &term->node->sums);
        most_ns += term->later ? (uint128)term->threads * interval->length_ns : 0;
    }
    bool reset = later.count < earlier.count || later.missed < earlier.missed;

    if (reset)
        earlier = (struct sums){0};
    if (node.flags & NODE_ASYNC)
        most_ns = growth(earlier.total_ns, later.total_ns) + (uint128)later.open * interval->length_ns;
    node.sums = subtract_sums(&earlier, &later, most_ns);
    for (const struct term *term = terms; node.sums.timed > 0 && term < terms + count; term++)
        if (term->later || !reset)
            add_buckets(difference, term->later ? difference->surplus : difference->debt, term->node->histogram);
    settle_debts(difference);
    put_surplus(writer, difference, &node.sums);
    sharpen_range(&node.sums, &earlier, &later);
    buffer_append(&interval->nodes, &node, sizeof node);
}

/* The histograms lie in the order of their nodes, and no longer move. */
static void point_at_histograms(struct interval *interval)
{
    const char *start = buffer_text(&interval->histograms);
    struct cursor rest = {.next = start, .end = start + interval->histograms.length};

    for (size_t index = 0; index < BUFFER_COUNT(&interval->nodes, struct profile_node); index++) {
        BUFFER_ITEMS(&interval->nodes, struct profile_node)[index].histogram = rest;
        for (uint64_t left = 2 * take_number(&rest); left > 0; left--)
            take_number(&rest);
    }
}

static void gather_terms(struct buffer *terms, const struct interval *interval, const struct baseline *baseline)
{
    for (uint32_t index = 0; index < PROFILE_COUNT(interval->profile, threads, thread); index++)
        add_terms(terms, interval->profile, profile_thread_at(interval->profile, index), &interval->path_keys, true);
    for (uint32_t index = 0; index < PROFILE_COUNT(baseline->profile, threads, thread); index++) {
        const struct profile_thread *thread = profile_thread_at(baseline->profile, index);

        if (map_get(&baseline->threads, thread_key(baseline->profile, thread)) != NO_INDEX)
            add_terms(terms, baseline->profile, thread, &baseline->path_keys, false);
    }
    buffer_sort(terms, sizeof(struct term), by_key_later_first);
}

static bool subtract_nodes(struct interval *interval, const struct baseline *baseline)
{
    struct difference *difference = calloc(1, sizeof *difference);
    struct writer writer = {0};
    struct buffer all = {0};

    gather_terms(&all, interval, baseline);

    const struct term *terms = BUFFER_ITEMS(&all, struct term);

    for (size_t first = 0, end = 0; difference && first < BUFFER_COUNT(&all, struct term); first = end) {
        while (end < BUFFER_COUNT(&all, struct term) && terms[end].key == terms[first].key)
            end++;
        if (terms[first].later)
            subtract_group(interval, &writer, difference, terms + first, end - first);
    }
    bool subtracted = difference && !all.failed && buffer_reserve(&writer.record, 1) && !interval->nodes.failed;

    interval->histograms = writer.record;
    if (subtracted)
        point_at_histograms(interval);
    buffer_free(&all);
    free(difference);
    return subtracted;
}

/* ---- Threads ---- */

struct activity {
    uint64_t spans, missed;
    uint128 busy_ns, wait_ns;
};

static struct activity activity_of(const struct profile *profile, uint32_t index)
{
    const struct profile_thread *thread = profile_thread_at(profile, index);
    struct activity activity = {0};

    for (size_t at = thread->first_node; at < thread->first_node + thread->node_count; at++) {
        const struct profile_node *node = node_at(profile, at);
        uint128 *time_ns = site_of(profile, node)->kind == LAPSE_WAIT ? &activity.wait_ns : &activity.busy_ns;

        activity.spans += node->sums.count;
        activity.missed += node->sums.missed;
        *time_ns += node->flags & NODE_ASYNC ? 0 : node->sums.self_ns + node->sums.open_self_ns;
    }
    return activity;
}

static struct activity activity_since(const struct baseline *baseline, uint64_t key, struct activity later,
                                      uint64_t length_ns)
{
    uint32_t index = map_get(&baseline->threads, key);
    struct activity earlier = index == NO_INDEX ? (struct activity){0} : activity_of(baseline->profile, index);

    if (later.spans < earlier.spans || later.missed < earlier.missed)
        earlier = (struct activity){0};
    return (struct activity){
        .spans = later.spans - earlier.spans,
        .missed = later.missed - earlier.missed,
        .busy_ns = LESSER(growth(earlier.busy_ns, later.busy_ns), length_ns),
        .wait_ns = LESSER(growth(earlier.wait_ns, later.wait_ns), length_ns),
    };
}

static void add_thread(struct interval *interval, const struct baseline *baseline, uint32_t index)
{
    const struct profile *profile = interval->profile;
    const struct profile_thread *thread = profile_thread_at(profile, index);
    const struct life *process = &profile_process_at(profile, thread->process)->life;
    bool shared = thread->thread_id == 0;
    uint64_t key = thread_key(profile, thread);
    uint64_t length_ns = baseline ? interval->length_ns : summarise_thread(profile, index).life_ns;
    struct activity in_all = activity_of(profile, index);
    struct activity activity = baseline ? activity_since(baseline, key, in_all, length_ns) : in_all;
    struct interval_thread row = {
        .thread = index,
        .key = key,
        .missed = activity.missed,
        .spans_per_second = per_second(activity.spans, length_ns),
        .busy_percent = percent_of(activity.busy_ns, length_ns),
        .wait_percent = percent_of(activity.wait_ns, length_ns),
        .ended = shared || process->ending != ENDING_RUNNING || thread->end_ns < process->wall_ns,
    };

    interval->live_threads += !row.ended;
    /* The shared row also grows by spans that are long past. */
    if (shared ? !baseline && thread->threads > 0 : !baseline || !row.ended || activity.spans > 0)
        buffer_append(&interval->threads, &row, sizeof row);
}

/* ---- The whole ---- */

/* For rows_select(). It owns nothing. */
static struct profile as_profile(const struct interval *interval)
{
    return (struct profile){.sites = interval->profile->sites,
                            .paths = interval->profile->paths,
                            .nodes = interval->whole ? interval->profile->nodes : interval->nodes};
}

static int add_totals(struct interval *interval, const struct baseline *baseline)
{
    const struct profile *profile = interval->profile, change = as_profile(interval);
    uint128 spans = 0;

    for (size_t index = 0; index < PROFILE_COUNT(&change, nodes, node); index++) {
        spans += node_at(&change, index)->sums.count;
        interval->missed += node_at(&change, index)->sums.missed;
    }
    for (size_t index = 0; index < PROFILE_COUNT(profile, nodes, node); index++) {
        interval->missed_in_all += node_at(profile, index)->sums.missed;
        interval->has_deadlines |= site_of(profile, node_at(profile, index))->deadline_ns > 0;
    }
    interval->spans_per_second = per_second(spans, interval->length_ns);
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, threads, thread); index++)
        add_thread(interval, baseline, index);
    return interval->threads.failed ? -ENOMEM : 0;
}

int interval_between(struct interval *interval, const struct profile *earlier, const struct profile *later,
                     uint64_t length_ns)
{
    struct baseline baseline = {.profile = earlier};

    *interval = (struct interval){.profile = later, .length_ns = length_ns};

    bool subtracted = make_path_keys(&interval->path_keys, later) && find_baseline(&baseline, later) &&
                      subtract_nodes(interval, &baseline);
    int error = subtracted ? add_totals(interval, &baseline) : -ENOMEM;

    buffer_free(&baseline.path_keys);
    map_free(&baseline.threads);
    return error;
}

int interval_of_run(struct interval *interval, const struct profile *profile, uint64_t wall_ns)
{
    *interval = (struct interval){.profile = profile, .length_ns = wall_ns, .whole = true};
    return make_path_keys(&interval->path_keys, profile) ? add_totals(interval, NULL) : -ENOMEM;
}

/* Indexed by site for a flat list, else by path. */
static struct sums *sum_whole_run(const struct profile *profile, bool flat)
{
    size_t count = flat ? PROFILE_COUNT(profile, sites, site) : PROFILE_COUNT(profile, paths, path);
    struct sums *sums = calloc(count + 1, sizeof *sums);

    for (size_t index = 0; sums && index < PROFILE_COUNT(profile, nodes, node); index++) {
        const struct profile_node *node = node_at(profile, index);

        add_sums(&sums[flat ? profile_path_at(profile, node->path)->site : node->path], &node->sums);
    }
    return sums;
}

static struct interval_row extend_row(const struct interval *interval, const struct row *row, const struct sums *in_all)
{
    const struct profile_site *site = profile_site_at(interval->profile, row->site);
    const struct figures *figures = &row->figures;
    uint64_t open_for_ns = in_all->open ? narrow_or_max(in_all->open_ns / in_all->open) : 0;

    return (struct interval_row){
        .row = *row,
        .key = row->path == NO_INDEX ? site_hash(site) : BUFFER_ITEMS(&interval->path_keys, uint64_t)[row->path],
        .per_second = per_second(figures->sums.count, interval->length_ns),
        .work_per_second = per_second(figures->sums.work, interval->length_ns),
        .total_percent = percent_of(figures->shown_total_ns, interval->length_ns),
        .self_percent = percent_of(figures->shown_self_ns, interval->length_ns),
        .missed_percent_in_all = percent_of(in_all->missed, in_all->count),
        .missed_in_all = in_all->missed,
        .max_in_all_ns = in_all->max_ns,
        .open_for_ns = open_for_ns,
        .overdue = site->deadline_ns > 0 && open_for_ns > site->deadline_ns,
    };
}

int interval_select(struct buffer *rows, const struct interval *interval, const struct selection *selection)
{
    struct profile change = as_profile(interval);
    struct sums *in_all = sum_whole_run(interval->profile, selection->flat);
    struct rows plain;
    int error = rows_select(&plain, &change, ALL_THREADS, selection);

    for (size_t index = 0; in_all && index < rows_count(&plain); index++) {
        const struct row *row = row_at(&plain, index);
        struct interval_row extended = extend_row(interval, row, &in_all[selection->flat ? row->site : row->path]);

        buffer_append(rows, &extended, sizeof extended);
    }
    error = in_all && !rows->failed ? error : -ENOMEM;
    rows_free(&plain);
    free(in_all);
    return error;
}

void interval_free(struct interval *interval)
{
    buffer_free(&interval->threads);
    buffer_free(&interval->nodes);
    buffer_free(&interval->histograms);
    buffer_free(&interval->path_keys);
}
