#include "export/module.h"

#include <dlfcn.h>

#include "cli.h"
#include "companions.h"

const struct optional_part gzip_part = {"gzip for pprof", "export-gzip.so", "zlib1g-dev"};
const struct optional_part sqlite_part = {"SQLite export", "export-sqlite.so", "libsqlite3-dev"};
const struct optional_part otf2_part = {"OTF2 export", "export-otf2.so", "libotf2-trace-dev"};

const void *module_load(const struct optional_part *part)
{
    char path[PATH_MAX];

    if (!companion_find(part->file, part->package, path))
        return NULL;

    void *module = dlopen(path, RTLD_NOW);
    const void *functions = module ? dlsym(module, "lapse_module") : NULL;

    if (!functions)
        cli_say("cannot load the %s: %s; install what it lacks, or build lapse again", part->title, dlerror());
    return functions;
}
