#include "profile/numeric.h"

#define LOG_OF_TWO 0.693147180559945309417
#define HALF_LOG_OF_TWO_PI 0.918938533204672741780
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023
#define LARGEST_POWER 700.0

static double power_of_two(int exponent)
{
    return bits_double((uint64_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS);
}

/* Takes out a power of two, and sums the series of 2 atanh for the rest, which is between 0.75 and 1.5. */
double real_log(double value)
{
    int exponent = (int)(double_bits(value / 0.75) >> FRACTION_BITS) - EXPONENT_BIAS;
    double rest = value / power_of_two(exponent), z = (rest - 1) / (rest + 1), sum = 0;

    for (int odd = 23; odd > 0; odd -= 2)
        sum = sum * z * z + 1.0 / odd;
    return exponent * LOG_OF_TWO + 2 * z * sum;
}

double real_exp(double power)
{
    power = LESSER(GREATER(power, -LARGEST_POWER), LARGEST_POWER);

    int exponent = (int)(power / LOG_OF_TWO);
    double rest = power - exponent * LOG_OF_TWO, sum = 1;

    for (int term = 18; term > 0; term--)
        sum = 1 + sum * rest / term;
    return sum * power_of_two(exponent);
}

double real_root(double square)
{
    return square > 1e-300 ? real_exp(real_log(square) / 2) : 0;
}

/* Stirling's series, after stepping up to where it is exact enough. */
static double log_gamma(double x)
{
    double product = 1;

    while (x < 16)
        product *= x++;

    double inverse = 1 / (x * x);
    double series = (1.0 / 12 - inverse * (1.0 / 360 - inverse * (1.0 / 1260 - inverse / 1680))) / x;

    return (x - 0.5) * real_log(x) - x + HALF_LOG_OF_TWO_PI + series - real_log(product);
}

/* The regularised incomplete beta function, by its continued fraction. That is quick below (a + 1) / (a + b + 2). */
static double beta_share(double x, double rest, double a, double b)
{
    double upper = 1, lower = 0, fraction = 1;

    if (x < 1e-300)
        return 0;
    for (int step = 1; step < 1000; step++) {
        int m = step / 2;
        double term = (step % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + step - 1) * (a + step));

        lower = 1 / (1 + term * lower);
        upper = 1 + term / upper;
        fraction *= upper * lower;
        if (real_size(upper * lower - 1) < 1e-15)
            break;
    }
    return real_exp(a * real_log(x) + b * real_log(rest) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)) /
           (a * fraction);
}

double student_tails(double t, double freedom)
{
    double x = freedom / (freedom + t * t), rest = t * t / (freedom + t * t), a = freedom / 2, b = 0.5;

    return x < (a + 1) / (a + b + 2) ? beta_share(x, rest, a, b) : 1 - beta_share(rest, x, b, a);
}

double student_bound(double chance, double freedom)
{
    double low = -30, high = 30; /* logarithms, since the tails of few runs are very long */

    for (int step = 0; step < 48; step++) {
        double middle = (low + high) / 2;

        *(student_tails(real_exp(middle), freedom) > chance ? &low : &high) = middle;
    }
    return real_exp(high);
}

static void exchange(double *a, double *b)
{
    double held = *a;

    *a = *b;
    *b = held;
}

double median_of(double *values, size_t count)
{
    size_t wanted = (count - 1) / 2, first = 0, end = count;

    for (;;) {
        /* Three parts, since percentiles lie on a grid and are often equal. */
        double pivot = values[first + (end - first) / 2];
        size_t below = first, above = end;

        for (size_t at = first; at < above;) {
            if (values[at] < pivot)
                exchange(&values[at++], &values[below++]);
            else if (values[at] > pivot)
                exchange(&values[at], &values[--above]);
            else
                at++;
        }
        if (wanted < below)
            end = below;
        else if (wanted >= above)
            first = above;
        else
            return pivot;
    }
}
