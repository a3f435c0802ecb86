/* Writes CSV in which text stays text in a spreadsheet. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

bool csv_is_formula(const char *text);

/* Quoted where needed. Text that a spreadsheet would run as a formula gets an apostrophe first. */
void csv_write_text(FILE *out, const char *text);

/* The same, but with "./" in place of the apostrophe, so that it is still the file's path. */
void csv_write_path(FILE *out, const char *path);

/* Writes what printf's "%.15g" does. */
void csv_write_number(FILE *out, double value);
