/* What libsndfile does not read from a WAV file: a length that was never written, and the
 * metadata of ultrasound recorders. */
#pragma once
#include <stdint.h>

struct riff_facts {
    /* Where the audio starts, if more of it follows than the header admits; otherwise 0. */
    int64_t unclosed_data_offset;
    double time_expansion; /* 1 unless the metadata says otherwise */
    double true_rate_hz;   /* 0 unless the metadata gives it */
    double start_time_s;   /* NaN unless the metadata gives it */
};

/* Finds nothing in any other kind of file. */
struct riff_facts riff_inspect(const char *path);
