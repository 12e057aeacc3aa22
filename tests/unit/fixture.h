/* What the unit tests share. The recorder belongs to a whole process, so each test gets a process of its own. */
#ifndef LAPSE_TESTS_FIXTURE_H
#define LAPSE_TESTS_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <lapse/lapse.h>

#include "fake/clock.h"
#include "profile/rows.h"

void test_register(const char *name, void (*run)(void **state));

#define TEST(name)                                            \
    static void name(void **state);                           \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        test_register(#name, name);                           \
    }                                                         \
    static void name(void **state __attribute__((unused)))

/* Starts recording on the injected clock. */
void start_recording(void);

/* How long after the start of the process a reading of lapse_now_ns() was. */
uint64_t age_at(uint64_t ns);

/* One span of this length, with a run-time name. */
void run_span(const char *name, uint64_t ns);

void run_on_thread(void *(*run)(void *), void *argument);

/* The functions below seal the segment and parse the result, as every reader does. */

/* The row of the tree at a path such as "outer/inner". Fails the test if there is none. Its name is NULL. */
lapse_figures tree_row(const char *path);
lapse_figures flat_row(const char *name);
size_t tree_size(void);

/* These last until the next call of either. */
const char *json_report_text(void);
const char *text_report_text(void);

/* The file that lapse_save() writes. Free it. */
struct buffer saved_image(void);

/* Loads a copy of the bytes. Free the profile. */
struct profile load_bytes(const char *bytes, size_t length);

/* The sums of all nodes of the sites with this name. */
struct figures profile_figures(const struct profile *profile, const char *name);

/* Writes every form of report, and fails the test unless each can be written. */
void assert_reportable(const struct profile *profile);

/* Seeded, so that a failure repeats. */
uint64_t next_random(uint64_t *seed);

#define assert_contains(text, part)                         \
    do {                                                    \
        const char *whole = (text);                         \
        if (!strstr(whole, (part)))                         \
            fail_msg("'%s' is not in:\n%s", (part), whole); \
    } while (0)

#define assert_no_notes() assert_contains(json_report_text(), "\"notes\": []")

#endif
