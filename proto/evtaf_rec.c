#include "proto/evtaf_rec.h"

#include "core/channel_set.h"
#include "core/memory.h"
#include "core/text.h"
#include "proto/timestamp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const double max_rate_hz = 1e7;
static const double max_samples = 1e12;

/* LabVIEW writes numbers such as 3.2000000000E+4, with the decimal mark of its computer. Returns
 * NaN for anything else. */
static double read_number(char *text)
{
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    char *end;
    double number = strtod(text, &end);
    return end != text && !*end ? number : NAN;
}

/* The text is like "Wed, Aug 27, 2014, 07:50:18", in local time. */
static double read_time_s(const char *text)
{
    const char *date = strchr(text, ' ');
    double time_s;
    return date && timestamp_parse_typed(date + 1, &time_s) ? time_s : NAN;
}

bool evtaf_rec_parse(const char *text, struct evtaf_rec *rec, struct error *error)
{
    *rec = (struct evtaf_rec){.rate_hz = NAN, .n_samples = NAN, .end_time_s = NAN};
    double channels = NAN;
    char *copy = memory_text(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\r\n"));) {
        const char *key = text_trim(strsep(&line, "=:"));
        if (!line)
            continue;
        if (strcasecmp(key, "ADFREQ") == 0)
            rec->rate_hz = read_number(text_trim(line));
        else if (strcasecmp(key, "Chans") == 0)
            channels = read_number(text_trim(line));
        else if (strcasecmp(key, "Samples") == 0)
            rec->n_samples = read_number(text_trim(line));
        else if (strcasestr(key, "File created")) /* which may follow a byte order mark */
            rec->end_time_s = read_time_s(text_trim(line));
    }
    free(copy);
    if (!(rec->rate_hz >= 1 && rec->rate_hz <= max_rate_hz))
        return error_set(error, "no line gives the sample rate, like \"ADFREQ = 32000\"");
    if (!(channels >= 1 && channels <= MAX_CHANNELS && channels == floor(channels)))
        return error_set(error, "no line gives from 1 to %d channels, like \"Chans = 1\"",
                         MAX_CHANNELS);
    rec->channels = (int)channels;
    rec->n_samples = rec->n_samples >= 0 && rec->n_samples <= max_samples ? rec->n_samples : NAN;
    return true;
}
