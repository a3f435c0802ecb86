/* Changes the keys of a result's files, as a sheet would. */
#pragma once
#include "daemon/store/stretches.h"
#include "proto/request.h"

/* `rows` is a list of objects, each with a `recording` and the `metadata` to set, in which an
 * empty value takes a key away. The key `cage` also moves the recording to that cage. */
bool file_keys_set(struct database *database, const cJSON *rows, struct transaction *transaction,
                   struct refusal *refusal);
