#include "list.h"

#include <stdlib.h>
#include <string.h>

#define STOPPED_LIMIT 250000U

void list_begin(wbTimer_t list)
{
    *list = (struct st_wbTimer_t){.start_ns = lapse_wb_impl_now()};
    TAILQ_INIT(&list->started);
    STAILQ_INIT(&list->stopped);
}

static void free_open_timer(wbTimerNode_t node)
{
    if (node->open)
        open_remove(node->open);
    free(node->open);
    node->open = NULL;
}

void list_clear(wbTimer_t list)
{
    for (wbTimerNode_t node = TAILQ_FIRST(&list->started), next; node; node = next) {
        next = TAILQ_NEXT(node, by_start);
        free_open_timer(node);
        free(node);
    }
}

wbTimerNode_t list_add(wbTimer_t list, const struct lapse_wb_impl_call *call)
{
    wbTimerNode_t node = malloc(sizeof *node + call->message_bytes + 1);
    struct open_timer *open = node ? malloc(sizeof *open) : NULL;

    if (!open) {
        free(node);
        return NULL;
    }
    *open = (struct open_timer){.record = &node->record, .node = node, .name_key = open_name_key(call)};
    *node = (struct st_wbTimerNode_t){
        .record = {.index = list->starts++, .kind = call->kind, .end = WB_NO_PLACE}, .list = list, .open = open};
    node->record.message = memcpy(node->message, call->message, call->message_bytes);
    node->record.message_bytes = call->message_bytes;
    node->message[call->message_bytes] = '\0';
    TAILQ_INSERT_TAIL(&list->started, node, by_start);
    return node;
}

void list_close(wbTimerNode_t node)
{
    wbTimer_t list = node->list;

    free_open_timer(node);
    STAILQ_INSERT_TAIL(&list->stopped, node, by_stop);
    if (++list->stops > STOPPED_LIMIT) {
        wbTimerNode_t oldest = STAILQ_FIRST(&list->stopped);

        STAILQ_REMOVE_HEAD(&list->stopped, by_stop);
        TAILQ_REMOVE(&list->started, oldest, by_start);
        free(oldest);
    }
}

uint64_t list_write(wbTimer_t list, bool as_xml, FILE *out)
{
    uint64_t now_ns = lapse_wb_impl_now();

    if (as_xml)
        wb_put_xml_head(out, list->start_ns, now_ns);
    for (wbTimerNode_t node = TAILQ_FIRST(&list->started); node; node = TAILQ_NEXT(node, by_start)) {
        if (node->open)
            node->record.end_ns = now_ns;
        if (as_xml)
            wb_put_xml(out, &node->record, false);
        else
            wb_put_json(out, &node->record, node == TAILQ_FIRST(&list->started));
    }
    if (as_xml)
        wb_put_xml_tail(out);
    return list->stops > STOPPED_LIMIT ? list->stops - STOPPED_LIMIT : 0;
}
