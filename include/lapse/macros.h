/* The span macros. Include <lapse/lapse.h>, not this file.
 *
 *   LAPSE_SCOPE("name", .kind = LAPSE_IO)   a span to the end of the block
 *   LAPSE_BEGIN("a")  LAPSE_NEXT("b")  LAPSE_END()
 *   LAPSE_SCOPE_NAMED(text)                 a span to the end of the block, named at run time
 *   LAPSE_UNDER(context)                    works under another thread's span to the end of the block
 *
 * A name in quotes must be a literal. Fields of lapse_site_options may follow it in any order, and are evaluated
 * on first use only. While the process is not recording no argument is evaluated.
 * Names with "impl" in them are not for use, but compiled programs depend on them, so they keep their meaning. */
#ifndef LAPSE_MACROS_H
#define LAPSE_MACROS_H

#define LAPSE_SCOPE(...) LAPSE_IMPL_SCOPE(__COUNTER__, __VA_ARGS__, LAPSE_IMPL_PLACE)
#define LAPSE_BEGIN(...) LAPSE_IMPL_CALL(begin, __VA_ARGS__, LAPSE_IMPL_PLACE)
#define LAPSE_NEXT(...) LAPSE_IMPL_CALL(next, __VA_ARGS__, LAPSE_IMPL_PLACE)
#define LAPSE_END() lapse_pop()
#define LAPSE_SCOPE_NAMED(name) LAPSE_IMPL_HOLD(__COUNTER__, lapse_scope_begin(lapse_site_get((name), LAPSE_IMPL_NULL)))
#define LAPSE_UNDER(context) LAPSE_IMPL_HOLD(__COUNTER__, lapse_context_enter(context))

#define LAPSE_IMPL_PLACE .size = sizeof(lapse_site_options), .file = __FILE__, .line = __LINE__
#define LAPSE_IMPL_PASTE(left, right) left##right
#define LAPSE_IMPL_JOIN(left, right) LAPSE_IMPL_PASTE(left, right)

#ifdef __cplusplus

/* C++ has no designators in free order, so each option becomes an assignment. */
#define LAPSE_IMPL_SET3(to, a, b, c) to a, to b, to c
#define LAPSE_IMPL_SET4(to, a, ...) to a, LAPSE_IMPL_SET3(to, __VA_ARGS__)
#define LAPSE_IMPL_SET5(to, a, ...) to a, LAPSE_IMPL_SET4(to, __VA_ARGS__)
#define LAPSE_IMPL_SET6(to, a, ...) to a, LAPSE_IMPL_SET5(to, __VA_ARGS__)
#define LAPSE_IMPL_SET7(to, a, ...) to a, LAPSE_IMPL_SET6(to, __VA_ARGS__)
#define LAPSE_IMPL_SET8(to, a, ...) to a, LAPSE_IMPL_SET7(to, __VA_ARGS__)
#define LAPSE_IMPL_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define LAPSE_IMPL_SET(to, ...) \
    LAPSE_IMPL_JOIN(LAPSE_IMPL_SET, LAPSE_IMPL_NINTH(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1))(to, __VA_ARGS__)
/* NOLINTBEGIN(bugprone-macro-parentheses): a call binds tightly enough */
#define LAPSE_IMPL_MAKE_SITE(name, ...)                               \
    [&]() -> lapse_site * {                                           \
        lapse_site_options lapse_impl_options = lapse_site_options(); \
        LAPSE_IMPL_SET(lapse_impl_options, __VA_ARGS__);              \
        return lapse_site_get("" name, &lapse_impl_options);          \
    }()
/* NOLINTEND(bugprone-macro-parentheses) */

#else

#define LAPSE_IMPL_MAKE_SITE(name, ...) lapse_site_get("" name, &(lapse_site_options){__VA_ARGS__})

#endif

#ifdef LAPSE_DISABLE

/* Dead code rather than none, so that mistakes still fail to compile and variables still count as used. */
#define LAPSE_IMPL_HOLD(id, scope) (0 ? (void)(scope) : (void)0)
#define LAPSE_IMPL_SCOPE(id, ...) LAPSE_IMPL_HOLD(id, LAPSE_IMPL_MAKE_SITE(__VA_ARGS__))
#define LAPSE_IMPL_CALL(call, ...) LAPSE_IMPL_HOLD(0, LAPSE_IMPL_MAKE_SITE(__VA_ARGS__))
#define lapse_pop() ((void)0)

#else

