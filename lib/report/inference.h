/* The parts of a report on tokens and operators. */
#ifndef LAPSE_REPORT_INFERENCE_H
#define LAPSE_REPORT_INFERENCE_H

#include "profile/operators.h"
#include "report/page.h"

/* inference.c */
void put_inference(struct page *page);

/* operators.c */
void put_operators(struct page *page, const struct llm_model *model, enum llm_measure kind);

/* json_inference.c */
void json_inference(struct page *page);

#endif
