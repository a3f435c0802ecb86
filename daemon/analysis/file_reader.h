/* Runs sound files through a cage, one recording for each channel. */
#pragma once
#include "daemon/analysis/annotation_tables.h"
#include "daemon/analysis/sheet.h"
#include "daemon/capture/cage.h"
#include "daemon/system/progress.h"

struct reading_options {
    bool uses_segments;    /* from the table beside each file */
    int channel;           /* 0 for all */
    double time_expansion; /* 0 to follow the metadata */
};

struct file_reader {
    struct cage *cage;
    struct reading_options options;
    const struct sheet *sheet;              /* may be NULL */
    const struct annotation_tables *tables; /* NULL unless it uses segments */
    size_t file;                            /* the one at hand, as those count */
    struct progress *progress;              /* in bytes of the files */

    /* So far. */
    double audio_s, skipped_s;
    size_t n_guessed_starts;
};

/* The error names the file. What could be read of a damaged file is kept. */
bool file_reader_read(struct file_reader *reader, const char *path, struct error *error);
