#include "proto/timestamp.h"

#include "core/memory.h"
#include "proto/time_in_name.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

/* Reads Z, +01, +0100 or +01:00. The hour may have one digit, as Song Meters write it, which is why
 * the %z of strptime will not do. */
static bool read_offset(const char *text, long *offset_s)
{
    static const char digits[] = "0123456789";
    text += strspn(text, " ");
    if (*text != '+' && *text != '-')
        return strcmp(text, "Z") == 0;
    size_t n_digits = strspn(text + 1, digits);
    char *rest;
    long hours = strtol(text + 1, &rest, 10);
    long minutes = 0;
    if (n_digits > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if (*rest == ':' && strspn(rest + 1, digits) == 2) {
        minutes = strtol(rest + 1, &rest, 10);
    }
    if (!n_digits || n_digits > 4 || *rest || hours > 23 || minutes > 59)
        return false;
    *offset_s = (*text == '-' ? -60 : 60) * (60 * hours + minutes);
    return true;
}

bool timestamp_parse_with_zone(const char *text, double *unix_s, bool *has_zone)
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
    long offset_s = 0;
    if (!rest || (*rest && !read_offset(rest, &offset_s)))
        return false;

    int day = parts.tm_mday;
    *has_zone = *rest;
    *unix_s = (double)((*has_zone ? timegm(&parts) : mktime(&parts)) - offset_s) + second;
    return parts.tm_mday == day; /* the 30th of February has become a day in March */
}

bool timestamp_parse(const char *text, double *unix_s)
{
    return timestamp_parse_with_zone(text, unix_s, &(bool){false});
}

/* Reads a time that has been copied from the name of a file, such as 20260105_190000. */
static bool parse_compact(const char *text, double *unix_s)
{
    struct named_time time;
    if (text[strspn(text, "0123456789_TZ")] || !time_in_name(text, false, &time))
        return false;
    *unix_s = time.unix_s;
    return true;
}

bool timestamp_parse_typed(const char *text, double *unix_s)
{
    struct tm parts;
    const char *rest = date_parse_typed(text, &parts);
    if (!rest)
        return parse_compact(text, unix_s);
    rest += strspn(rest, " ,Tt");
    const char *zone = strptime(rest, "%I:%M %p", &parts);
    zone = zone ? zone : strptime(rest, "%I:%M:%S %p", &parts);
    char start[32];
    strftime(start, sizeof start, zone ? "%Y-%m-%dT%H:%M:%S" : "%Y-%m-%dT", &parts);
    char *iso = memory_format("%s%s", start, zone ? zone : rest);
    char *utc = strcasestr(iso, "UTC");
    if (utc && strcasecmp(utc, "UTC") == 0)
        memcpy(utc, "Z", 2);
    bool valid = timestamp_parse(iso, unix_s);
    free(iso);
    return valid;
}

struct timestamp timestamp_in_words(double unix_s)
{
    struct timestamp words = {""};
    struct tm local;
    if (localtime_r(&(time_t){(time_t)unix_s}, &local))
        strftime(words.text, sizeof words.text, "%a %d %b %H:%M", &local);
    return words;
}

struct timestamp duration_in_words(double seconds)
{
    struct timestamp words;
    if (seconds < 120)
        snprintf(words.text, sizeof words.text, "%.0f s", seconds);
    else if (seconds < 2 * 3600)
        snprintf(words.text, sizeof words.text, "%.0f min", seconds / 60);
    else if (seconds < 48 * 3600)
        snprintf(words.text, sizeof words.text, "%.1f h", seconds / 3600);
    else
        snprintf(words.text, sizeof words.text, "%.1f days", seconds / 86400);
    return words;
}
