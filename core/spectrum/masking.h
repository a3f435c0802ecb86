/* Judges whether noise is hiding calls: whether the noise that the detector reckons with has been
 * far above the room's usual quiet, or near full scale, for longer than a rustle. */
#pragma once
#include "core/spectrum/spectrogram.h"

struct masking {
    const struct spectrogram *spectrogram;
    bool is_masked;
    uint64_t since_column; /* when that began or ended */

    float quiet_db;     /* infinite until it is known */
    float max_noise_db; /* however loud the quiet is */
    float latest_db, window_peak_db;
    size_t n_window_checks;
    /* A CUSUM of the time in which the noise has not been as is_masked says, less that in which it
     * has. */
    double contrary_ms;
    uint64_t changing_from, latest_column;
    /* The noise that the recording began with. It is minus infinity once a call has shown that to
     * be no hindrance, and NaN at first. */
    float start_db;
    uint64_t first_call_column; /* that noise has hidden nothing from here on */
};

struct masking masking_start(const struct spectrogram *spectrogram);

/* For a spectrogram that has been reset. */
void masking_restart(struct masking *masking);

/* It is learned anew. */
void masking_forget_quiet(struct masking *masking);

/* Takes columns whose noise is set, and which may be given again. `is_ignored` is for one of a
 * sound that could not be searched. Returns whether is_masked has changed. */
bool masking_add(struct masking *masking, uint64_t column, bool is_ignored);

/* The sound from this column on could not be searched. */
void masking_note_ignored(struct masking *masking, uint64_t first_column);

/* Takes each call. One that stands well clear shows that the noise is no hindrance, as after a step
 * in gain, and masked time then ends where it begins. */
void masking_note_call(struct masking *masking, uint64_t first_column, double snr_db);
