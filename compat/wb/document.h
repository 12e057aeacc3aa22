/* libwb's JSON and XML. `lapse export` is built with this too, so it and the program write the same. */
#ifndef LAPSE_WB_DOCUMENT_H
#define LAPSE_WB_DOCUMENT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct wb_place {
    const char *file, *function;
    int line;
};

struct wb_record {
    uint64_t id[2]; /* random; a UUID's fixed bits are set as it is written */
    int64_t index, parent_index;
    uint64_t start_ns, end_ns; /* the writers take the second as it is, even while open */
    int kind, rank;
    bool stopped;
    struct wb_place start, end;
    const char *message; /* any bytes, with no NUL after them */
    size_t message_bytes;
};

#define WB_NO_PLACE ((struct wb_place){"", "", 0})

const char *wb_kind_word(int kind);

/* A JSON string, with its quotes. It is safe for a terminal too. */
void wb_put_quoted(FILE *out, const char *text, size_t length);

void wb_put_line(FILE *out, const struct wb_record *record);
void wb_put_json(FILE *out, const struct wb_record *record, bool first);

void wb_put_xml_head(FILE *out, uint64_t start_ns, uint64_t end_ns);
void wb_put_xml(FILE *out, const struct wb_record *record, bool with_rank);
void wb_put_xml_tail(FILE *out);

#endif
