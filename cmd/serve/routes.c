#include "serve/routes.h"

#include <string.h>

#include "serve/page.h"

static int write_page(const struct request *request, struct buffer *body)
{
    return page_now(body, request->scraper->pid, request->chosen_pid, html_page);
}

static int write_page_data(const struct request *request, struct buffer *body)
{
    return page_now(body, request->scraper->pid, request->chosen_pid, html_data);
}

static int write_metrics(const struct request *request, struct buffer *body)
{
    return scrape(request->scraper, body);
}

static const struct route routes[] = {
    {"/", "text/html; charset=utf-8", write_page},
    {"/page-data", "application/json", write_page_data}, /* for the page alone, so not permanent */
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", write_metrics},
};

const struct route *route_find(const char *path)
{
    for (size_t index = 0; index < COUNT_OF(routes); index++)
        if (strcmp(routes[index].path, path) == 0)
            return &routes[index];
    return NULL;
}
