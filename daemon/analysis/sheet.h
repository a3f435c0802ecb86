/* The sheet that gives each file its animal, its group and anything else. */
#pragma once
#include "daemon/analysis/inputs.h"

struct sheet;

/* NULL unless every file has a row, which names it by its name or the end of its path, with or
 * without extension. With a column "channel", a file may have a row for each. `key` is "file", or
 * another such as "animal", whose values then stand in place of the files. */
struct sheet *sheet_read(const char *path, const char *key, const struct paths *files,
                         struct error *error);
/* "file" if the sheet has such a column, or else the first of its columns that is among these keys;
 * or NULL. */
const char *sheet_find_key(const char *path, const struct paths *keys, struct error *error);
/* Accepts NULL. */
void sheet_destroy(struct sheet *sheet);

struct sheet_row {
    char *metadata;      /* a JSON object */
    double start_time_s; /* from the column "start"; NaN without */
};

/* With NULL and NaN if the sheet is NULL, or has no row for that channel. Its text is borrowed. */
struct sheet_row sheet_row_for(const struct sheet *sheet, size_t file, int channel);

/* The "animal" of a row's metadata, which may be NULL, in lower case; or empty text. The caller
 * frees it. */
char *sheet_animal_of(const char *metadata);
