/* Takes up a file's recording where it was left, after a stop, a crash or a fault of the share.
 *
 * A listener cannot begin in the middle and find the same calls, since it learns the background as
 * it goes. So the file is listened to again from its start, and this tells which findings the store
 * has already. A new recording is the case in which it has none. */
#pragma once
#include "core/squeak.h"
#include "daemon/capture/moment.h"
#include "daemon/store/folder_files.h"
#include "daemon/store/store.h"

struct resumption;

/* For a recording that has nothing yet, and counts from this moment of its file. */
struct resumption *resumption_create(struct store *store, uint64_t recording, uint32_t rate_hz,
                                     struct moment from);
/* Adds what the store has of the recording. */
void resumption_load(struct resumption *self, struct database *database);
/* Accepts NULL. */
void resumption_destroy(struct resumption *self);

/* Ends the recording after its last stored call, so that another can have the rest of the file.
 * Returns that moment. */
struct moment resumption_cut_off(const struct resumption *self, struct transaction *transaction);

/* Returns the stretch of listening to go on with. */
const struct listening *resumption_stretch(const struct resumption *self);

enum novelty {
    FINDING_IS_NEW,
    FINDING_IS_STORED,
    FINDING_LACKS_CLIP, /* It is a stored call whose clip was never written. */
};

/* Give it each finding once, in order. */
enum novelty resumption_judge(struct resumption *self, const struct squeak_finding *finding,
                              struct moment reached);

/* Returns the id in the store of a finding that lacked its clip, and any other id as it is. */
uint64_t resumption_stored_id(struct resumption *self, uint64_t id);
