/* Numbers and names as people read and type them. */
#include "fixture.h"
#include "report/units.h"
#include "text/amounts.h"
#include "text/escape.h"
#include "text/words.h"

TEST(a_duration_rounds_as_printf_does)
{
    for (uint64_t ns = 1000; ns < 999500; ns += 5) {
        char expected[32];
        double us = (double)ns / 1e3;

        snprintf(expected, sizeof expected, "%.*f us", us < 9.995 ? 2 : us < 99.95 ? 1 : 0, us);
        if (strcmp(say_duration(ns).text, expected) != 0)
            fail_msg("'%s' is not '%s'", say_duration(ns).text, expected);
    }
}

TEST(a_duration_has_three_digits_and_never_rounds_up_to_a_fourth)
{
    static const struct {
        uint64_t ns;
        const char *text;
    } cases[] = {{0, "0 ns"},
                 {999, "999 ns"},
                 {1000, "1.00 us"},
                 {9996, "10.0 us"},
                 {999499, "999 us"},
                 {999500, "1.00 ms"},
                 {99960000, "100 ms"},
                 {1200 * NS_PER_S, "20.0 min"},
                 {NS_PER_S * 86400 * 30, "30.0 d"}};

    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct phrase said = say_duration(cases[index].ns);

        assert_string_equal(said.text, cases[index].text);
    }
}

TEST(other_quantities_get_the_unit_that_suits_them)
{
    const struct phrase said[] = {say_count(1234567), say_bytes(1536), say_percent(0.01), say_percent(99.96),
                                  say_quantity(-2500, "tokens")};
    const char *const wanted[] = {"1,234,567", "1.50 KiB", "<0.1%", "100%", "-2.5k tokens"};

    for (size_t index = 0; index < COUNT_OF(said); index++)
        assert_string_equal(said[index].text, wanted[index]);
}

static void assert_escaped(void (*escape)(struct buffer *, const char *), const char *text, const char *wanted)
{
    struct buffer out = {0};

    escape(&out, text);
    assert_string_equal(buffer_text(&out), wanted);
    buffer_free(&out);
}

TEST(text_stays_text_wherever_it_goes)
{
    assert_escaped(escape_for_terminal, "\033[2J\xff é", "\\x1b[2J\\xff é");
    assert_escaped(escape_for_json, "\"\\\xc0\x80", "\"\\\"\\\\\\\\xc0\\\\x80\"");
    assert_escaped(escape_for_shell, "it's $HOME", "'it'\\''s $HOME'");
    assert_escaped(escape_for_shell, "plain-1.lapse", "plain-1.lapse");
}

TEST(a_filter_is_a_part_of_a_name_or_a_pattern)
{
    assert_true(word_matches("DOT", "KokkosBlas::dot<1D>"));
    assert_true(word_matches("kokkos*<?d>", "KokkosBlas::dot<1D>"));
    assert_true(word_matches("Op*x", "Belos: Operation Op*x"));
    assert_false(word_matches("dot*2D", "KokkosBlas::dot<1D>"));
    assert_false(
        word_matches("*a*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"));
}

TEST(a_duration_is_read_however_it_is_typed)
{
    static const char *const same[] = {"500us",    "500 US\r", " 0.5 ms", ".5ms",    "0,5ms",
                                       "0,500 ms", "500µs",    "5e-4s",   "500000ns"};
    static const char *const wrong[] = {"",       "500",   "ms",    "-1ms",       "1,500us",
                                        "1.2.3s", "5 0us", "1e99s", "999999999d", "nan s"};
    uint64_t ns;

    for (size_t index = 0; index < COUNT_OF(same); index++) {
        assert_true(amount_duration(same[index], strlen(same[index]), 0, &ns));
        assert_int_equal(ns, 500000);
    }
    for (size_t index = 0; index < COUNT_OF(wrong); index++)
        assert_false(amount_duration(wrong[index], strlen(wrong[index]), 0, &ns));
    assert_true(amount_duration("1.5", 3, NS_PER_S, &ns));
    assert_int_equal(ns, 1500 * NS_PER_MS);
    assert_true(amount_bytes("1.5 MiB", 7, &ns));
    assert_int_equal(ns, 3 << 19);
}
