// Exceptions, and names that need demangling. It includes no header, so that no library function is instrumented.
#define APART __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

extern "C" int usleep(unsigned microseconds);

static volatile int sink;

namespace shapes
{
template <typename Item> struct box {
    APART bool operator<(const box &) const
    {
        return sink < 0;
    }
};

template <typename... Items> APART box<int> pack(int, char)
{
    sink = 0;
    return {};
}

struct with_a_name_that_is_far_too_long_to_be_read_twice {
};

struct guard {
    APART ~guard()
    {
        sink = 1;
    }
};

APART void thrower()
{
    throw 1;
}

APART void guarded()
{
    guard held;
    thrower();
}

INLINED void passer()
{
    guarded();
}

APART void after()
{
    volatile char room[1000];

    room[0] = 0;
    sink = room[0] == 0;
}

INLINED void catcher()
{
    try {
        passer();
    } catch (int) {
        usleep(20000);
    }
    after();
}

APART void run()
{
    for (int round = 0; round < 3; round++)
        catcher();
}
} // namespace shapes

int main() // NOLINT(bugprone-exception-escape): it is caught
{
    using wordy = shapes::with_a_name_that_is_far_too_long_to_be_read_twice;

    shapes::run();
    return shapes::pack<int>(1, 'a') < shapes::pack<wordy, wordy>(1, 'a');
}
