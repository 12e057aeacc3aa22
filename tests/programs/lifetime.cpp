// Spans before main, in destructors of every sort, and across exceptions.
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include <lapse/lapse.h>

namespace
{

struct Timed {
    const char *last_words;

    explicit Timed(const char *name) : last_words(name)
    {
        LAPSE_SCOPE("constructor");
    }
    ~Timed()
    {
        LAPSE_SCOPE_NAMED(last_words);
    }
};

Timed global("static destructor");

__attribute__((constructor(101))) void earliest()
{
    LAPSE_SCOPE("earliest");
}

__attribute__((destructor(101))) void latest()
{
    LAPSE_SCOPE("latest");
}

void fail()
{
    LAPSE_SCOPE("throws", .unit = "rows", .kind = LAPSE_IO);
    LAPSE_SCOPE("inner");
    throw std::runtime_error("expected");
}

} // namespace

int main()
{
    std::atexit([] { LAPSE_SCOPE("atexit"); });
    std::thread([] { thread_local Timed local("thread destructor"); }).join();
    try {
        fail();
    } catch (const std::runtime_error &) {
        LAPSE_SCOPE("caught");
    }
}
