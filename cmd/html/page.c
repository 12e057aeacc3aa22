/* The frame around the data. Text from the program is nowhere but in the JSON, and the script puts it in text nodes. */
#include "html/html.h"
#include "html/style.h"

extern const char html_report_style[], html_report_script[];

int html_page(struct buffer *out, const struct profile *profile, const struct report_options *options,
              const struct recorders *live)
{
    buffer_printf(out,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                  "style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'%s\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<link rel=\"icon\" href=\"data:,\">\n<title>lapse</title>\n<style>\n%s%s</style>\n</head>\n<body>\n"
                  "<noscript>This report needs JavaScript. <code>lapse report</code> prints it as text.</noscript>\n"
                  "<script id=\"data\" type=\"application/json\">",
                  live ? "; connect-src 'self'" : "", html_style, html_report_style);

    int error = html_data(out, profile, options, live);

    buffer_printf(out, "</script>\n<script type=\"module\">\n%s</script>\n</body>\n</html>\n", html_report_script);
    return out->failed ? -ENOMEM : error;
}
