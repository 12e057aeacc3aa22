/* Writing an OTF2 archive, one location after another. See export/module.h.
 * Times are nanoseconds since the start of the run, and on one location they never go back. */
#ifndef LAPSE_CMD_MODULES_OTF2_H
#define LAPSE_CMD_MODULES_OTF2_H

#include "profile/profile.h"

struct archive;

struct archive_entry {
    uint64_t at_ns;
    uint32_t site;
    uint64_t tag;  /* or NO_TAG */
    uint64_t runs; /* of a sum; else 0 */
    bool open, missed;
};

/* Without memory, the later calls do nothing. */
struct otf2_module {
    /* Makes NAME.otf2 and its fellows in `folder`. NULL without memory.
     * If the library fails, `give_up` must end the process: after a failed write, OTF2 3.0 frees a buffer twice. */
    struct archive *(*open)(const char *folder, const char *name, const struct profile *profile, const struct life *run,
                            void (*give_up)(const char *why));
    /* Marks and locations are of the latest process, and events of the latest location. */
    void (*add_process)(struct archive *archive, const char *name, const char *host);
    void (*add_mark)(struct archive *archive, uint64_t at_ns, const char *name);
    /* `unit` is NULL unless it is a gauge's. */
    void (*add_location)(struct archive *archive, const char *name, const char *unit);
    void (*enter)(struct archive *archive, const struct archive_entry *entry);
    void (*leave)(struct archive *archive, uint64_t at_ns, uint32_t site);
    void (*add_value)(struct archive *archive, uint64_t at_ns, double value);
    bool (*is_sound)(const struct archive *archive);
    /* False without memory. */
    bool (*close)(struct archive *archive);
};

#endif
