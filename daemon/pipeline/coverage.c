#include "daemon/pipeline/coverage.h"

/* After a crash, at most this much listening after the last call is taken for a gap. */
static const double save_every_s = 5;
static const double least_clock_step_s = 1;

struct coverage coverage_start(struct store *store, const char *cage, double absent_since_s,
                               const char *absence_reason)
{
    bool was_known = !isnan(absent_since_s);
    return (struct coverage){.store = store,
                             .cage = cage,
                             .gap_reason = was_known ? absence_reason : NULL,
                             .gap_from_s = absent_since_s,
                             .gap_predates_cage = was_known};
}

void coverage_finish(struct coverage *coverage, double time_s)
{
    /* The clock may have been set back meanwhile. */
    if (coverage->gap_reason)
        store_save(coverage->store,
                   record_of_gap(&(struct gap){.cage = coverage->cage,
                                               .reason = coverage->gap_reason,
                                               .from_s = fmin(coverage->gap_from_s, time_s),
                                               .to_s = time_s}));
    coverage->n_gaps += coverage->gap_reason != NULL;
    coverage->gap_reason = NULL;
    coverage->gap_predates_cage = false;
}

void coverage_listen(struct coverage *coverage, uint64_t recording, struct moment moment)
{
    if (coverage->is_listening)
        return;
    coverage_finish(coverage, moment.time_s);
    coverage->is_listening = true;
    coverage->stretch = (struct listening){.recording = recording,
                                           .from_s = moment.at_s,
                                           .to_s = moment.at_s,
                                           .from_time_s = moment.time_s,
                                           .to_time_s = moment.time_s};
    coverage->saved_to_s = -INFINITY;
}

static struct record *record_of_stretch(struct coverage *coverage)
{
    struct record *record = record_create(NULL);
    record_add_listening(record, &coverage->stretch);
    coverage->saved_to_s = coverage->stretch.to_s;
    return record;
}

void coverage_advance(struct coverage *coverage, struct moment moment)
{
    if (!coverage->is_listening)
        return;
    /* Times within a stretch are read off a straight line, so a step of the clock begins another.
     */
    struct listening last = coverage->stretch;
    double step_s = moment.time_s - last.to_time_s - (moment.at_s - last.to_s);
    if (fabs(step_s) > least_clock_step_s) {
        coverage_stop(coverage, (struct moment){last.to_s, last.to_time_s}, NULL);
        coverage_listen(coverage, last.recording,
                        (struct moment){last.to_s, last.to_time_s + step_s});
    }
    coverage->stretch.to_s = moment.at_s;
    coverage->stretch.to_time_s = moment.time_s;
    if (moment.at_s - coverage->saved_to_s >= save_every_s)
        store_offer(coverage->store, record_of_stretch(coverage));
}

void coverage_stop(struct coverage *coverage, struct moment moment, const char *reason)
{
    if (coverage->is_listening) {
        struct listening *stretch = &coverage->stretch;
        if (moment.at_s < stretch->from_s)
            moment = (struct moment){stretch->from_s, stretch->from_time_s};
        stretch->to_s = moment.at_s;
        stretch->to_time_s = moment.time_s;
        store_save(coverage->store, record_of_stretch(coverage));
        coverage->earlier_listened_s = coverage_listened_s(coverage);
        coverage->is_listening = false;
    }
    if (reason && coverage->gap_predates_cage)
        coverage_finish(coverage, moment.time_s);
    if (!coverage->gap_reason) {
        coverage->gap_reason = reason;
        coverage->gap_from_s = moment.time_s;
    }
}

double coverage_listened_s(const struct coverage *coverage)
{
    return coverage->earlier_listened_s +
           (coverage->is_listening ? coverage->stretch.to_s - coverage->stretch.from_s : 0);
}
