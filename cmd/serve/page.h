/* The HTML report of the programs that are running now. */
#ifndef LAPSE_SERVE_PAGE_H
#define LAPSE_SERVE_PAGE_H

#include "html/html.h"

/* Of the processes that `pid` stands for, as for recorders_find(), it sums all, or shows the one with `chosen_pid`.
 * Returns 0 or -errno. */
int page_now(struct buffer *out, uint32_t pid, uint32_t chosen_pid, html_writer *write);

#endif
