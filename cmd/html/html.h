/* A profile as one web page. C works out every figure; the page's script only arranges and draws them. */
#ifndef LAPSE_HTML_HTML_H
#define LAPSE_HTML_HTML_H

#include "live/recorders.h"
#include "report/report.h"

/* Appends to `out`, and returns 0 or -errno. Of the options, the selection and the range of time count. `live` is NULL
 * for a file; for a server's page, which keeps asking for new data, it lists the processes to choose from. */
typedef int html_writer(struct buffer *out, const struct profile *profile, const struct report_options *options,
                        const struct recorders *live);

html_writer html_page;

/* The JSON that the page holds. script/types.js describes it. */
html_writer html_data;

#endif
