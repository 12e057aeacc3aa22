/* The names that have been read. They are read a window of code at a time, so that a large program pays for the parts
 * that it runs. All of this is for one thread at a time. */
#ifndef LAPSE_FUNCTIONS_WINDOWS_H
#define LAPSE_FUNCTIONS_WINDOWS_H

#include <lapse/lapse.h>

#include "symbols/objects.h"

#define WINDOW_BYTES ((uintptr_t)2 << 20)

struct window;

/* Returns NULL if `address` is in no window that has been read. */
struct window *window_at(uintptr_t address);

/* Reads the window of `object` that holds `address`, unless that has been done. */
struct window *window_read(const struct object *object, uintptr_t address);

/* Returns the site of the function at `address`, or NULL if it is to have no span. */
lapse_site *window_site(struct window *window, uintptr_t address);

/* Gives `forget` the bounds of each object that has been unloaded, and sets its windows aside. */
void windows_drop_unloaded(void (*forget)(uintptr_t from, uintptr_t to));

#endif
