/* Compares the calls of a run with annotations. docs/reference/commands.md gives the rules. */
#pragma once
#include "core/error.h"
#include "daemon/analysis/score_errors.h"
#include "daemon/analysis/table_times.h"

#include <stddef.h>

/* NaN where there is nothing to tell. */
struct score {
    double n_reference, n_found, precision, recall, f1;
    double strict_f1; /* of the pairs whose onsets and offsets both agree within 10 ms */
    double onset_error_ms, offset_error_ms, onset_bias_ms, offset_bias_ms; /* medians */
    double v_measure;
    struct score_errors errors; /* for the caller to free */
};

/* `run_path` is an output folder or a table. With no tables, it looks beside the recordings. */
bool score_run(const char *run_path, char *const *tables, size_t n_tables,
               enum table_times table_times, struct score *score, struct error *error);
