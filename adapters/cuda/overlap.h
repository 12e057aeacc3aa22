/* Busy time, and what overlapped. For the collector's thread alone.
 *
 * Records come late and in any order. So the recent past is remembered, and only time that is new to its activity is
 * counted, along with its intersections with the others. Every figure then only grows, and is right at any moment. */
#ifndef LAPSE_ADAPTERS_CUDA_OVERLAP_H
#define LAPSE_ADAPTERS_CUDA_OVERLAP_H

#include "stretches.h"

/* Takes the times at which threads waited. They are later than all that were given before. */
void overlap_add_waits(const struct stretches *waits);

/* Takes one piece of work. `activity` is LAPSE_DEVICE_COMPUTING or LAPSE_DEVICE_COPYING. It is quickest if the work of
 * one device and activity comes together, in the order in which it began. Returns false if it could not all count. */
bool overlap_add_work(uint32_t device, unsigned activity, struct stretch work);

#endif
