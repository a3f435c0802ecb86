/* ISO 8601 times, to and from seconds since 1970. */
#pragma once
#include <stdbool.h>

struct timestamp {
    char text[32];
};

/* In UTC, to the millisecond. */
struct timestamp timestamp_format(double unix_s);

/* A date, with or without a time and an offset. Without an offset it is local time. */
bool timestamp_parse(const char *text, double *unix_s);
