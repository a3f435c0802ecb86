#include "daemon/capture/listening_time.h"

#include "daemon/store/recordings.h"

#include <stdio.h>

/* After a crash, at most this much listening after the last call is taken for a gap. */
static const double save_every_s = 5;
/* Audio that is not timed by the clock, such as a pipe's that is written fast, can jump too. */
static const double min_jump_s = 1;

struct listening_time listening_time_start(struct store *store, struct cage_id cage,
                                           double absent_since_s, const char *absence_reason)
{
    bool was_known = !isnan(absent_since_s);
    return (struct listening_time){.store = store,
                                   .cage = cage,
                                   .gap_reason = was_known ? absence_reason : NULL,
                                   .gap_from_s = absent_since_s,
                                   .gap_predates_cage = was_known};
}

void listening_time_add_gap(struct listening_time *self, double from_time_s, double to_time_s,
                            const char *reason)
{
    struct gap gap = {.cage = self->cage, .from_time_s = from_time_s, .to_time_s = to_time_s};
    snprintf(gap.reason, sizeof gap.reason, "%s", reason);
    struct transaction *transaction = transaction_create();
    transaction_add_gap(transaction, &gap);
    store_save(self->store, transaction);
    self->n_gaps++;
}

static void end_gap(struct listening_time *self, double time_s)
{
    /* The clock may have been set back meanwhile. */
    if (self->gap_reason)
        listening_time_add_gap(self, fmin(self->gap_from_s, time_s), time_s, self->gap_reason);
    self->gap_reason = NULL;
    self->gap_predates_cage = false;
}

void listening_time_listen(struct listening_time *self, uint64_t recording, struct moment moment)
{
    if (self->is_listening)
        return;
    end_gap(self, moment.time_s);
    self->is_listening = true;
    self->stretch = (struct listening){.recording = recording,
                                       .from_s = moment.at_s,
                                       .to_s = moment.at_s,
                                       .from_time_s = moment.time_s,
                                       .to_time_s = moment.time_s,
                                       .shift_s = store_clock_shift_s(self->store)};
    self->saved_to_s = -INFINITY;
}

void listening_time_resume(struct listening_time *self, const struct listening *stretch)
{
    self->is_listening = true;
    self->stretch = *stretch;
    self->saved_to_s = -INFINITY;
    self->earlier_listened_s -= stretch->to_s - stretch->from_s;
}

static struct transaction *transaction_of_stretch(struct listening_time *self)
{
    struct transaction *transaction = transaction_create();
    transaction_add_listening(transaction, &self->stretch);
    self->saved_to_s = self->stretch.to_s;
    return transaction;
}

void listening_time_advance(struct listening_time *self, struct moment moment)
{
    if (!self->is_listening)
        return;
    /* Times within a stretch are read off a straight line, so a step of the clock begins another.
     */
    struct listening last = self->stretch;
    double step_s = last.shift_s - store_clock_shift_s(self->store);
    bool is_clock_step = !self->has_own_times && fabs(step_s) >= MIN_CLOCK_STEP_S;
    if (!is_clock_step)
        step_s = moment.time_s - last.to_time_s - (moment.at_s - last.to_s);
    if (is_clock_step || fabs(step_s) > min_jump_s) {
        /* Forward it may have been a suspend. Either way nothing was heard at those times. */
        listening_time_stop(self, (struct moment){last.to_s, last.to_time_s},
                            is_clock_step && step_s > 0 ? "clock_step" : NULL);
        listening_time_listen(self, last.recording,
                              (struct moment){last.to_s, last.to_time_s + step_s});
    }
    self->stretch.to_s = moment.at_s;
    self->stretch.to_time_s = moment.time_s;
    if (moment.at_s - self->saved_to_s >= save_every_s)
        store_offer(self->store, transaction_of_stretch(self));
}

void listening_time_stop(struct listening_time *self, struct moment moment, const char *reason)
{
    if (self->is_listening) {
        struct listening *stretch = &self->stretch;
        if (moment.at_s < stretch->from_s)
            moment = (struct moment){stretch->from_s, stretch->from_time_s};
        stretch->to_s = moment.at_s;
        stretch->to_time_s = moment.time_s;
        store_save(self->store, transaction_of_stretch(self));
        self->earlier_listened_s = listening_time_listened_s(self);
        self->is_listening = false;
    }
    if (reason && self->gap_predates_cage)
        end_gap(self, moment.time_s);
    if (!self->gap_reason) {
        self->gap_reason = reason;
        self->gap_from_s = moment.time_s;
    }
}

void listening_time_end(struct listening_time *self, struct moment moment)
{
    listening_time_stop(self, moment, NULL);
    end_gap(self, moment.time_s);
}

double listening_time_listened_s(const struct listening_time *self)
{
    return self->earlier_listened_s +
           (self->is_listening ? self->stretch.to_s - self->stretch.from_s : 0);
}
