/* The CSV files of a report. Each is the result of one query, and docs/studies.md describes it. */
#pragma once
#include "daemon/study/study.h"

/* Writes all the files, and adds the tables that the page draws to `data`. */
bool tables_write(struct study *study, cJSON *data, struct error *error);

/* Adds a list of this name to `data`, with an object for each row of the query. */
void rows_add_json(cJSON *data, const char *name, struct database *database, const char *sql,
                   struct values values);
