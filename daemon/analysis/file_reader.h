/* Runs sound files through a cage, one recording for each channel. */
#pragma once
#include "daemon/analysis/inputs.h"
#include "daemon/analysis/sheet.h"
#include "daemon/capture/cage.h"
#include "daemon/cli/progress.h"

struct batch {
    struct cage *cage;
    struct sheet *sheet; /* may be NULL */
    size_t file;         /* the one at hand, as the sheet counts */
    bool uses_segments;
    int channel;              /* 0 for all */
    double time_expansion;    /* 0 to follow the metadata */
    struct progress progress; /* in bytes of the files */
    double audio_s;
};

/* The error names the file. What could be read of a damaged file is kept. */
bool batch_analyse(struct batch *batch, const char *path, struct error *error);

double file_bytes(const char *path);
