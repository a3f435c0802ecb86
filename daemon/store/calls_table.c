#include "daemon/store/calls_table.h"

#include "proto/csv.h"
#include "proto/timestamp.h"

#include <string.h>

static void write_cell(sqlite3_stmt *row, int column, FILE *out)
{
    const char *name = sqlite3_column_name(row, column);
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return;
    if (strcmp(name, "time") == 0)
        fputs(timestamp_format(row_number(row, column)).text, out);
    else if (strcmp(name, "file") == 0)
        csv_write_path(out, row_text(row, column));
    else if (sqlite3_column_type(row, column) == SQLITE_TEXT)
        csv_write_text(out, row_text(row, column));
    else
        fprintf(out, "%.15g", row_number(row, column));
}

size_t calls_table_write(struct database *database, FILE *out)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT source AS file, channel, call, onset_s, offset_s, label, name, spread_name, "
        "similarity, "
        "  outlier, calls.dictionary, version, calls.cage, recording, time, duration_ms, "
        "interval_ms, "
        "  start_hz, end_hz, min_hz, max_hz, mean_hz, median_hz, peak_hz, bandwidth_hz, sd_hz, "
        "  slope_hz_per_ms, sinuosity, peak_dbfs, mean_dbfs, energy_db, density_db_per_hz, snr_db, "
        "  tonality, purity, jump_class, harmonic, clipped, wiener_entropy, mean_frequency_hz, "
        "fm_deg "
        "FROM labelled_calls AS calls JOIN recordings USING (recording) WHERE NOT rejected ORDER "
        "BY call",
        NO_VALUES);
    int n_columns = rows ? sqlite3_column_count(rows) : 0;
    for (int column = 0; column < n_columns; column++)
        fprintf(out, "%s%c", sqlite3_column_name(rows, column),
                column + 1 < n_columns ? ',' : '\n');
    size_t count = 0;
    for (; database_row(database, rows); count++)
        for (int column = 0; column < n_columns; column++) {
            write_cell(rows, column, out);
            fputc(column + 1 < n_columns ? ',' : '\n', out);
        }
    return count;
}
