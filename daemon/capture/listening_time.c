#include "daemon/capture/listening_time.h"

/* After a crash, at most this much listening after the last call is taken for a gap. */
static const double save_every_s = 5;
static const double min_clock_step_s = 1;

struct listening_time listening_time_start(struct store *store, const char *cage,
                                           double absent_since_s, const char *absence_reason)
{
    bool was_known = !isnan(absent_since_s);
    return (struct listening_time){.store = store,
                                   .cage = cage,
                                   .gap_reason = was_known ? absence_reason : NULL,
                                   .gap_from_s = absent_since_s,
                                   .gap_predates_cage = was_known};
}

void listening_time_finish(struct listening_time *listening, double time_s)
{
    /* The clock may have been set back meanwhile. */
    if (listening->gap_reason)
        store_save(listening->store,
                   transaction_of_gap(&(struct gap){.cage = listening->cage,
                                                    .reason = listening->gap_reason,
                                                    .from_s = fmin(listening->gap_from_s, time_s),
                                                    .to_s = time_s}));
    listening->n_gaps += listening->gap_reason != NULL;
    listening->gap_reason = NULL;
    listening->gap_predates_cage = false;
}

void listening_time_listen(struct listening_time *listening, uint64_t recording,
                           struct moment moment)
{
    if (listening->is_listening)
        return;
    listening_time_finish(listening, moment.time_s);
    listening->is_listening = true;
    listening->stretch = (struct listening){.recording = recording,
                                            .from_s = moment.at_s,
                                            .to_s = moment.at_s,
                                            .from_time_s = moment.time_s,
                                            .to_time_s = moment.time_s};
    listening->saved_to_s = -INFINITY;
}

static struct transaction *transaction_of_stretch(struct listening_time *listening)
{
    struct transaction *transaction = transaction_create(NULL);
    transaction_add_listening(transaction, &listening->stretch);
    listening->saved_to_s = listening->stretch.to_s;
    return transaction;
}

void listening_time_advance(struct listening_time *listening, struct moment moment)
{
    if (!listening->is_listening)
        return;
    /* Times within a stretch are read off a straight line, so a step of the clock begins another.
     */
    struct listening last = listening->stretch;
    double step_s = moment.time_s - last.to_time_s - (moment.at_s - last.to_s);
    if (fabs(step_s) > min_clock_step_s) {
        listening_time_stop(listening, (struct moment){last.to_s, last.to_time_s}, NULL);
        listening_time_listen(listening, last.recording,
                              (struct moment){last.to_s, last.to_time_s + step_s});
    }
    listening->stretch.to_s = moment.at_s;
    listening->stretch.to_time_s = moment.time_s;
    if (moment.at_s - listening->saved_to_s >= save_every_s)
        store_offer(listening->store, transaction_of_stretch(listening));
}

void listening_time_stop(struct listening_time *listening, struct moment moment, const char *reason)
{
    if (listening->is_listening) {
        struct listening *stretch = &listening->stretch;
        if (moment.at_s < stretch->from_s)
            moment = (struct moment){stretch->from_s, stretch->from_time_s};
        stretch->to_s = moment.at_s;
        stretch->to_time_s = moment.time_s;
        store_save(listening->store, transaction_of_stretch(listening));
        listening->earlier_listened_s = listening_time_listened_s(listening);
        listening->is_listening = false;
    }
    if (reason && listening->gap_predates_cage)
        listening_time_finish(listening, moment.time_s);
    if (!listening->gap_reason) {
        listening->gap_reason = reason;
        listening->gap_from_s = moment.time_s;
    }
}

double listening_time_listened_s(const struct listening_time *listening)
{
    return listening->earlier_listened_s +
           (listening->is_listening ? listening->stretch.to_s - listening->stretch.from_s : 0);
}
