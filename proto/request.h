/* Requests from clients, checked and turned into structs, and the replies to them. */
#pragma once
#include "core/dictionary/curation.h"
#include "proto/correction.h"

enum {
    MAX_REQUEST_BYTES = 65536,
    MAX_CLOCK_CHANGE_BYTES = 96 << 20, /* less than may wait for the store, so calls have room */
    MAX_PAGE_CALLS = 1000,
    NOTE_BYTES = 513,
};

enum request_type {
    REQUEST_SUBSCRIBE,
    REQUEST_STATUS,
    REQUEST_CALLS,
    REQUEST_GET_CALL,
    REQUEST_TYPES,
    REQUEST_EXPORT,
    REQUEST_CAGES,
    REQUEST_ACTIVITY,
    REQUEST_RACK,
    REQUEST_SNAPSHOT,
    REQUEST_CLIP,
    REQUEST_GALLERY,
    REQUEST_LANDSCAPE,
    REQUEST_TRIALS,
    REQUEST_START_TRIAL,
    REQUEST_STOP_TRIAL,
    REQUEST_EDIT_TRIAL,
    REQUEST_REMOVE_TRIAL,
    REQUEST_PAUSE,
    REQUEST_RESUME,
    REQUEST_MARK,
    REQUEST_REMOVE_MARK,
    REQUEST_SET_CLOCK,
    REQUEST_ADD_MARKS,
    REQUEST_EDIT,
    REQUEST_UNDO,
    REQUEST_REDO,
    REQUEST_RELABEL_ALL,
    REQUEST_RECORDINGS,
    REQUEST_STRETCH,
    REQUEST_SPECTROGRAM,
    REQUEST_AUDIO,
    REQUEST_NEXT_DOUBTFUL,
    REQUEST_NEXT_DECISION,
    REQUEST_LOCATE,
    REQUEST_CORRECT,
    REQUEST_GRID,
    REQUEST_QUEUE,
    REQUEST_SAMPLE,
    REQUEST_SET_KEYS,
    REQUEST_MODEL,
    REQUEST_TRAIN,
    REQUEST_ANALYZE,
    REQUEST_DOWNLOAD, /* Only HTTP's routes make this one. */
    REQUEST_CANCEL,
    N_REQUEST_TYPES,
};

struct subscription {
    bool topics[N_TOPICS];
    char cages[MAX_CAGES][CAGE_BYTES];
    size_t n_cages; /* 0 for all */
    bool replays;
    uint64_t after_seq;
};

struct call_query {
    char cage[CAGE_BYTES]; /* empty for all */
    double from_s, to_s;
    int label;          /* NO_LABEL for all */
    uint64_t recording; /* 0 for all */
    cJSON *metadata;    /* the values that must be there; may be NULL */
    bool asks_outlier, is_outlier;
    double min_snr_db, max_snr_db; /* NaN for no limit */
    struct interval span;          /* The onset lies in this part of its recording. */
    uint64_t next;                 /* It is from the reply before, and 0 for the first page. */
    bool by_time, newest_first, wants_count;
    size_t limit;
};

enum grid_order {
    GRID_BY_TYPE,
    GRID_BY_DOUBT,
    GRID_BY_LIKENESS,
    N_GRID_ORDERS,
};

/* Calls are ordered by their rank, and then by their number. */
struct ranked_call {
    double rank;
    uint64_t call;
};

struct grid_query {
    enum grid_order order;
    uint64_t like; /* This is the call to compare with. */
    struct ranked_call after;
};

/* Of one recording. */
struct stretch_query {
    uint64_t recording;
    struct interval span;
    bool backwards, wants_hit;
    char path[TEXT_BYTES]; /* where its file is now */
};

/* Of a trial, a mark or a pause. */
struct note_on_cage {
    cJSON *cages;            /* These are the names of its cages, each once. */
    uint64_t trial;          /* This one is to be corrected or removed. */
    char text[NOTE_BYTES];   /* It is a mark's text or a trial's name, and may be empty. */
    cJSON *metadata;         /* It is NULL if none was given. */
    double time_s;           /* It is the start of a corrected trial, and NaN if none was given. */
    double end_s;            /* It is likewise the end of one, and INFINITY if it is to run on. */
    bool keeps_keys;         /* A new trial also has the keys of the one before it. */
    bool is_of_whole_animal; /* Corrected keys also hold for the cage's other trials of that animal.
                              */
    double minutes;          /* A pause lasts this long. */
};

/* The last days of every cage. */
struct rack_query {
    char cage[CAGE_BYTES]; /* It is empty for all. */
    double days;
    double to_s; /* It is NaN for the present. */
    double utc_offset_min;
};

/* Spans of another instrument's clock, or marks that were timed by it. */
struct clock_rows {
    uint64_t recording;
    char clock[NAME_BYTES];
    bool are_marks;
    char *json; /* a list of lists */
};

/* What is saved as a whole, from the set_clock and add_marks requests that are its parts. */
struct clock_change {
    struct clock_rows *parts;
    size_t n, capacity, bytes;
    uint64_t n_expected;
};

struct request {
    enum request_type type;
    cJSON *id;                            /* to be echoed; may be NULL */
    char dictionary[DICTIONARY_ID_BYTES]; /* an id or a name; empty if not given */
    char author[AUTHOR_BYTES];            /* of a change; empty if not given */
    bool undoes_anyones;
    struct subscription subscription;
    struct call_query query;
    struct grid_query grid;
    struct rack_query rack;
    struct stretch_query stretch;
    struct edit edit;
    struct wanted_correction correction;
    uint64_t *calls; /* The correction is of each of these, if there are any. */
    size_t n_calls;
    cJSON *keys; /* This is a list of objects, each with a `recording` and its `metadata`. */
    bool uses_model,
        drops_model; /* An analysis takes the trained model, or none, or else the plan's. */
    cJSON *download; /* It has the `file` that is wanted, and its `options` as [name, value]. */
    struct note_on_cage note;
    struct clock_change clock_change; /* only its own part, until it is joined with the others */
    uint64_t part;                    /* counted from 1; 0 for a request that is whole */
    uint64_t call;                    /* that is wanted, or whose clip is */
    uint64_t mark;
    bool wants_progress;
    double arrived_time_s, clock_shift_s; /* for whoever receives it to set */
};

struct refusal {
    const char *code;
    struct error error;
};

#define refuse(refusal, code_name, ...)                                                            \
    ((refusal)->code = (code_name), error_set(&(refusal)->error, __VA_ARGS__))

extern const char *const action_names[N_ACTIONS];

/* The line need not end in NUL. Whether it succeeds or not, free the request afterwards. */
bool request_parse(const char *line, size_t bytes, struct request *request,
                   struct refusal *refusal);
void request_free(struct request *request);

enum part_outcome {
    REQUEST_IS_WHOLE, /* it needed no other, or now has all the parts, and is to be handled */
    PART_IS_HELD,
    PART_IS_REFUSED, /* and those that were held are dropped */
};

/* Give it each valid request of one client. `held` starts as all zeros. */
enum part_outcome request_join_parts(struct clock_change *held, struct request *request,
                                     struct refusal *refusal);
void clock_change_free(struct clock_change *change);

bool subscription_covers(const struct subscription *subscription, enum topic topic,
                         const char *cage);

const char *request_name(enum request_type type);

/* An object of this type with the request's id. `request` may be NULL. */
cJSON *reply_typed(const char *type, const struct request *request);
/* An "ok" with the request's id, to which results can be added. */
cJSON *reply_ok(const struct request *request);
/* `request` may be NULL. */
cJSON *reply_error(const struct request *request, const struct refusal *refusal);
