/* Reads a folder's file through once, before any cage listens to it, to tell what audio it has and
 * whether its recorder has finished it. */
#pragma once
#include "daemon/audio/audio_hash.h"
#include "daemon/store/folder_files.h"

enum survey_outcome {
    SURVEY_WHOLE,
    /* Its header does not fit its length, or it ends in zeros as a preallocated file does. It may
     * still be being written, or may have been left so. */
    SURVEY_UNFINISHED,
    SURVEY_UNREADABLE,
    SURVEY_CHANGED, /* It is no longer the version that was asked for. */
};

/* Starts as all zeros. */
struct file_survey {
    enum survey_outcome outcome;
    struct error fault; /* It names the file, and may be empty for a file that ends in zeros. */
    struct sound_file *file; /* It is open at its start, or NULL if it has not been read through. */
    uint64_t n_frames;       /* So many could be read, with those that the recorder skipped. */
    uint64_t fingerprint;
    struct audio_hash hash;
    struct file_stamp stamp;
    struct file_content content; /* It points to the two above. */
};

/* A file whose header is unfinished is read through only with `reads_unfinished`. It sets *heard_s
 * to the steady time at each answer of the disk, and gives up once *is_cancelled is set. */
void file_survey_make(struct file_survey *survey, const struct file_version *version,
                      bool reads_unfinished, _Atomic double *heard_s,
                      const atomic_bool *is_cancelled);
/* Closes its file, and leaves it all zeros. */
void file_survey_clear(struct file_survey *survey);
