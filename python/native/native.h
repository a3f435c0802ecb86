/* What the Python package calls through ctypes, which lets go of the GIL meanwhile. The signatures
 * are repeated in squeakd/_native.py. A function that takes an error returns NULL or false if it
 * fails. */
#pragma once
#include "core/error.h"
#include "daemon/store/database.h"

/* ---- frame.c: the rows of a query, column by column ---- */

struct frame;

/* `sql` must live as long as the database. `value` is a text for the query's one parameter, or NULL
 * if it has none. */
struct frame *native_query(struct database *database, const char *sql, const char *value,
                           struct error *error);
size_t native_frame_rows(const struct frame *frame);
/* Returns NULL after the last column. */
const char *native_column_name(const struct frame *frame, size_t column);
/* Moves a column's cells out. Each is a number, NaN for null, or the index of a text. */
void native_column_take(struct frame *frame, size_t column, double *cells);
/* Returns NULL after the column's last text. */
const char *native_column_text(const struct frame *frame, size_t column, size_t index);
void native_frame_free(struct frame *frame);

/* ---- reading.c: a store ---- */

/* Opens it as reports do: an older one through an upgraded copy. */
struct database *native_open(const char *folder, struct error *error);
/* Returns another connection to the same file, or NULL if the first is to a copy. */
struct database *native_reopen(const struct database *database, const char *folder);
void native_close(struct database *database);
const char *native_calls_columns(void);
size_t native_cores(void);
const char *native_version(void);

/* Each of these three writes a row for each call. A patch is 64 x 64 bytes. */
bool native_patches(struct database *database, const int64_t *calls, size_t n, uint8_t *cells,
                    struct error *error);
size_t native_embedding_size(const char *preset);
bool native_embedding(struct database *database, const char *preset, const int64_t *calls, size_t n,
                      float *vectors, struct error *error);
/* Returns the points of all the contours, one after another. */
float *native_contours(struct database *database, const int64_t *calls, size_t n, double *steps_ms,
                       int64_t *lengths, struct error *error);
/* Calls `take` with each call's clip as a WAV file, or with NULL if there is none. */
bool native_clips(struct database *database, const char *folder, const int64_t *calls, size_t n,
                  void (*take)(const char *wav, size_t bytes), struct error *error);
/* Returns the path of the daemon's socket, by this configuration file or else the usual ones. */
char *native_socket_path(const char *config_path, struct error *error);
void native_free(void *memory);

/* ---- finder.c: a listener whose calls go to a store of its own ---- */

struct finder;

struct finder_options {
    const char *preset;
    uint32_t rate_hz;
    int n_channels;
    const int *cages; /* With NULL, channels are divided among animals as analyze does. */
    const char *const *settings;
    const char *model;
    /* If all the audio is at hand, it is here, in this SF_FORMAT encoding. */
    const void *samples;
    size_t bytes;
    int encoding;
};

struct finder *native_finder_create(const struct finder_options *options, struct error *error);
struct database *native_finder_database(const struct finder *finder);
/* Searches a little more of the options' samples. Returns false at their end. */
bool native_finder_advance(struct finder *finder);
/* These two return how many calls have been found in all, or a negative squeak_status. */
int64_t native_finder_push(struct finder *finder, const float *frames, size_t n_frames);
int64_t native_finder_finish(struct finder *finder);
void native_finder_destroy(struct finder *finder);

/* ---- methods.c: the two papers' methods, on any vectors ---- */

/* `settings` are "section.key=value", as on the command line, and end with NULL. */
bool native_learn(const float *vectors, size_t n, size_t n_features, const char *const *settings,
                  int32_t *labels, bool *is_outlier, struct error *error);

struct map;
struct map *native_map_create(size_t n_features, const char *const *settings, struct error *error);
/* Writes x, y and z for each point of the window, and returns how many those are. */
size_t native_map_step(struct map *map, const float *vectors, size_t n, float (*places)[3]);
void native_map_destroy(struct map *map);
