#include "proto/timestamp.h"

#include "core/memory.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>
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

const char *date_parse_typed(const char *text, struct tm *date)
{
    static const char *const formats[] = {"%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y",
                                          "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *date = (struct tm){0};
        const char *rest = strptime(text, formats[i], date);
        if (rest && date->tm_year > 0)
            return rest;
    }
    return NULL;
}

bool timestamp_parse_typed(const char *text, double *unix_s)
{
    struct tm parts;
    const char *rest = date_parse_typed(text, &parts);
    if (!rest)
        return !text[strspn(text, "0123456789_TZ")] && timestamp_in_name(text, unix_s);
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

/* The groups of the pattern below. */
enum {
    YEAR = 2,
    MONTH = 4,
    DAY,
    HOUR,
    TIME_SEPARATOR,
    MINUTE,
    SECOND,
    ZONE_AND_FRACTION,
    N_GROUPS,
};

/* If this word comes next in a name, passes it. */
static bool pass_word(const char **rest, const char *word)
{
    const char *start = *rest + (**rest && strchr("-_. ", **rest));
    bool is_next =
        strncasecmp(start, word, strlen(word)) == 0 && !isalpha((unsigned char)start[strlen(word)]);
    *rest = is_next ? start + strlen(word) : *rest;
    return is_next;
}

/* On the clock of 24 hours. */
static long read_hour(const char *digits, const char **rest)
{
    long hour = 10 * (digits[0] - '0') + digits[1] - '0';
    if (pass_word(rest, "pm"))
        return hour < 12 ? hour + 12 : hour;
    return pass_word(rest, "am") && hour == 12 ? 0 : hour;
}

/* "UTC", "GMT+1" or "UTC-0530" as ISO 8601 has it; or empty text. The caller frees it. */
static char *read_named_zone(const char *rest)
{
    if (!pass_word(&rest, "utc") && !pass_word(&rest, "gmt"))
        return memory_text("");
    int n_digits = *rest == '+' || *rest == '-' ? (int)strspn(rest + 1, "0123456789") : 0;
    return n_digits ? memory_format("%c%s%.*s", *rest, n_digits % 2 ? "0" : "", n_digits, rest + 1)
                    : memory_text("Z");
}

static bool read_match(const char *name, const regmatch_t *groups, double *unix_s)
{
    const char *hour = name + groups[HOUR].rm_so;
    /* 20260105_000017 may as well be that day's 17th file. */
    if (groups[TIME_SEPARATOR].rm_so == groups[TIME_SEPARATOR].rm_eo &&
        strncmp(hour, "000", 3) == 0 && strncmp(hour + 4, "00", 2) != 0)
        return false;
    regmatch_t last = groups[ZONE_AND_FRACTION];
    const char *rest = name + last.rm_eo;
    long full_hour = read_hour(hour, &rest);
    char *zone = read_named_zone(rest);
    char *iso = memory_format("%.4s-%.2s-%.2sT%02ld:%.2s:%.2s%.*s%s", name + groups[YEAR].rm_so,
                              name + groups[MONTH].rm_so, name + groups[DAY].rm_so, full_hour,
                              name + groups[MINUTE].rm_so, name + groups[SECOND].rm_so,
                              (int)(last.rm_eo - last.rm_so), name + last.rm_so, zone);
    bool valid = timestamp_parse(iso, unix_s);
    free(iso);
    free(zone);
    return valid;
}

bool timestamp_in_name(const char *name, double *unix_s)
{
    regex_t pattern;
    if (regcomp(&pattern,
                "(^|[^0-9])((199|20[0-9])[0-9])[-_.]?([01][0-9])[-_.]?([0-3][0-9])[-_. T]{0,3}"
                "([0-2][0-9])([-_.:h]?)([0-5][0-9])[-_.:m]?([0-5][0-9])"
                "((\\.[0-9]{3})?(Z|\\+[0-9]{4})?)([^0-9]|$)",
                REG_EXTENDED) != 0)
        abort();
    size_t n_found = 0;
    regmatch_t groups[N_GROUPS];
    for (; regexec(&pattern, name, N_GROUPS, groups, 0) == 0;
         name += groups[ZONE_AND_FRACTION].rm_eo) {
        double time_s;
        if (read_match(name, groups, &time_s) && (!n_found || time_s != *unix_s) && !n_found++)
            *unix_s = time_s;
    }
    regfree(&pattern);
    return n_found == 1;
}
