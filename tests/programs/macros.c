/* Every macro, compiled by the tests as C and as C++, with and without LAPSE_DISABLE. */
#include <lapse/lapse.h>

int main(int argc, char **argv)
{
    const uint64_t budget_ns = 1000;
    const char *name = argc > 1 ? argv[1] : "named";
    const lapse_path *context;

    LAPSE_SCOPE("first");
    LAPSE_SCOPE("second", .unit = "rows", .deadline_ns = budget_ns, .kind = LAPSE_IO);
    context = lapse_context();
    if (argc > 0)
        LAPSE_BEGIN("a", .kind = LAPSE_COPY, .category = "own", .flags = LAPSE_LAUNCH, .unit = "u", .deadline_ns = 1);
    else
        LAPSE_BEGIN("never");
    LAPSE_NEXT("b");
    LAPSE_END();
    lapse_push(name);
    lapse_pop();
    {
        LAPSE_UNDER(context);
        LAPSE_SCOPE_NAMED(name);
    }
    return 0;
}
