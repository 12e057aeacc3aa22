#include "document.h"

#include <inttypes.h>
#include <string.h>

#define SESSION_ID "session_id_disabled"
#define NOT_UTF8 UINT32_MAX

/* In the order of the documents. */
enum field {
    IDX,
    ID,
    SESSION,
    RANK,
    STOPPED,
    KIND,
    START_TIME,
    END_TIME,
    ELAPSED_TIME,
    START_LINE,
    END_LINE,
    START_FUNCTION,
    END_FUNCTION,
    START_FILE,
    END_FILE,
    PARENT,
    MESSAGE,
    FIELDS
};

static const char *const keys[FIELDS] = {
    "idx",          "id",         "session_id",   "mpi_rank",   "stopped",  "kind",
    "start_time",   "end_time",   "elapsed_time", "start_line", "end_line", "start_function",
    "end_function", "start_file", "end_file",     "parent_id",  "message"};

static const enum field alphabetical[FIELDS] = {
    ELAPSED_TIME, END_FILE, END_FUNCTION, END_LINE,   END_TIME,       ID,         IDX,        KIND,   MESSAGE,
    RANK,         PARENT,   SESSION,      START_FILE, START_FUNCTION, START_LINE, START_TIME, STOPPED};

typedef void text_writer(FILE *out, const char *text, size_t length);

const char *wb_kind_word(int kind)
{
    static const char *const words[] = {"Generic", "IO",        "GPU",     "Copy",
                                        "Driver",  "CopyAsync", "Compute", "CPUGPUOverlap"};

    return (size_t)kind < sizeof words / sizeof *words ? words[kind] : "Undefined";
}

/* Returns the first character of `text`, and sets its length. A byte that starts none is NOT_UTF8. */
static uint32_t first_character(const char *text, size_t available, size_t *length)
{
    uint32_t lead = (unsigned char)text[0];

    *length = 1;
    if (lead < 0x80)
        return lead;

    size_t wanted = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    uint32_t code = lead & 0x7fU >> wanted, least = wanted == 4 ? 0x10000 : wanted == 3 ? 0x800 : 0x80;

    if (lead < 0xc0 || lead > 0xf4 || wanted > available)
        return NOT_UTF8;
    for (size_t at = 1; at < wanted; at++) {
        if ((text[at] & 0xc0) != 0x80)
            return NOT_UTF8;
        code = code << 6 | (text[at] & 0x3f);
    }
    if (code < least || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return NOT_UTF8;
    *length = wanted;
    return code;
}

void wb_put_quoted(FILE *out, const char *text, size_t length)
{
    static const char meant[] = "\"\\\b\f\n\r\t", spelt[] = "\"\\bfnrt";
    const char *end = text + length, *unwritten = text;

    fputc('"', out);
    for (size_t step; text < end; text += step) {
        uint32_t code = first_character(text, (size_t)(end - text), &step);
        bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e);

        if (!is_control && code != '"' && code != '\\' && code != NOT_UTF8)
            continue;

        const char *known = memchr(meant, *text, sizeof meant - 1);

        fwrite(unwritten, 1, (size_t)(text - unwritten), out);
        unwritten = text + step;
        if (code == NOT_UTF8)
            fprintf(out, "\\\\x%02x", (unsigned char)*text);
        else if (known)
            fprintf(out, "\\%c", spelt[known - meant]);
        else
            fprintf(out, "\\u%04" PRIx32, code);
    }
    fwrite(unwritten, 1, (size_t)(end - unwritten), out);
    fputc('"', out);
}

/* XML 1.0 cannot hold most control characters in any form, so they are spelt out like bytes that are not UTF-8. */
static void put_xml_text(FILE *out, const char *text, size_t length)
{
    const char *end = text + length, *unwritten = text;

    for (size_t step; text < end; text += step) {
        uint32_t code = first_character(text, (size_t)(end - text), &step);
        const char *entity = code == '<' ? "&lt;" : code == '>' ? "&gt;" : code == '&' ? "&amp;" : NULL;
        bool is_barred = (code < 0x20 && code != '\t' && code != '\n') || code == 0xfffe || code == 0xffff;

        entity = code == '\r' ? "&#13;" : entity; /* which a reader would otherwise turn into a newline */
        if (!entity && !is_barred && code != NOT_UTF8)
            continue;
        fwrite(unwritten, 1, (size_t)(text - unwritten), out);
        unwritten = text + step;
        if (entity)
            fputs(entity, out);
        else
            for (size_t at = 0; at < step; at++)
                fprintf(out, "\\x%02x", (unsigned char)text[at]);
    }
    fwrite(unwritten, 1, (size_t)(end - unwritten), out);
}

