#include "core/stats/alignment.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    PROBED_PULSES = 40,
    ANCHORS_IN_A_ROW = 4, /* since any one may be missing from the other train */
    MIN_PROBE_PAIRS = 5,
    MIN_SPAN_PAIRS = 30,
};
static const double max_rate_error = 1e-3;
static const double max_tolerance_s = 0.05; /* enough for a lamp that is seen in a video */
static const double tolerance_share = 0.2;  /* of the usual interval */
static const double min_paired_share = 0.5;
static const double rounding_s = 5e-5; /* to samples */
static const double min_span_s = 60;

struct trains {
    struct pulse_train ours, theirs;
    double interval_s, tolerance_s;
};

struct pair {
    double our_s, their_s;
};

/* The first that is not before this time, or the end. */
static size_t first_from(struct pulse_train train, double time_s)
{
    size_t low = 0;
    for (size_t high = train.n; low < high;) {
        size_t middle = (low + high) / 2;
        if (train.times_s[middle] < time_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double nearest_s(struct pulse_train train, double time_s)
{
    size_t after = first_from(train, time_s);
    double earlier_s = train.times_s[size_less(after, 1)];
    double later_s = train.times_s[size_min(after, train.n - 1)];
    return time_s - earlier_s < later_s - time_s ? earlier_s : later_s;
}

static double usual_interval_s(struct pulse_train train)
{
    float *intervals_s = NEW_ARRAY(float, train.n);
    for (size_t i = 1; i < train.n; i++)
        intervals_s[i - 1] = (float)(train.times_s[i] - train.times_s[i - 1]);
    double usual_s = vector_quantile(intervals_s, train.n - 1, 0.25);
    free(intervals_s);
    return usual_s;
}

/* Pairs pulses outwards from one pair, in one direction, and follows the drift as it goes. */
struct walk {
    struct pair anchor, last;
    size_t n_paired, n_tried;
    double error_s; /* of the latest pair */
};

static bool walk_to(struct walk *walk, const struct trains *trains, double our_s)
{
    double base_s = walk->last.our_s - walk->anchor.our_s;
    double ahead_s = our_s - walk->last.our_s;
    bool knows_rate = fabs(base_s) * max_rate_error > trains->tolerance_s;
    double rate = knows_rate ? (walk->last.their_s - walk->anchor.their_s) / base_s : 1;
    double expected_s = walk->last.their_s + rate * ahead_s;
    double found_s = nearest_s(trains->theirs, expected_s);
    double tolerance_s = fmin(trains->tolerance_s + max_rate_error * fabs(ahead_s),
                              2 * tolerance_share * trains->interval_s);
    bool is_paired = fabs(found_s - expected_s) <= tolerance_s;
    walk->n_tried += is_paired || (expected_s > trains->theirs.times_s[0] &&
                                   expected_s < trains->theirs.times_s[trains->theirs.n - 1]);
    if (!is_paired)
        return false;
    walk->n_paired++;
    walk->error_s = fabs(found_s - expected_s);
    walk->last = (struct pair){our_s, found_s};
    return true;
}

/* The median error of the pulses that follow this pairing, over the square of how many pair, since
 * a few may by chance. INFINITY if too few of them pair. */
static double probe_s(const struct trains *trains, size_t ours, size_t theirs)
{
    struct pair anchor = {trains->ours.times_s[ours], trains->theirs.times_s[theirs]};
    struct walk walk = {.anchor = anchor, .last = anchor};
    float errors_s[PROBED_PULSES];
    for (size_t i = ours + 1; i < size_min(trains->ours.n, ours + 1 + PROBED_PULSES) &&
                              walk.n_tried < 4 * walk.n_paired + 6;
         i++)
        if (walk_to(&walk, trains, trains->ours.times_s[i]))
            errors_s[walk.n_paired - 1] = (float)walk.error_s;
    size_t needed = size_min(MIN_PROBE_PAIRS, size_min(trains->ours.n, trains->theirs.n) - 1);
    return walk.n_paired >= needed &&
                   (double)walk.n_paired >= min_paired_share * (double)walk.n_tried
               ? (vector_quantile(errors_s, walk.n_paired, 0.5) + rounding_s) /
                     pow((double)walk.n_paired, 2)
               : INFINITY;
}

struct candidate {
    size_t ours, theirs;
    double error_s;
};

struct choice {
    struct candidate best, second; /* which have different offsets */
};

static double offset_s(const struct trains *trains, struct candidate candidate)
{
    return trains->theirs.times_s[candidate.theirs] - trains->ours.times_s[candidate.ours];
}

static void consider(struct choice *choice, const struct trains *trains, size_t ours, size_t theirs)
{
    struct candidate candidate = {ours, theirs, probe_s(trains, ours, theirs)};
    bool is_same =
        fabs(offset_s(trains, candidate) - offset_s(trains, choice->best)) < trains->interval_s / 2;
    if (candidate.error_s < choice->best.error_s) {
        choice->second = is_same ? choice->second : choice->best;
        choice->best = candidate;
    } else if (!is_same && candidate.error_s < choice->second.error_s) {
        choice->second = candidate;
    }
}

/* The trains overlap from where the later one begins, which is tried against all of the other. */
static struct choice try_all_pairings(const struct trains *trains)
{
    struct choice choice = {{.error_s = INFINITY}, {.error_s = INFINITY}};
    for (size_t first = 0; first < ANCHORS_IN_A_ROW; first++) {
        for (size_t i = 0; first < trains->ours.n && i < trains->theirs.n; i++)
            consider(&choice, trains, first, i);
        for (size_t i = 0; first < trains->theirs.n && i < trains->ours.n; i++)
            consider(&choice, trains, i, first);
    }
    return choice;
}

/* The first pairing that has about this offset. */
static struct candidate find_near(const struct trains *trains, double wanted_s)
{
    size_t first =
        first_from(trains->ours, trains->theirs.times_s[0] - wanted_s - trains->interval_s / 2);
    for (size_t ours = first; ours < size_min(trains->ours.n, first + PROBED_PULSES); ours++) {
        size_t theirs = first_from(
            trains->theirs, nearest_s(trains->theirs, trains->ours.times_s[ours] + wanted_s));
        struct candidate candidate = {ours, theirs, probe_s(trains, ours, theirs)};
        if (fabs(offset_s(trains, candidate) - wanted_s) < trains->interval_s / 2 &&
            isfinite(candidate.error_s))
            return candidate;
    }
    return (struct candidate){.error_s = INFINITY};
}

/* In order. Writes how many, and how many of ours fell within their train. */
static struct pair *pair_all(const struct trains *trains, struct candidate start, size_t *n_paired,
                             size_t *n_tried)
{
    struct pair *pairs = NEW_ARRAY(struct pair, trains->ours.n);
    struct pair anchor = {trains->ours.times_s[start.ours], trains->theirs.times_s[start.theirs]};
    struct walk back = {.anchor = anchor, .last = anchor};
    struct walk on = back;
    size_t first = start.ours;
    for (size_t i = start.ours; i--;)
        if (walk_to(&back, trains, trains->ours.times_s[i]))
            pairs[--first] = back.last;
    size_t end = start.ours;
    for (size_t i = start.ours; i < trains->ours.n; i++)
        if (walk_to(&on, trains, trains->ours.times_s[i]))
            pairs[end++] = on.last;
    *n_paired = end - first;
    *n_tried = back.n_tried + on.n_tried;
    return memmove(pairs, pairs + first, *n_paired * sizeof *pairs);
}

/* By least squares. */
static struct clock_span fit_line(const struct pair *pairs, size_t n, double from_s, double to_s)
{
    struct pair mean = {0};
    for (size_t i = 0; i < n; i++) {
        mean.our_s += (pairs[i].our_s - pairs->our_s) / (double)n;
        mean.their_s += (pairs[i].their_s - pairs->their_s) / (double)n;
    }
    double products = 0, squares = 0;
    for (size_t i = 0; i < n; i++) {
        double our_s = pairs[i].our_s - pairs->our_s - mean.our_s;
        products += our_s * (pairs[i].their_s - pairs->their_s - mean.their_s);
        squares += our_s * our_s;
    }
    double rate = products / squares;
    return (struct clock_span){
        from_s, to_s, pairs->their_s + mean.their_s + rate * (from_s - pairs->our_s - mean.our_s),
        rate};
}

/* A line for each minute or more. Beyond the pulses, one line through them all goes on for as long
 * again. */
static void fit_spans(const struct pair *pairs, size_t n, struct alignment *alignment)
{
    double first_s = pairs[0].our_s, last_s = pairs[n - 1].our_s;
    double reach_s = fmax(min_span_s, last_s - first_s);
    size_t n_parts = (size_t)clamp(
        fmin((double)n / MIN_SPAN_PAIRS, (last_s - first_s) / min_span_s), 1, MAX_CLOCK_SPANS - 2);
    double rate = alignment->rate = fit_line(pairs, n, 0, 0).rate;
    struct clock_span *spans = alignment->spans;
    for (size_t part = 0; part < n_parts; part++) {
        size_t first = part * (n - 1) / n_parts, last = (part + 1) * (n - 1) / n_parts;
        struct clock_span span = spans[part + 1] =
            fit_line(pairs + first, last + 1 - first, pairs[first].our_s, pairs[last].our_s);
        for (size_t i = first; i <= last; i++)
            alignment->worst_error_s = fmax(
                alignment->worst_error_s,
                fabs(span.clock_s + span.rate * (pairs[i].our_s - span.from_s) - pairs[i].their_s));
    }
    struct clock_span latest = spans[n_parts];
    spans[0] =
        (struct clock_span){first_s - reach_s, first_s, spans[1].clock_s - rate * reach_s, rate};
    spans[n_parts + 1] = (struct clock_span){
        last_s, last_s + reach_s, latest.clock_s + latest.rate * (last_s - latest.from_s), rate};
    alignment->n_spans = n_parts + 2;
}

void align_pulses(struct pulse_train ours, struct pulse_train theirs, double near_s,
                  struct alignment *alignment)
{
    *alignment = (struct alignment){.outcome = NOT_ALIKE};
    if (size_min(ours.n, theirs.n) < MIN_ALIGNED_PULSES)
        return;
    struct trains trains = {ours, theirs,
                            .interval_s = fmin(usual_interval_s(ours), usual_interval_s(theirs))};
    trains.tolerance_s = fmin(max_tolerance_s, tolerance_share * trains.interval_s);
    struct choice choice = try_all_pairings(&trains);
    if (isinf(choice.best.error_s))
        return;
    bool is_clear = choice.second.error_s > 4 * choice.best.error_s;
    if (!is_clear && isnan(near_s)) {
        alignment->outcome = AMBIGUOUS;
        return;
    }
    struct candidate start = is_clear ? choice.best : find_near(&trains, near_s - ours.times_s[0]);
    if (isinf(start.error_s))
        return;
    size_t n, n_tried;
    struct pair *pairs = pair_all(&trains, start, &n, &n_tried);
    if ((double)n >= min_paired_share * (double)n_tried) {
        alignment->outcome = ALIGNED;
        alignment->n_paired = n;
        alignment->is_regular = !is_clear || n <= MIN_PROBE_PAIRS;
        fit_spans(pairs, n, alignment);
    }
    free(pairs);
}

double alignment_our_time_s(const struct alignment *alignment, double their_s)
{
    const struct clock_span *span = alignment->spans;
    const struct clock_span *last = span + alignment->n_spans - 1;
    while (span < last && span[1].clock_s <= their_s)
        span++;
    double our_s = span->from_s + (their_s - span->clock_s) / span->rate;
    return our_s >= alignment->spans->from_s && our_s <= last->to_s ? our_s : NAN;
}
