/* The parts of a report that are written in C, in the order in which report.c runs them. Each is in
 * the file whose name it begins with. docs/reference/report.md defines the numbers. */
#pragma once
#include "daemon/study/batches.h"
#include "daemon/study/imitation.h"
#include "daemon/study/study.h"

/* Makes the tables of groups.sql. Fails if the user's order names a group that does not exist. */
bool groups_put_in_order(const struct study *study, struct error *error);

/* Reads the calls of temp.chosen from the store, once and in order. Their measures go to `batches`,
 * and the rest to the first tables of schema.sql. */
void chosen_calls_read(struct study *study, struct batches *batches);

/* Adds each dictionary of those calls to the list, with its types, its gallery and a bout. Fills
 * temp.fit_by_size and temp.tsne, and matches the types with `tutor`, unless that is NULL. */
void repertoire_describe(struct study *study, const struct tutor_dictionary *tutor, cJSON *list);

/* Fills temp.motifs, and adds each bird's motif_share to temp.rarefied. */
void motifs_compute(struct database *database);

/* Fills temp.maps with the map at each age, as in Deny et al.: one online t-SNE that goes on from
 * day to day. Adds an example of each type in each map to the list. */
void daily_maps_compute(struct study *study, cJSON *examples);

/* Fills temp.measures with the standard deviations and percentiles of each of temp.classes. */
void dispersions_compute(struct database *database, const struct batches *batches);

/* Adds how predictable each animal's order of types is to temp.rarefied, and fills temp.overlaps
 * with how much the groups overlap in their types and steps. */
void syntax_compute(struct database *database, const struct batches *batches);

/* Fills temp.responses with the calling around the firings of temp.renditions. */
void responses_compute(struct database *database, double window_s);

/* Makes temp.outcomes, compares the groups in them, and warns of comparisons that may mislead. */
void groups_compare(struct study *study);
/* That uses this to fill temp.differences. */
void contrasts_compute(struct study *study);

/* Writes all the CSV files, and adds the tables that the page draws to `data`. */
bool tables_write(struct study *study, cJSON *data, struct error *error);

/* Writes report.html, which needs no other file: it holds `data`, the style and the scripts. */
bool report_page_write(struct study *study, const cJSON *data, struct error *error);

/* In tables.c. Adds a list of this name to `data`, with an object for each row of the query. */
void rows_add_json(cJSON *data, const char *name, struct database *database, const char *sql,
                   struct values values);
