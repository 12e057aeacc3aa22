/* Writing JSON to a page. Commas take care of themselves. A `key` is NULL inside a list. */
#ifndef LAPSE_REPORT_JSON_WRITER_H
#define LAPSE_REPORT_JSON_WRITER_H

#include "report/page.h"

/* Starts the next member or element on a line of its own. */
void json_break_line(struct page *page);

/* Puts `word` as it is. */
void json_word(struct page *page, const char *key, const char *word);

void json_string(struct page *page, const char *key, const char *text);
void json_integer(struct page *page, const char *key, uint128 number);
void json_if_known(struct page *page, const char *key, uint64_t number, bool known);
void json_real(struct page *page, const char *key, double value);
void json_truth(struct page *page, const char *key, bool truth);

/* Each opens one on a new line, for the caller to close. */
void json_list(struct page *page, const char *key);
void json_item(struct page *page);

/* The member "path": the names from the top down. */
void json_path(struct page *page, uint32_t innermost);

#endif
