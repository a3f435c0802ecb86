/* Finds each recording's annotations: in the table that is named after it, or in one that covers
 * several recordings, as Raven's can. */
#pragma once
#include "core/channel_set.h"
#include "daemon/analysis/table_names.h"
#include "proto/annotations.h"

struct annotation_table {
    char *path;  /* NULL if the recording has none */
    char *fault; /* why it cannot be read, or NULL */
    bool is_own; /* it is named after the recording */
    /* The channels that have a table of their own, as squeakd exports them; usually none. The rows
     * are then those of all these tables, and the path is that of the first. */
    channel_set channels;
    struct annotations rows;
    bool was_in_editor_times; /* before the rows were brought into true times */
};

struct annotation_tables {
    const struct paths *recordings; /* borrowed */
    /* One for each recording, and then any for recordings that are not among them. */
    struct annotation_table *items;
    size_t n, capacity;
};

/* From the tables beside the recordings. */
struct annotation_tables annotation_tables_beside(const struct paths *recordings);
/* From these files and folders. Whether it succeeds or not, free them afterwards. */
bool annotation_tables_named(struct annotation_tables *tables, const struct paths *recordings,
                             char *const *paths, size_t n_paths, struct error *error);
void annotation_tables_free(struct annotation_tables *tables);

/* The channels whose calls the table gives. Rows without a channel, and a table without rows, are
 * of this first one. */
channel_set annotation_table_channels(const struct annotation_table *table, int first_channel);

/* Puts the table's path before the message. A message about a row names its true time, so this also
 * says if the table itself has other times. Returns false. */
bool annotation_table_blame(const struct annotation_table *table, struct error *error);

/* Whether it was read, and can be of a recording that is so long; NaN for any length. */
bool annotation_table_check(const struct annotation_table *table, double length_s,
                            struct error *error);

/* One table as it is. Errors name the file. */
bool annotations_read(const char *path, size_t max_bytes, struct annotations *annotations,
                      struct error *error);
