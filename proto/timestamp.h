/* Times as text, to and from seconds since 1970. */
#pragma once
#include <stdbool.h>
#include <time.h>

struct timestamp {
    char text[32];
};

/* In UTC, to the millisecond. */
struct timestamp timestamp_format(double unix_s);

/* In ISO 8601: a date, with or without a time and an offset. Without an offset it is local time. */
bool timestamp_parse(const char *text, double *unix_s);

/* A date as people type it, unless it means another day in each country, as 05/01/2026 does.
 * Returns the rest of the text, or NULL. */
const char *date_parse_typed(const char *text, struct tm *date);
/* Such a date with a time of day, which may have AM or PM, or an offset. */
bool timestamp_parse_typed(const char *text, double *unix_s);

/* The one time in a file's name that runs from year to second, such as 20260105_190000. */
bool timestamp_in_name(const char *name, double *unix_s);
