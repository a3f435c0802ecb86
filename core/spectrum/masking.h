/* Judges whether noise is hiding calls. A cage is masked when the detector's estimate of the noise
 * has been far above the room's usual quiet, or near full scale, for longer than a rustle. A rise
 * that keeps the colour of the room's own noise is a step in gain, and hides nothing. */
#pragma once
#include "core/spectrum/spectrogram.h"

enum {
    N_COLOUR_BANDS = 12,
};

/* The outline of the whole spectrum, which a step in gain shifts and another noise changes. */
struct colour {
    float levels_db[N_COLOUR_BANDS];
};

struct masking {
    const struct spectrogram *spectrogram;
    bool is_masked;
    uint64_t since_column; /* the column at which is_masked last changed */

    float quiet_db;     /* the room's usual level; infinite until it is known */
    float max_noise_db; /* noise above this masks, whatever quiet_db is */
    float latest_db, window_peak_db;
    size_t n_window_checks;
    struct colour recent_colour, quiet_colour, start_colour;
    uint64_t n_colours;
    /* A CUSUM: the time in which the noise contradicted is_masked, less the time in which it
     * agreed. When the sum reaches a limit, is_masked flips. */
    double contrary_ms;
    uint64_t changing_from, latest_column;
    /* The level of the noise that the recording began with. It is NaN until measured, and minus
     * infinity once that noise needs no report, as when a call has been heard through it. */
    float start_db;
    uint64_t first_call_column; /* masking by the starting noise ends here at the latest */
};

struct masking masking_start(const struct spectrogram *spectrogram);

/* Call this after the spectrogram is reset. The room's quiet level is kept. */
void masking_restart(struct masking *masking);

/* Discards the room's quiet level, which is then learned again from the columns that follow. */
void masking_forget_quiet(struct masking *masking);

/* Takes a column whose noise is set; columns may be given again after a rewind. `is_ignored` marks
 * a column of a sound that could not be searched. Returns whether is_masked has changed. */
bool masking_add(struct masking *masking, uint64_t column, bool is_ignored);

/* Reports that the sound from this column on could not be searched, which counts as masking. */
void masking_note_ignored(struct masking *masking, uint64_t first_column);

/* Call this for each detected call. A call far above the noise shows that the noise hides nothing,
 * as after a step in gain, and the masked time then ends at that call's onset. */
void masking_note_call(struct masking *masking, uint64_t first_column, double snr_db);
