/* What the cages of folders have taken, and how far they have got. Failures of reading stick to the
 * database. */
#pragma once
#include "core/stats/matching.h"
#include "daemon/store/transaction.h"
#include "proto/rows.h"

/* A file in one state. While all three stay the same, its audio is taken to. */
struct file_version {
    const char *path;
    int64_t bytes, modified_ns;
};

/* What tells the audio of a file from that of others. */
struct file_content {
    const char *hash, *stamp; /* See audio_hash.h. */
    uint64_t head;            /* It is a hash of the first sound, which stays if the file grows. */
    uint64_t filled_frames;   /* They end with the last sample that is not zero. */
};

/* Whether the cage has dealt with this version of the file to its end. */
bool stored_has_taken_file(struct database *database, const char *cage,
                           const struct file_version *version);

/* The recording of a file that a cage has begun to take. It owns its texts. */
struct taken_file {
    uint64_t recording;
    char *path, *hash, *settings, *start_from;
    uint64_t head, filled_frames;
    double start_time_s;
    double from_s; /* The part before this belongs to another recording. */
    bool is_done;
};

/* Returns the cage's likeliest recording to be of this file, other than the `n_passed` likelier
 * ones. It has the file's path, hash or head. Its id is 0 if there is none. */
struct taken_file stored_taken_file(struct database *database, const char *cage, const char *path,
                                    const struct file_content *content, double start_time_s,
                                    size_t n_passed);
void taken_file_free(struct taken_file *taken);

/* The recording is new, and has been added to the same transaction. */
void transaction_add_taken_file(struct transaction *transaction, uint64_t recording,
                                const struct file_content *content, struct sync_config sync,
                                double from_s);
/* The recording's file has been renamed or has grown, and `row` describes it as it is now. */
void transaction_update_taken_file(struct transaction *transaction, const struct taken_file *taken,
                                   const struct recording *row, const struct file_content *content);
void transaction_set_file_done(struct transaction *transaction, uint64_t recording, bool is_done);
/* Notes that this version of the file is that recording, and needs nothing once that is done. */
void transaction_note_file_version(struct transaction *transaction, const char *cage,
                                   const struct file_version *version, uint64_t recording);

/* A sound that a recording has in the store. */
struct stored_sound {
    uint64_t call;
    struct interval interval;
    bool is_overheard, is_interference;
};

/* Returns them in order of onset. The caller frees them. */
struct stored_sound *stored_sounds(struct database *database, uint64_t recording, size_t *count);
/* Leaves the stretch as it is if the recording has none. */
void stored_last_stretch(struct database *database, uint64_t recording, struct listening *stretch);
/* Returns NaN if it has none. */
double stored_last_pulse_s(struct database *database, uint64_t recording);

/* Returns the first and the last time of the cage's listening and gaps, or NaN for a new cage. */
struct interval stored_cage_span(struct database *database, const char *cage);
/* Returns the length of the file that the cage took last, or NaN. */
double stored_last_file_length_s(struct database *database, const char *cage);
