/* The order of types within bouts, and the motifs of song. */
#pragma once
#include "daemon/store/database.h"

/* Completes the tables bouts and motifs of heard.sql. Failures stick to the database. */
void bouts_describe(struct database *database);
