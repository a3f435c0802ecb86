/* calls.csv: one row for each call that is not rejected. */
#pragma once
#include "daemon/store/database.h"

#include <stdio.h>

/* From labelled_calls as `calls`, joined with recordings. `time` is the SQL of that column. */
#define CALLS_TABLE_COLUMNS(time)                                                                       \
    "source AS file, channel, call, onset_s, offset_s, label, name, spread_name, similarity, "          \
    "outlier, calls.dictionary, version, calls.cage, calls.recording, " time                            \
    " AS time, duration_ms, "                                                                           \
    "interval_ms, start_hz, "                                                                           \
    "end_hz, min_hz, max_hz, mean_hz, median_hz, peak_hz, bandwidth_hz, sd_hz, slope_hz_per_ms, "       \
    "sinuosity, peak_dbfs, mean_dbfs, energy_db, density_db_per_hz, snr_db, tonality, purity, "         \
    "jump_class, harmonic, clipped, wiener_entropy, mean_frequency_hz, fm_deg, overlapped, "            \
    "corrected, shape, f0_hz, goodness_of_pitch, am_db_per_ms, best_channel, name_from, guessed_time, " \
    "rat_class, cut_short"

/* Any query, with a header. Returns the number of rows. */
size_t rows_write_csv(struct database *database, sqlite3_stmt *rows, FILE *out);

/* Returns the number of rows. Failures stick to the database. */
size_t calls_table_write(struct database *database, FILE *out);
