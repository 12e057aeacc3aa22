/* The views of a watched program. They lay out figures, and compute none. */
#ifndef LAPSE_CMD_TOP_VIEWS_H
#define LAPSE_CMD_TOP_VIEWS_H

#include "top/grid.h"
#include "top/watch.h"

enum view {
    VIEW_SPANS,
    VIEW_MISSES,
    VIEW_THREADS,
    VIEW_COUNT,
};

/* What the user has chosen, by options and keys. */
struct choices {
    enum view view;
    struct selection selection;
    bool whole;       /* the whole run, rather than the last interval */
    bool all_folded;  /* but for those in `folds` */
    struct map folds; /* by a row's key: 1 if it is folded, 0 if not */
};

/* Both end in NULL. The first sort key is SORT_TOTAL. */
extern const char *const view_words[], *const sort_words[];

/* Puts the header and the chosen view. `scroll` may be NULL. Returns 0 or -ENOMEM. */
int view_put(struct sheet *sheet, const struct watch *watch, const struct choices *choices, struct scroll *scroll);

void header_put(struct sheet *sheet, const struct watch *watch, const struct choices *choices);
void header_put_lead(struct sheet *sheet, const char *lead);
void tokens_put(struct sheet *sheet, const struct watch *watch, const struct interval *interval);
int spans_put(struct sheet *sheet, const struct interval *interval, const struct choices *choices,
              struct scroll *scroll);
int misses_put(struct sheet *sheet, const struct interval *interval, const struct choices *choices,
               struct scroll *scroll);
int threads_put(struct sheet *sheet, const struct interval *interval, const struct choices *choices,
                struct scroll *scroll);
void help_put(struct sheet *sheet, struct scroll *scroll);

/* Says what a row's figures leave out, such as " [open 2.5 s, overdue]". `hidden` rows are folded into it. */
struct phrase say_remark(const struct interval *interval, const struct interval_row *row, size_t hidden);

static inline enum sort_key chosen_sort(const struct choices *choices)
{
    if (choices->selection.sort != SORT_DEFAULT)
        return choices->selection.sort;
    return choices->selection.flat ? SORT_SELF : SORT_TOTAL;
}

static inline bool is_folded(const struct choices *choices, uint64_t key)
{
    uint32_t folded = map_get(&choices->folds, key);

    return folded == NO_INDEX ? choices->all_folded : folded == 1;
}

#endif
