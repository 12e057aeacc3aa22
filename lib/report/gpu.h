/* The GPU's part of a report. */
#ifndef LAPSE_REPORT_GPU_H
#define LAPSE_REPORT_GPU_H

#include "report/page.h"

/* Puts nothing if the run had no GPU work. */
void put_gpu(struct page *page);

void json_gpu(struct page *page);

#endif
