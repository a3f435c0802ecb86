/* Times as text, to and from seconds since 1970. */
#pragma once
#include "config/dates.h"

#include <stdbool.h>

struct timestamp {
    char text[32];
};

/* In UTC, to the millisecond. */
struct timestamp timestamp_format(double unix_s);

/* For people, in local time, as "Mon 05 Jan 19:00". */
struct timestamp timestamp_in_words(double unix_s);
/* For people, as "40 s", "12 min", "3.5 h" or "4.0 days". */
struct timestamp duration_in_words(double seconds);

/* In ISO 8601: a date, with or without a time and an offset. Without an offset it is local time. */
bool timestamp_parse(const char *text, double *unix_s);
/* Also tells whether the text had an offset. */
bool timestamp_parse_with_zone(const char *text, double *unix_s, bool *has_zone);

/* A date as date_parse_typed takes it, with a time of day that may have AM or PM, or an offset. */
bool timestamp_parse_typed(const char *text, double *unix_s);
