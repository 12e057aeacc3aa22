// Everything that Kokkos tells a tool, from a program that knows nothing of lapse.
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>

namespace physics
{
struct Unlabelled {
    KOKKOS_FUNCTION void operator()(int) const
    {
    }
};
} // namespace physics

static long compute()
{
    const int count = 1 << 17;
    Kokkos::View<long *> source("source", count), copy("copy", count);
    long sum = 0;

    Kokkos::parallel_for(
        "fill", count, KOKKOS_LAMBDA(int at) { source(at) = 1; });
    Kokkos::deep_copy(copy, source);
    Kokkos::parallel_scan(
        "prefix", count, KOKKOS_LAMBDA(int at, long &partial, bool last) {
            partial += source(at);
            if (last)
                copy(at) = partial;
        });
    Kokkos::parallel_reduce(
        "sum", count, KOKKOS_LAMBDA(int at, long &partial) { partial += copy(at); }, sum);
    Kokkos::parallel_for(count, physics::Unlabelled());
    return sum;
}

int main(int argc, char **argv)
{
    Kokkos::ScopeGuard guard(argc, argv);
    Kokkos::Profiling::ProfilingSection section("section");

    Kokkos::Tools::declareMetadata("mesh", "coarse");
    for (int round = 0; round < 2; round++) {
        section.start();
        Kokkos::Profiling::pushRegion("round");
        std::printf("%ld\n", compute());
        section.stop();
        Kokkos::Profiling::popRegion();
        Kokkos::Profiling::markEvent("round over");
    }
}
