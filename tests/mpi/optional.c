/* A program that uses MPI if it finds one. It is linked to none. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static int call_by_name(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    int (*call)(void *, void *);

    memcpy(&call, &symbol, sizeof call);
    return call ? call(NULL, NULL) : 1;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        void *library = dlopen(argv[1], RTLD_NOW);

        return !library || call_by_name(library, "MPI_Init") || call_by_name(library, "MPI_Finalize");
    }
    printf("found %d\n", dlsym(RTLD_DEFAULT, "MPI_Init") != NULL);
    return 0;
}
