/* Reads recordings, and what lies in stretches of them. Failures stick to the database. */
#pragma once
#include "daemon/store/transaction.h"

/* Owns its texts. */
struct stored_recording {
    uint64_t id;
    struct cage_id cage;
    char *source, *settings, *metadata;
    char *path;           /* NULL unless it is a file that was analysed */
    char *audio;          /* what the log knows it by */
    char *hash, *stamp;   /* of its file's audio, and of the file; empty if they are not known */
    uint64_t fingerprint; /* 0 if that is not known */
    struct sync_config sync;
    int channel;      /* the first */
    int best_channel; /* for most of its calls */
    channel_set channels;
    uint32_t rate_hz;
    enum preset preset;
    char dictionary[DICTIONARY_ID_BYTES];
    double start_time_s, length_s, checked_s;
    bool has_length; /* of its own, and not only that of the time listened */
    bool has_guessed_start;
};

struct stored_recordings {
    struct stored_recording *items;
    size_t n, capacity;
};

/* In order, after this one, and of this cage unless that is NULL or empty. */
struct stored_recordings stored_recordings(struct database *database, const char *cage,
                                           uint64_t after, size_t limit);
/* Its id is 0 if there is none. */
struct stored_recording stored_recording(struct database *database, uint64_t id);
void stored_recording_free(struct stored_recording *recording);
void stored_recordings_free(struct stored_recordings *recordings);

void transaction_set_path(struct transaction *transaction, uint64_t recording, const char *path,
                          const char *stamp);

/* Moves it to another cage with its calls, decisions, gaps and marks. Both cages lose their
 * notices, and are judged anew. */
void transaction_set_cage(struct transaction *transaction, uint64_t recording, const char *cage);

/* Its other keys stay. */
void transaction_set_metadata(struct transaction *transaction, uint64_t recording,
                              const char *metadata);

/* `settings` is a JSON object of those that are to change. */
void transaction_patch_settings(struct transaction *transaction, uint64_t recording,
                                const char *settings);
/* Its calls lose their labels. The id is empty for no dictionary. */
void transaction_set_dictionary(struct transaction *transaction, uint64_t recording,
                                const char *id);
/* Leaves its calls as they were found, so that another log can be replayed over them. */
void transaction_forget_corrections(struct transaction *transaction, uint64_t recording);

/* No call lasts this many seconds, and saying so lets a search by onset use the index. */
#define LONGEST_CALL_SQL "20"

/* These two are for labelled_calls as `calls`. A settled call needs no further look. Of the others,
 * the faint ones that are like no type are the most often wrong, and have the lowest sureness. */
#define IS_SETTLED_SQL                                                                             \
    "(rejected OR coalesce(user_rejected, user_label, own_name) NOT NULL OR coalesce(onset_s < ("  \
    "  SELECT to_s FROM checked WHERE recording = calls.recording AND from_s <= onset_s "          \
    "  ORDER BY from_s DESC), 0))"
#define SURENESS_SQL "max(coalesce(snr_db, 0), 1) * coalesce(similarity, 1)"

/* A call, as far as proofreading needs it. */
struct call_box {
    uint64_t call, recording;
    struct interval interval;
    double low_hz, high_hz;
    int label;
    char name[TYPE_NAME_BYTES];
    bool has_own_name; /* which is not its type's */
    bool is_rejected;  /* for any reason but that its time was not listened to */
    bool is_drawn;
    char example_name[TYPE_NAME_BYTES];
    int user_label;
    bool is_of_rat, is_22_khz;
    const char *doubt; /* why it deserves a look; or NULL */
};

struct call_boxes {
    struct call_box *items; /* for the caller to free */
    size_t n, capacity;
};

/* Those that reach into the span, in order. */
struct call_boxes stored_boxes(struct database *database, uint64_t recording, struct interval span,
                               size_t limit);
/* With these three, its call is 0 if there is none. */
struct call_box stored_box(struct database *database, uint64_t call);
/* Of an overheard call that has not been accepted. Only its place is filled in. */
struct call_box stored_overheard_box(struct database *database, uint64_t call);
/* The nearest after this time, or before it, in this recording or another of its cage. */
struct call_box stored_doubtful_box(struct database *database, uint64_t recording, double at_s,
                                    bool backwards);

/* Of calls that are not rejected, in equal parts of the span. */
void stored_call_counts(struct database *database, uint64_t recording, struct interval span,
                        float *counts, size_t n_counts);

/* Those that reach into the span, in order, and joined where they touch. The caller frees the
 * items. */
struct intervals stored_checked(struct database *database, uint64_t recording,
                                struct interval span);
struct intervals stored_listened(struct database *database, uint64_t recording,
                                 struct interval span);
/* This is all that was listened to and is not checked. */
struct intervals stored_unchecked(struct database *database, uint64_t recording);

/* Since 1970. The first is for a query that selects from recordings. */
#define TIME_AT_SQL(recording, at_s)                                                               \
    "coalesce((SELECT from_time + (" at_s                                                          \
    " - from_s) * coalesce((to_time - from_time) / (to_s - from_s), 1) "                           \
    "FROM listening WHERE recording = " recording " AND from_s <= " at_s                           \
    " ORDER BY from_s DESC), start_time + " at_s ")"
double stored_time_at_s(struct database *database, uint64_t recording, double at_s);
