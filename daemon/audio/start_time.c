#include "daemon/audio/start_time.h"

#include "core/memory.h"
#include "daemon/audio/audiomoth.h"
#include "proto/time_in_name.h"
#include "proto/timestamp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A recorder whose clock was never set counts from 1970 or 1980. */
static const double earliest_s = 631152000; /* 1990 */
/* Others count from 2000. */
static const double sure_from_s = 1009843200; /* 2002 */
static const double day_s = 86400;

/* EBU Tech 3285: local time, with any separators; and samples since midnight, which are finer. */
static double broadcast_time_s(SNDFILE *handle, int rate_hz)
{
    SF_BROADCAST_INFO info;
    if (!sf_command(handle, SFC_GET_BROADCAST_INFO, &info, sizeof info))
        return NAN;
    const char *date = info.origination_date;
    const char *clock = info.origination_time;
    char *iso = memory_format("%.4s-%.2s-%.2sT%.2s:%.2s:%.2s", date, date + 5, date + 8, clock,
                              clock + 3, clock + 6);
    double time_s = NAN;
    struct tm parts = {0};
    bool valid = timestamp_parse(iso, &time_s) && strptime(iso, "%Y-%m-%dT%T", &parts);
    free(iso);
    double since_midnight_s =
        ldexp(info.time_reference_high, 32) / rate_hz + (double)info.time_reference_low / rate_hz;
    double finer_s = remainder(
        since_midnight_s - 60 * (60 * parts.tm_hour + parts.tm_min) - parts.tm_sec, day_s);
    /* An editor puts its own timeline there, and some writers leave the clock at zero. */
    valid &= parts.tm_hour || parts.tm_min || parts.tm_sec || fabs(finer_s) < 2;
    return valid ? time_s + (since_midnight_s > 0 && fabs(finer_s) < 2 ? finer_s : 0) : NAN;
}

const char *start_from_named(const char *text)
{
    static const char *const sure[] = {START_FROM_SHEET, START_FROM_METADATA, START_FROM_NAME};
    for (size_t i = 0; i < COUNT_OF(sure); i++)
        if (strcmp(text, sure[i]) == 0)
            return sure[i];
    return START_FROM_MODIFIED;
}

struct start_time start_time_find(SNDFILE *handle, int header_rate_hz, const char *path,
                                  const struct riff_facts *facts)
{
    const double times_s[] = {facts->start_time_s, audiomoth_start_time_s(handle),
                              broadcast_time_s(handle, header_rate_hz)};
    bool is_piece = audiomoth_is_piece(handle);
    struct named_time named;
    bool is_named = time_in_name(basename(path), is_piece, &named);
    for (size_t i = 0; i < COUNT_OF(times_s); i++)
        if (times_s[i] >= (is_named ? sure_from_s : earliest_s))
            return (struct start_time){.time_s = times_s[i], .from = START_FROM_METADATA};
    if (!is_named)
        return (struct start_time){0};
    return (struct start_time){.time_s = named.unix_s,
                               .from = START_FROM_NAME,
                               .has_lost_zone =
                                   !named.has_zone && (is_piece || facts->has_unreadable_time)};
}