static void put_uuid(FILE *out, const uint64_t id[2], text_writer *put_text)
{
    char text[40];
    int length = snprintf(text, sizeof text, "%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
                          id[0] >> 32, id[0] >> 16 & 0xffff, id[0] & 0xfff, id[1] >> 50 | 0x8000, id[1] << 16 >> 16);

    put_text(out, text, (size_t)length);
}

static void put_value(FILE *out, const struct wb_record *record, enum field field, text_writer *put_text)
{
    const char *const texts[FIELDS] = {
        [SESSION] = SESSION_ID,
        [KIND] = wb_kind_word(record->kind),
        [START_FUNCTION] = record->start.function,
        [END_FUNCTION] = record->end.function,
        [START_FILE] = record->start.file,
        [END_FILE] = record->end.file,
    };
    const int64_t numbers[FIELDS] = {
        [IDX] = record->index,
        [RANK] = record->rank,
        [START_TIME] = (int64_t)record->start_ns,
        [END_TIME] = (int64_t)record->end_ns,
        [ELAPSED_TIME] = (int64_t)(record->end_ns - record->start_ns),
        [START_LINE] = record->start.line,
        [END_LINE] = record->end.line,
        [PARENT] = record->parent_index,
    };

    if (field == ID)
        put_uuid(out, record->id, put_text);
    else if (field == MESSAGE)
        put_text(out, record->message, record->message_bytes);
    else if (field == STOPPED)
        fputs(record->stopped ? "true" : "false", out);
    else if (texts[field])
        put_text(out, texts[field], strlen(texts[field]));
    else
        fprintf(out, "%" PRId64, numbers[field]);
}

static void put_between(FILE *out, const char *before, const char *key, const char *after)
{
    fputs(before, out);
    fputs(key, out);
    fputs(after, out);
}

void wb_put_line(FILE *out, const struct wb_record *record)
{
    for (size_t index = 0; index < FIELDS; index++) {
        put_between(out, index == 0 ? "{\"data\": {\"" : ", \"", keys[alphabetical[index]], "\": ");
        put_value(out, record, alphabetical[index], wb_put_quoted);
    }
    fputs("}, \"id\": ", out);
    put_uuid(out, record->id, wb_put_quoted);
    fputs(", \"session_id\": \"" SESSION_ID "\", \"type\": \"timer\"}\n", out);
}

void wb_put_json(FILE *out, const struct wb_record *record, bool first)
{
    fputs(first ? "" : ",\n", out);
    for (enum field field = 0; field < FIELDS; field++) {
        put_between(out, field == 0 ? "{\n\"" : ",\n\"", keys[field], "\":");
        put_value(out, record, field, wb_put_quoted);
    }
    fputs("\n}", out);
}

void wb_put_xml_head(FILE *out, uint64_t start_ns, uint64_t end_ns)
{
    fprintf(out,
            "<timer>\n<start_time>%" PRIu64 "</start_time>\n<end_time>%" PRIu64 "</end_time>\n<elapsed_time>%" PRIu64
            "</elapsed_time>\n<elements>\n",
            start_ns, end_ns, end_ns - start_ns);
}

void wb_put_xml(FILE *out, const struct wb_record *record, bool with_rank)
{
    fputs("<node>\n", out);
    for (enum field field = 0; field < FIELDS; field++) {
        const char *name = field == STOPPED ? "stoppedQ" : keys[field];

        if (field == RANK && !with_rank)
            continue;
        put_between(out, "<", name, ">");
        put_value(out, record, field, put_xml_text);
        put_between(out, "</", name, ">\n");
    }
    fputs("</node>\n", out);
}

void wb_put_xml_tail(FILE *out)
{
    fputs("</elements>\n</timer>\n", out);
}
