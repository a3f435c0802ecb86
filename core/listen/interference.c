#include "core/listen/interference.h"

enum {
    PINGS_MISSED = 5, /* The line of a ping is given up after so many beats without it. */
};

/* A syllable with less of its power in one ridge is a stack or a noise, and no line or ping,
 * even if a tutor's playback makes it as flat and regular. */
static const double min_song_purity = 0.5;

static void take_back(struct interference *self, uint64_t onset_frame, struct findings *findings)
{
    for (struct recent_call *call = self->recent; call < self->recent + MAX_RECENT_CALLS; call++)
        if (call->onset_frame == onset_frame)
            *call = (struct recent_call){0};
    findings_add(findings,
                 (struct squeak_finding){SQUEAK_INTERFERENCE, .onset_frame = onset_frame});
}

void interference_note_new_line(struct interference *self, struct findings *findings)
{
    for (struct recent_call *call = self->recent; call < self->recent + MAX_RECENT_CALLS; call++)
        if (call->sound.power > 0 && lines_explain(self->lines, &call->sound))
            take_back(self, call->onset_frame, findings);
}

/* The ping that makes a beat clear gives the earlier pings away. Its pitch becomes a line, so that
 * the pings to come are background. */
static bool is_ping(struct interference *self, const struct squeak_call *call,
                    struct findings *findings)
{
    struct beat beat;
    if (!pings_add(&self->pings, call, self->spectrogram->rate_hz, &beat))
        return false;
    for (size_t i = 0; i < beat.n_earlier; i++)
        take_back(self, beat.earlier_frames[i], findings);
    lines_add(self->lines, beat.pitch_hz, beat.power, PINGS_MISSED * beat.period_ms + 1e3);
    interference_note_new_line(self, findings);
    return true;
}

bool interference_explains(struct interference *self, const struct squeak_call *call,
                           uint64_t first_column, struct findings *findings)
{
    /* The contour of an overlapped call may be on a line while the other sound is real. */
    if (call->measures.overlapped)
        return false;
    const double *values = call->measures.values;
    if (self->kind == CALL_SONG && values[MEASURE_PURITY] < min_song_purity)
        return false;
    struct narrow_sound sound = {.column = first_column,
                                 .min_hz = values[MEASURE_MEDIAN_HZ] - values[MEASURE_SD_HZ],
                                 .max_hz = values[MEASURE_MEDIAN_HZ] + values[MEASURE_SD_HZ],
                                 .power = db_to_power(values[MEASURE_MEAN_DBFS])};
    if (lines_explain(self->lines, &sound) || is_ping(self, call, findings))
        return true;
    self->recent[self->n_calls++ % MAX_RECENT_CALLS] =
        (struct recent_call){call->onset_frame, sound};
    return false;
}

void interference_restart(struct interference *self)
{
    memset(self->recent, 0, sizeof self->recent);
}
