/* Finds analysed files that have moved. */
#pragma once
#include "daemon/store/stretches.h"

/* `path` is the recording's file or the folder that holds it. Adds the new place to the
 * transaction, with those of any others that have moved along with it. Returns how many; 0 if it is
 * not there. */
size_t locate_recordings(struct database *database, const struct stored_recording *recording,
                         const char *path, struct transaction *transaction);
