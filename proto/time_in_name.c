#include "proto/time_in_name.h"

#include "core/memory.h"
#include "proto/timestamp.h"

#include <ctype.h>
#include <math.h>
#include <pthread.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_GROUPS = 12,
    DAY_S = 86400,
    EXCEL_DAY_OF_1970 = 25569,
};

/* A part of a name that fits the pattern of a convention. */
struct match {
    const char *name;
    regmatch_t groups[MAX_GROUPS];
    bool is_audiomoth_piece;
};

static const char *group_text(const struct match *match, int group)
{
    return match->name + match->groups[group].rm_so;
}

static int group_length(const struct match *match, int group)
{
    return match->groups[group].rm_eo - match->groups[group].rm_so;
}

/* The group must hold only digits. One that took no part in the match counts as 0. */
static int group_number(const struct match *match, int group)
{
    int number = 0;
    for (int i = 0; i < group_length(match, group); i++)
        number = 10 * number + group_text(match, group)[i] - '0';
    return number;
}

/* Sound Analysis Pro writes the day as Excel counts it, the milliseconds since midnight, and then
 * the month, day, hour, minute and second. The two spellings must agree, which no other row of
 * numbers does by chance. */
static const char sap_pattern[] =
    "(^|[^0-9])([3-6][0-9]{4})[-_.,]([0-9]{1,8})"
    "_([0-9]{1,2})_([0-9]{1,2})_([0-9]{1,2})_([0-9]{1,2})_([0-9]{1,2})"
    "([^0-9]|$)";

static char *read_sap(const struct match *match)
{
    enum {
        EXCEL_DAY = 2,
        MILLISECONDS,
        MONTH,
        DAY,
        HOUR,
        MINUTE,
        SECOND,
    };
    double since_midnight_s = group_number(match, MILLISECONDS) / 1e3;
    time_t midnight_s = (time_t)(group_number(match, EXCEL_DAY) - EXCEL_DAY_OF_1970) * DAY_S;
    struct tm date;
    gmtime_r(&midnight_s, &date);
    int spelt_s = 3600 * group_number(match, HOUR) + 60 * group_number(match, MINUTE) +
                  group_number(match, SECOND);
    if (date.tm_mon + 1 != group_number(match, MONTH) || date.tm_mday != group_number(match, DAY) ||
        fabs(since_midnight_s - spelt_s) > 2)
        return NULL;
    /* The time is local, so the Z with which timestamp_format ends is cut off. */
    struct timestamp stamp = timestamp_format((double)midnight_s + since_midnight_s);
    return memory_format("%.*s", (int)strlen(stamp.text) - 1, stamp.text);
}

/* evTAF writes day, month and year, then hour and minute, and then the number of the file, as in
 * bird_050126_1900.17.cbin. Its later versions add the second. */
static const char evtaf_pattern[] = "(^|_)([0-3][0-9])([01][0-9])([0-9]{2})"
                                    "_([0-2][0-9])([0-5][0-9])([0-5][0-9])?\\.-?[0-9]+[._]";

static char *read_evtaf(const struct match *match)
{
    enum {
        DAY = 2,
        MONTH,
        YEAR,
        HOUR,
        MINUTE,
        SECOND,
    };
    /* Moove's WAV files have names of the later form, but with the year first. */
    if (group_length(match, SECOND) && !strcasestr(match->name, ".cbin"))
        return NULL;
    return memory_format("20%02d-%02d-%02dT%02d:%02d:%02d", group_number(match, YEAR),
                         group_number(match, MONTH), group_number(match, DAY),
                         group_number(match, HOUR), group_number(match, MINUTE),
                         group_number(match, SECOND));
}

/* If this word comes next in a name, passes it. */
static bool pass_word(const char **rest, const char *word)
{
    const char *start = *rest + (**rest && strchr("-_. ", **rest));
    bool is_next =
        strncasecmp(start, word, strlen(word)) == 0 && !isalpha((unsigned char)start[strlen(word)]);
    *rest = is_next ? start + strlen(word) : *rest;
    return is_next;
}

/* Passes any AM or PM, and returns the hour on the clock of 24 hours. */
static int read_full_hour(int hour, const char **rest)
{
    if (pass_word(rest, "pm"))
        return hour < 12 ? hour + 12 : hour;
    return pass_word(rest, "am") && hour == 12 ? 0 : hour;
}

/* Turns "UTC", "GMT+1" or "UTC-0530" into an offset, and anything else into empty text. The caller
 * frees it. */
static char *read_named_zone(const char *rest)
{
    if (!pass_word(&rest, "utc") && !pass_word(&rest, "gmt"))
        return memory_text("");
    int n_digits = *rest == '+' || *rest == '-' ? (int)strspn(rest + 1, "0123456789") : 0;
    return n_digits ? memory_format("%.*s", 1 + n_digits, rest) : memory_text("Z");
}

