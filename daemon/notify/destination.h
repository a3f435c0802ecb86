/* The URL that is posted to, and one HTTP request to it. Whoever knows the URL can read or forge
 * posts, so no error from here holds any part of it, nor anything that the server said. */
#pragma once
#include "config/config.h"
#include "daemon/notify/forms.h"

struct destination;

enum posting {
    POSTING_DONE,
    POSTING_FAILED,  /* Another try may succeed. */
    POSTING_REFUSED, /* Another try would be refused too. */
};

struct attempt {
    enum posting delivery;
    double retry_after_s; /* It is 0 unless the server asked for a wait. */
    struct error cause;
};

/* Reads and checks the URL, without using the network. NULL on failure. */
struct destination *destination_open(const struct notify_config *config, struct error *error);
/* Accepts NULL. */
void destination_close(struct destination *destination);

/* Waits for the answer, for half a minute at most. */
struct attempt destination_send(struct destination *destination, const struct post_part *part);

/* Any thread. A request that is still unanswered after this long fails, as do all later ones. */
void destination_give_up_after(struct destination *destination, double seconds);
