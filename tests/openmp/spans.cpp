// A program with spans of its own around and inside a region, and exceptions that unwind them.
#include <cstdio>
#include <initializer_list>

#include <lapse/lapse.h>

namespace solver
{
struct span {
    explicit span(const char *name) : scope(lapse_scope_begin(lapse_site_get(name, nullptr)))
    {
    }
    ~span()
    {
        lapse_scope_end(scope);
    }
    lapse_scope scope;
};

int sweep(int threads)
{
    int caught = 0;

#pragma omp parallel num_threads(threads) /* sweep */
    try {
        span inside("inside");
        throw 1;
    } catch (int one) {
#pragma omp atomic
        caught += one;
    }
    return caught;
}
} // namespace solver

int main()
{
    for (const char *name : {"first", "second"}) {
        solver::span around(name);
        std::printf("%d\n", solver::sweep(3));
    }
}
