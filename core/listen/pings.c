#include "core/listen/pings.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    MIN_POINTS = 3, /* a contour with fewer voiced points always looks flat */
    MIN_EARLIER_PINGS = 3,
    MAX_MISSED_PINGS = 2, /* in a row */
    MAX_BEATS_BACK = 10,  /* some pings are lost among calls */
};
/* A rat's 22 kHz calls are flat and regular too, but longer. */
static const double max_duration_ms = 200;
static const double min_period_ms = 16;
static const double max_period_ms = 5000;
/* A ping's pitch varies by less than this share. Hardly any real call is so flat, so a looped
 * playback of calls is not taken for pings. */
static const double pitch_tolerance = 0.003;
static const double min_voiced_share = 0.6;
static const double timing_tolerance_ms = 4;
static const double duration_tolerance = 0.5; /* echo varies the offset */
static const double level_tolerance_db = 5;

static bool is_flat(const struct squeak_call *call)
{
    float *pitches_hz = NEW_ARRAY(float, call->n_contour);
    size_t count = 0;
    for (size_t i = 0; i < call->n_contour; i++)
        if (!isnan(call->contour_hz[i]))
            pitches_hz[count++] = call->contour_hz[i];
    bool flat = count >= MIN_POINTS && (double)count >= min_voiced_share * (double)call->n_contour;
    if (flat) {
        /* The spread is taken between the quartiles, since clicks disturb a ping's edges. */
        float upper_hz = vector_quantile(pitches_hz, count, 0.75);
        float lower_hz = sorted_quantile(pitches_hz, count, 0.25);
        flat = upper_hz - lower_hz < pitch_tolerance * lower_hz;
    }
    free(pitches_hz);
    return flat;
}

static bool are_alike(const struct ping *a, const struct ping *b)
{
    return fabs(a->pitch_hz - b->pitch_hz) < pitch_tolerance * a->pitch_hz &&
           fabs(a->duration_ms - b->duration_ms) <
               timing_tolerance_ms + duration_tolerance * a->duration_ms &&
           fabs(a->level_db - b->level_db) < level_tolerance_db;
}

/* How many earlier pings lie on this beat. */
static size_t count_on_beat(const struct pings *pings, const struct ping *newest, uint32_t rate_hz,
                            double period_ms)
{
    size_t count = 0;
    for (size_t i = pings->n_flat; i--;) {
        const struct ping *ping = &pings->flat[i];
        double ago_ms = 1e3 * (double)(newest->onset_frame - ping->onset_frame) / rate_hz;
        double n_beats = round(ago_ms / period_ms);
        if (are_alike(newest, ping) && n_beats >= 1 && n_beats <= MAX_BEATS_BACK &&
            fabs(ago_ms - n_beats * period_ms) < timing_tolerance_ms) {
            period_ms = ago_ms / n_beats; /* an older ping gives a more exact period */
            count++;
        }
    }
    return count;
}

/* Looks for a period that enough earlier pings fit. Each candidate is the time since an earlier
 * ping, or a whole fraction of that time in case pings were missed. */
static bool find_period(const struct pings *pings, const struct ping *newest, uint32_t rate_hz,
                        struct beat *beat)
{
    for (int n_beats = 1; n_beats <= MAX_MISSED_PINGS + 1; n_beats++)
        for (size_t i = pings->n_flat; i--;) {
            beat->period_ms = 1e3 * (double)(newest->onset_frame - pings->flat[i].onset_frame) /
                              rate_hz / n_beats;
            if (beat->period_ms >= min_period_ms && beat->period_ms <= max_period_ms &&
                count_on_beat(pings, newest, rate_hz, beat->period_ms) >= MIN_EARLIER_PINGS)
                return true;
        }
    return false;
}

/* Moves the remembered pings that resemble the newest into beat->earlier_frames. That includes
 * those off the beat, which are the same ping with its onset moved by a noise. */
static void move_alike_to_beat(struct pings *pings, const struct ping *newest, struct beat *beat)
{
    size_t n_left = 0;
    for (const struct ping *ping = pings->flat; ping < pings->flat + pings->n_flat; ping++)
        if (are_alike(newest, ping))
            beat->earlier_frames[beat->n_earlier++] = ping->onset_frame;
        else
            pings->flat[n_left++] = *ping;
    pings->n_flat = n_left;
}

bool pings_add(struct pings *pings, const struct squeak_call *call, uint32_t rate_hz,
               struct beat *beat)
{
    const double *values = call->measures.values;
    struct ping newest = {.onset_frame = call->onset_frame,
                          .duration_ms = values[MEASURE_DURATION_MS],
                          .pitch_hz = values[MEASURE_MEDIAN_HZ],
                          .level_db = values[MEASURE_PEAK_DBFS]};
    if (newest.duration_ms > max_duration_ms || !is_flat(call))
        return false;
    *beat = (struct beat){.pitch_hz = newest.pitch_hz, .power = db_to_power(newest.level_db)};
    if (find_period(pings, &newest, rate_hz, beat)) {
        move_alike_to_beat(pings, &newest, beat);
        return true;
    }
    if (pings->n_flat == MAX_REMEMBERED_PINGS)
        memmove(pings->flat, pings->flat + 1, --pings->n_flat * sizeof *pings->flat);
    pings->flat[pings->n_flat++] = newest;
    return false;
}
