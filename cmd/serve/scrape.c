#include "serve/scrape.h"

int scrape(struct scraper *scraper, struct buffer *out)
{
    struct subjects subjects = {0};
    int error = subjects_gather(&subjects, scraper->pid);

    if (!error) {
        subjects_limit(&subjects, scraper->most_series);
        history_steady(&scraper->history, &subjects);
        subjects_expose(&subjects, scraper->most_series, out);
    }
    subjects_free(&subjects);
    return out->failed ? -ENOMEM : error;
}
