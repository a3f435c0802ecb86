/* Searches one sound file, with its channels side by side. Several files may be read at once. */
#pragma once
#include "daemon/analysis/file_findings.h"
#include "daemon/analysis/known_files.h"
#include "daemon/analysis/table_times.h"
#include "daemon/store/stretches.h"
#include "daemon/system/jobs.h"

struct reading_options {
    bool uses_segments; /* from the table beside each file */
    enum table_times table_times;
    int channel;          /* 0 for all */
    channel_set channels; /* of one file, in place of that; 0 for all */
    struct sync_config sync;
    double time_expansion; /* 0 to follow the metadata */
};

struct file_reader {
    const struct cage_config *cage;
    const struct audio_config *audio;
    struct reading_options options;
    bool compares_channels, follows_calls;
    bool has_spare_core; /* on which the audio can be transformed ahead */
    const char *path;
    const struct sheet *sheet;      /* may be NULL */
    size_t file;                    /* as that counts */
    const struct known_file *known; /* whose earlier keys it keeps, if there is no sheet */
    struct annotation_table *table; /* NULL without segments; the reader makes its times true */

    /* These are set before the first piece of findings is given. */
    struct file_recording *recordings;
    size_t n_recordings;

    /* These are set once the file has been read. What could be read of a damaged file is kept. */
    char **warnings;
    size_t n_warnings, warnings_capacity;
    char *fault; /* NULL if all was well; it names the file */
    struct audio_hash hash;
    double audio_s, skipped_s;
    bool has_guessed_start, has_lost_zone, has_keys;
};

/* Gives the job the pieces of the file's findings, each a struct file_findings. */
void file_reader_read(struct file_reader *reader, struct jobs *jobs, size_t item);

/* Frees what reading has added. */
void file_reader_free(struct file_reader *reader);
