/* Runs main() of the module that the first argument names, loaded as Python loads mpi4py. */
#include <dlfcn.h>
#include <string.h>

int main(int argc, char **argv)
{
    void *module = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    void *symbol = module ? dlsym(module, "main") : NULL;
    int (*run)(int, char **);

    memcpy(&run, &symbol, sizeof run);
    return run ? run(argc - 1, argv + 1) : 2;
}
