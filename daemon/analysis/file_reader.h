/* Runs sound files through a cage, one recording for each channel. */
#pragma once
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
    const struct sheet *sheet; /* may be NULL */
    size_t file;               /* the one at hand, as the sheet counts */
    struct progress *progress; /* in bytes of the files */
    double audio_s;            /* read so far */
};

/* The error names the file. What could be read of a damaged file is kept. */
bool file_reader_read(struct file_reader *reader, const char *path, struct error *error);
