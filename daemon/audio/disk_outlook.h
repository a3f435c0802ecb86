/* How long a daemon's disk will last, if its cages go on as they did in the last week. */
#pragma once
#include "config/config.h"
#include "daemon/store/database.h"
#include "proto/status.h" /* has struct disk_outlook, and disk_outlook_sentence */

/* It works from what is in the folder, and so needs no running daemon. The growth is unknown for
 * the output of analyze, and until a cage has run for an hour of that week. The database may
 * be NULL. */
struct disk_outlook disk_outlook_of(const char *store_folder, struct database *database,
                                    const struct audio_config *config, double now_s);
