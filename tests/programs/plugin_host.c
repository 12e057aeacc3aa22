/* Loads, runs and unloads each plugin in turn, twice over. */
#include <dlfcn.h>
#include <string.h>

#include <lapse/lapse.h>

int main(int argc, char **argv)
{
    LAPSE_SCOPE("host");

    for (int turn = 0; turn < 2 * (argc - 1); turn++) {
        void *plugin = dlopen(argv[1 + turn % (argc - 1)], RTLD_NOW);
        void *symbol = plugin ? dlsym(plugin, "plugin_work") : NULL;
        void (*work)(void);

        if (!symbol)
            return 1;
        memcpy(&work, &symbol, sizeof symbol);
        work();
        dlclose(plugin);
    }
    return 0;
}