/* A Song Meter SM3 whose clock follows GPS puts a $ between the date and the time. */
static const char full_time_pattern[] =
    "(^|[^0-9])(199[0-9]|20[0-9]{2})[-_.]?([01][0-9])[-_.]?([0-3][0-9])([-_. T$]{0,3})"
    "([0-2][0-9])([-_.:h]?)([0-5][0-9])[-_.:m]?([0-5][0-9])"
    "(\\.[0-9]{3})?(Z|\\+[0-9]{4})?([^0-9]|$)";

static char *read_full_time(const struct match *match)
{
    enum {
        YEAR = 2,
        MONTH,
        DAY,
        DATE_SEPARATOR,
        HOUR,
        TIME_SEPARATOR,
        MINUTE,
        SECOND,
        FRACTION,
        OFFSET,
    };
    /* 20260105_000017 may as well be that day's 17th file. */
    if (!match->is_audiomoth_piece && *group_text(match, DATE_SEPARATOR) != '$' &&
        !group_length(match, TIME_SEPARATOR) && strncmp(group_text(match, HOUR), "000", 3) == 0 &&
        group_number(match, SECOND))
        return NULL;
    const char *rest = group_text(match, SECOND) + 2;
    /* AudioMoth's expander writes the milliseconds after an underscore. */
    bool has_fraction =
        group_length(match, FRACTION) ||
        (match->is_audiomoth_piece && *rest == '_' && strspn(rest + 1, "0123456789") == 3);
    const char *milliseconds = has_fraction ? rest + 1 : "000";
    const char *offset = rest + (has_fraction ? 4 : 0);
    rest = offset + group_length(match, OFFSET);
    int hour = read_full_hour(group_number(match, HOUR), &rest);
    char *zone = read_named_zone(rest);
    char *iso = memory_format("%d-%02d-%02dT%02d:%02d:%02d.%.3s%.*s%s", group_number(match, YEAR),
                              group_number(match, MONTH), group_number(match, DAY), hour,
                              group_number(match, MINUTE), group_number(match, SECOND),
                              milliseconds, group_length(match, OFFSET), offset, zone);
    free(zone);
    return iso;
}

/* The first convention that finds a time decides, so the narrow ones come first. */
static const struct convention {
    const char *pattern;
    /* Returns the time in ISO 8601, which the caller frees; or NULL if the match is no time. */
    char *(*read)(const struct match *match);
} conventions[] = {
    {sap_pattern, read_sap},
    {evtaf_pattern, read_evtaf},
    {full_time_pattern, read_full_time},
};

/* Compiling a pattern takes far longer than matching it, and a folder may have 100,000s of names.
 * The library changes a pattern as it matches, so the lock covers that too. */
static pthread_mutex_t patterns_lock = PTHREAD_MUTEX_INITIALIZER;
static regex_t patterns[COUNT_OF(conventions)];
static size_t n_compiled;

static bool find_match(const struct convention *convention, struct match *match)
{
    pthread_mutex_lock(&patterns_lock);
    for (; n_compiled < COUNT_OF(conventions); n_compiled++)
        if (regcomp(&patterns[n_compiled], conventions[n_compiled].pattern, REG_EXTENDED) != 0)
            abort();
    bool is_found = regexec(&patterns[convention - conventions], match->name, MAX_GROUPS,
                            match->groups, 0) == 0;
    pthread_mutex_unlock(&patterns_lock);
    return is_found;
}

/* Writes the first time that the name has by this convention. Returns 0 if there is none, and more
 * than 1 if others differ from it. */
static size_t find_times(const struct convention *convention, struct match match,
                         struct named_time *first)
{
    size_t n_found = 0;
    /* A match may end with the character that follows the time, and the next may begin with it. */
    for (; find_match(convention, &match); match.name += match.groups[0].rm_eo - 1) {
        char *iso = convention->read(&match);
        struct named_time time;
        if (iso && timestamp_parse_with_zone(iso, &time.unix_s, &time.has_zone)) {
            if (!n_found)
                *first = time;
            n_found += !n_found || time.unix_s != first->unix_s;
        }
        free(iso);
    }
    return n_found;
}

bool time_in_name(const char *name, bool is_audiomoth_piece, struct named_time *time)
{
    struct match match = {.name = name, .is_audiomoth_piece = is_audiomoth_piece};
    size_t n_found = 0;
    for (size_t i = 0; !n_found && i < COUNT_OF(conventions); i++)
        n_found = find_times(&conventions[i], match, time);
    return n_found == 1;
}
