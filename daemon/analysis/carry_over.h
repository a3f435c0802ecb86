/* Carries users' work into a new result: from the one that it replaces, and from the parts of a
 * merge. The log is copied, and so applies to the same audio again. Only where calls get another
 * dictionary is anything translated. */
#pragma once

#include "daemon/analysis/parts.h"
#include "daemon/engine/engine.h"

/* Makes the new store in its folder, before anything else opens it. It takes over the transaction,
 * and adds the log of the earlier result to it unless that is NULL. */
bool carry_over_begin(struct database *earlier, struct transaction *transaction, const char *folder,
                      const char *store_id, struct error *error);
/* Once the new calls are labelled and the log has been applied to them. Logs what is not kept. The
 * earlier result may be NULL. */
bool carry_over_finish(struct database *earlier, const struct parts *parts, struct engine *engine,
                       struct error *error);
