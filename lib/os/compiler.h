/* What lapse needs from the compiler beyond C11. */
#ifndef LAPSE_OS_COMPILER_H
#define LAPSE_OS_COMPILER_H

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

__extension__ typedef unsigned __int128 uint128;
#define UINT128_MAX (~(uint128)0)

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(printf, format_index, first_index)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))
#define ROUND_UP(value, step) (((value) + (step)-1) / (step) * (step))
#define CACHE_LINE_BYTES ((size_t)64)

/* Relaxed access, for a field with one writer. Where the order of two fields matters, a fence says so. */
#define peek(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define poke(field, value) atomic_store_explicit(&(field), (value), memory_order_relaxed)
/* The one writer of a field may read it plainly, which lets the compiler merge the load into its use. */
#define PLAIN_TYPE(field) __typeof__((field) + 0)
#define own(field) (*(const PLAIN_TYPE(field) *)(const void *)&(field))
#ifdef __x86_64__
/* One instruction, with no lock. Compilers make three of the portable form. */
#define owner_add(field, amount)                                                 \
    __asm__ volatile(".if %c2 == 8\n\taddq %1, %0\n.else\n\taddl %1, %0\n.endif" \
                     : "+m"(*(PLAIN_TYPE(field) *)(void *)&(field))              \
                     : "er"((PLAIN_TYPE(field))(amount)), "i"(sizeof(field))     \
                     : "cc")
#else
#define owner_add(field, amount) poke(field, own(field) + (amount))
#endif

/* A sum that cannot overflow in practice. */
struct wide_sum {
    _Atomic uint64_t low, high;
};

ALWAYS_INLINE void owner_add_wide(struct wide_sum *sum, uint128 amount)
{
#ifdef __x86_64__
    __asm__ volatile("addq %2, %0\n\tadcq %3, %1"
                     : "+m"(*(uint64_t *)(void *)&sum->low), "+m"(*(uint64_t *)(void *)&sum->high)
                     : "r"((uint64_t)amount), "r"((uint64_t)(amount >> 64))
                     : "cc");
#else
    amount += (uint128)own(sum->high) << 64 | own(sum->low);
    poke(sum->low, (uint64_t)amount);
    poke(sum->high, (uint64_t)(amount >> 64));
#endif
}

static inline uint128 peek_wide(const struct wide_sum *sum)
{
    return (uint128)peek(sum->high) << 64 | peek(sum->low);
}

/* Keeps earlier stores before later ones. Pairs with load_fence(). */
ALWAYS_INLINE void store_fence(void)
{
#ifdef __aarch64__
    __asm__ volatile("dmb ishst" ::: "memory"); /* a release fence would wait for loads too */
#else
    atomic_thread_fence(memory_order_release);
#endif
}

/* Keeps earlier loads before later ones. Pairs with store_fence(). */
ALWAYS_INLINE void load_fence(void)
{
    atomic_thread_fence(memory_order_acquire);
}

static inline void restore_errno(const int *saved)
{
    errno = *saved;
}

/* Leaves errno at the end of the block as it is here. */
#define KEEP_ERRNO const int kept_errno __attribute__((cleanup(restore_errno), unused)) = errno

static inline uint64_t subtract_or_zero(uint64_t from, uint64_t amount)
{
    return from > amount ? from - amount : 0;
}

static inline uint64_t narrow_or_max(uint128 value)
{
    return value > UINT64_MAX ? UINT64_MAX : (uint64_t)value;
}

/* In integers, because liblapse does not link the maths library. */
static inline uint64_t rounded_root(uint128 square)
{
    uint128 root = 0, bit = (uint128)1 << (square >> 64 ? 126 : (63 - __builtin_clzll((uint64_t)square | 1)) & ~1);

    for (; bit; bit >>= 2) {
        bool fits = square >= root + bit;

        square -= fits ? root + bit : 0;
        root = (root >> 1) + (fits ? bit : 0);
    }
    return narrow_or_max(root + (square > root));
}

static inline uint64_t double_bits(double value)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double bits_double(uint64_t bits)
{
    double value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