#ifdef __cplusplus
extern "C" {
#endif

struct lapse_impl_calls {
    lapse_scope (*scope_begin)(lapse_site *site);
    void (*begin)(lapse_site *site);
    void (*push)(const char *name);
    void (*next)(lapse_site *site);
    void (*end)(lapse_scope scope); /* 0 for a span that is not a scope */
    void (*work)(uint64_t amount);
};

/* NULL while not recording. Once it points to the recorder, it always will. */
extern LAPSE_API const struct lapse_impl_calls *lapse_impl_active;

#ifdef __cplusplus
}
#endif

#define LAPSE_IMPL_INLINE static inline __attribute__((always_inline, no_instrument_function, unused))

/* Relaxed: the table is constant, and the recorder behind it does its own ordering. */
#define LAPSE_IMPL_CALLS __atomic_load_n(&lapse_impl_active, __ATOMIC_RELAXED)

static inline __attribute__((cold, no_instrument_function, unused)) lapse_site *lapse_impl_keep(lapse_site **word,
                                                                                                lapse_site *site)
{
    /* Pairs with the acquire in LAPSE_IMPL_SITE. */
    __atomic_store_n(word, site, __ATOMIC_RELEASE);
    return site;
}

#define LAPSE_IMPL_SITE(word, ...)                            \
    (__extension__(__atomic_load_n(&(word), __ATOMIC_ACQUIRE) \
                       ?: lapse_impl_keep(&(word), LAPSE_IMPL_MAKE_SITE(__VA_ARGS__))))

LAPSE_IMPL_INLINE void lapse_impl_scope_end(const lapse_scope *scope)
{
    if (*scope)
        LAPSE_IMPL_CALLS->end(*scope);
}

LAPSE_IMPL_INLINE void lapse_impl_push(const char *name)
{
    const struct lapse_impl_calls *calls = LAPSE_IMPL_CALLS;
    if (calls)
        calls->push(name);
}

LAPSE_IMPL_INLINE void lapse_impl_pop(void)
{
    const struct lapse_impl_calls *calls = LAPSE_IMPL_CALLS;
    if (calls)
        calls->end(0);
}

#define lapse_push(name) lapse_impl_push(name)
#define lapse_pop() lapse_impl_pop()

#ifdef __cplusplus

class lapse_impl_guard
{
  public:
    __attribute__((always_inline, no_instrument_function)) explicit lapse_impl_guard(lapse_scope begun) : scope(begun)
    {
    }
    __attribute__((always_inline, no_instrument_function)) ~lapse_impl_guard()
    {
        if (scope)
            LAPSE_IMPL_CALLS->end(scope);
    }
    lapse_impl_guard(const lapse_impl_guard &) = delete;
    lapse_impl_guard &operator=(const lapse_impl_guard &) = delete;

  private:
    lapse_scope scope;
};

#define LAPSE_IMPL_GUARD(id, scope) const lapse_impl_guard LAPSE_IMPL_JOIN(lapse_impl_scope_, id)(scope)

#else

#define LAPSE_IMPL_GUARD(id, scope)                                                                                   \
    const lapse_scope LAPSE_IMPL_JOIN(lapse_impl_scope_, id) __attribute__((cleanup(lapse_impl_scope_end), unused)) = \
        (scope)

#endif

#define LAPSE_IMPL_HOLD(id, scope) LAPSE_IMPL_GUARD(id, LAPSE_IMPL_CALLS ? (scope) : 0)
#define LAPSE_IMPL_SCOPE(id, ...) \
    LAPSE_IMPL_SCOPE_AS(id, LAPSE_IMPL_JOIN(lapse_impl_site_, id), LAPSE_IMPL_JOIN(lapse_impl_table_, id), __VA_ARGS__)
#define LAPSE_IMPL_SCOPE_AS(id, word, table, ...)                  \
    static lapse_site *word;                                       \
    const struct lapse_impl_calls *const table = LAPSE_IMPL_CALLS; \
    LAPSE_IMPL_GUARD(id, table ? table->scope_begin(LAPSE_IMPL_SITE(word, __VA_ARGS__)) : 0)

#define LAPSE_IMPL_CALL(call, ...)                                                 \
    do {                                                                           \
        static lapse_site *lapse_impl_site;                                        \
        const struct lapse_impl_calls *lapse_impl_table = LAPSE_IMPL_CALLS;        \
        if (lapse_impl_table)                                                      \
            lapse_impl_table->call(LAPSE_IMPL_SITE(lapse_impl_site, __VA_ARGS__)); \
    } while (0)

#endif
#endif
