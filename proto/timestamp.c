#include "proto/timestamp.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct timestamp timestamp_format(double unix_s)
{
    double ms = round(unix_s * 1e3);
    time_t seconds = (time_t)floor(ms / 1e3);
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    struct timestamp stamp;
    size_t length = strftime(stamp.text, sizeof stamp.text, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(stamp.text + length, sizeof stamp.text - length, ".%03.0fZ",
             ms - 1e3 * (double)seconds);
    return stamp;
}

bool timestamp_parse(const char *text, double *unix_s)
{
    struct tm parts = {.tm_isdst = -1};
    double second = 0;
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    if (rest && (*rest == 'T' || *rest == ' '))
        rest = strptime(rest + 1, "%H:%M", &parts);
    if (rest && *rest == ':') {
        size_t length = strspn(rest + 1, "0123456789.");
        second = strtod(rest + 1, NULL);
        rest = length >= 2 && second < 61 ? rest + 1 + length : NULL;
    }
    bool has_offset = rest && *rest;
    if (has_offset)
        rest = strptime(rest, "%z", &parts);
    if (!rest || *rest)
        return false;

    int day = parts.tm_mday;
    long offset_s = has_offset ? parts.tm_gmtoff : 0;
    *unix_s = (double)((has_offset ? timegm(&parts) : mktime(&parts)) - offset_s) + second;
    return parts.tm_mday == day; /* the 30th of February has become a day in March */
}
