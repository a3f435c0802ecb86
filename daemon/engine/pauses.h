/* The times in which users have asked that a cage is not listened to, as while it is cleaned. They
 * are stored, and so hold over a restart and for a file that arrives later. Any thread may use
 * them.
 */
#pragma once
#include "daemon/store/transaction.h"

struct pauses;

/* Failures of reading stick to the database. */
struct pauses *pauses_read(struct database *database);
/* Accepts NULL. */
void pauses_destroy(struct pauses *pauses);

/* Pauses the cage from `now_s` until `until_s`, or moves the end of its running pause there. With
 * both times equal it therefore resumes. The change holds at once, and the transaction saves it. */
void pauses_set(struct pauses *pauses, const char *cage, double now_s, double until_s,
                struct transaction *transaction);

/* The end of the pause that covers this time, or NaN if none does. */
double pauses_until_s(struct pauses *pauses, const char *cage, double time_s);
