/* The order of types within bouts, and the motifs of song. */
#pragma once
#include "daemon/store/database.h"

/* Completes temp.bouts, fills temp.motifs, and adds each bird's motif_share to temp.rarefied. */
void bouts_describe(struct database *database);
