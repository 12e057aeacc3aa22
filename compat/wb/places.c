#include "places.h"

#include <stdlib.h>
#include <string.h>

#define BUCKETS 1024U

static struct place *buckets[BUCKETS];

struct place *place_of(const struct lapse_wb_impl_call *call, bool is_stop)
{
    const char *file = call->file ? call->file : "", *function = call->function ? call->function : "";
    struct place **bucket = &buckets[(unsigned)call->line % BUCKETS], *place;

    for (place = *bucket; place; place = place->next)
        if (place->source.line == call->line && place->is_stop == is_stop &&
            strcmp(place->source.function, function) == 0 && strcmp(place->source.file, file) == 0)
            return place;

    size_t file_bytes = strlen(file) + 1, function_bytes = strlen(function) + 1;

    place = malloc(sizeof *place + file_bytes + function_bytes);
    if (!place)
        return NULL;
    *place = (struct place){.next = *bucket, .source.line = call->line, .is_stop = is_stop};
    place->source.file = memcpy(place->texts, file, file_bytes);
    place->source.function = memcpy(place->texts + file_bytes, function, function_bytes);
    return *bucket = place;
}
