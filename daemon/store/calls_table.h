/* calls.csv: one row for each call that is not rejected. */
#pragma once
#include "daemon/store/database.h"

#include <stdio.h>

/* Returns the number of rows. Failures stick to the database. */
size_t calls_table_write(struct database *database, FILE *out);
