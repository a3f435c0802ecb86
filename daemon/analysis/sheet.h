/* The sheet that gives each file its animal, its group and anything else. */
#pragma once
#include "daemon/analysis/inputs.h"

struct sheet;

/* NULL unless every file has a row, which names it by its name or the end of its path, with or
 * without extension. With a column "channel", a file may have a row for each. */
struct sheet *sheet_read(const char *path, const struct paths *files, struct error *error);
/* Accepts NULL. */
void sheet_destroy(struct sheet *sheet);

/* A JSON object; NULL if the sheet is, or it has no row for that channel. */
const char *sheet_metadata(const struct sheet *sheet, size_t file, int channel);
