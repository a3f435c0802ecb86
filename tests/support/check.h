/* cmocka, and the assertions that it lacks. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_between(value, min, max)                                                            \
    check_between((double)(value), (double)(min), (double)(max), #value, __LINE__)
#define assert_near(value, wanted, tolerance)                                                      \
    assert_between(value, (wanted) - (tolerance), (wanted) + (tolerance))

static inline void check_between(double value, double min, double max, const char *what, int line)
{
    if (!(value >= min && value <= max))
        fail_msg("line %d: %s is %g, and not from %g to %g", line, what, value, min, max);
}

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" does not contain \"%s\"", text, part);
}
