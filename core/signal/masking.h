/* Judges whether noise is hiding calls: whether the noise that the detector reckons with has been
 * far above the room's usual quiet, or near full scale, for longer than a rustle. */
#pragma once
#include "core/signal/spectrogram.h"

struct masking {
    const struct spectrogram *spectrogram;
    bool is_masked;
    uint64_t since_column; /* when that began or ended */

    float quiet_db; /* infinite until it is known */
    float latest_db, window_peak_db;
    size_t n_window_checks;
    bool is_changing; /* the noise is not as is_masked says */
    uint64_t changing_from;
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

/* A call that stands well clear shows that the noise is no hindrance, as after a step in gain. */
void masking_note_call(struct masking *masking, double snr_db);
