#include "profile/energy_curve.h"

size_t curve_after(struct energy_curve curve, uint64_t at_ns)
{
    size_t low = 0, high = curve.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (curve.points[middle].at_ns <= at_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct energy_point curve_at(struct energy_curve curve, uint64_t at_ns)
{
    size_t after = curve_after(curve, at_ns);
    struct energy_point point = curve.points[after > 0 ? after - 1 : 0];

    if (after > 0 && after < curve.count) {
        const struct energy_point *next = &curve.points[after];
        uint128 part = at_ns - point.at_ns, whole = next->at_ns - point.at_ns;

        point.microjoules += (uint64_t)((next->microjoules - point.microjoules) * part / whole);
        point.measured_ns += (uint64_t)((next->measured_ns - point.measured_ns) * part / whole);
    }
    point.at_ns = at_ns;
    return point;
}
