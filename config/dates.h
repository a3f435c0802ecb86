/* Days as people type them. Times are seconds since 1970, and days are those of the local zone. */
#pragma once
#include <time.h>

/* Reads a date, unless it means another day in each country, as 05/01/2026 does. It returns the
 * rest of the text, or NULL. */
const char *date_parse_typed(const char *text, struct tm *date);
/* Returns the start of such a day, or NaN if the text is anything else. */
double day_parse_typed(const char *text);

/* Returns the start of the day that is `n_days` after that of this time. */
double midnight_near_s(double time_s, int n_days);
