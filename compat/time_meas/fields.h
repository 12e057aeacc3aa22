/* Access to words that other threads read and reset without a lock. */
#ifndef LAPSE_TIME_MEAS_FIELDS_H
#define LAPSE_TIME_MEAS_FIELDS_H

/* Relaxed, and paired with nothing: each word is a figure on its own. The builtins, because the public fields cannot
 * be _Atomic. */
#define peek(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define poke(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)

static inline double peek_real(const double *field)
{
    double value;

    __atomic_load(field, &value, __ATOMIC_RELAXED);
    return value;
}

static inline void poke_real(double *field, double value)
{
    __atomic_store(field, &value, __ATOMIC_RELAXED);
}

#endif
