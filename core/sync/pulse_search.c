#include "core/sync/pulse_search.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    /* The index needs successive pulses that neither side has missed, which a short train may not
     * have. Every start is tried if there are this few, or if a train is this short. */
    FEW_STARTS = 2500,
    FEW_PULSES = 16,
    INDEXED_STARTS = 2048, /* tried in all, or else two for each pulse */
    /* Within a run only a rival remains to be found, so in a long train few starts are tried. */
    MAX_RIVAL_STRIDE = 7,
    MAX_RUNS_PER_PULSE = 8,
    MAX_SEARCHES = 4,
    NEAR_STARTS = 12,
    MAX_UNTESTED_PULSES = 4,
};
/* Intervals may differ by a frame of slow video, and by what the clocks' rates add to that. */
static const double max_jitter_s = 0.11;
static const double max_rate_error = 2e-3;
static const double max_useful_chance = 0.75;
/* A run is believed over a rival for the same pulses only with clearly more evidence. Over a
 * significant one it needs much more, or clearly more for each pair too, since a looped pattern
 * gives rivals that are shorter but just as good. */
static const double clearly_more = 1.5, much_more = 4;
/* A run that lacks this much evidence to be significant may still be a rival. */
static const double max_rival_shortfall = 7;
static const double max_vouched_false_share = 1e-4;
static const double max_vouched_chance = 0.6;

/* Of a run; all zeros for none. */
struct strength {
    double evidence, evidence_per_pair;
};

/* What the runs that have been accepted say of one of our pulses. */
struct claim {
    struct strength run; /* that it lies within */
    bool is_paired;
    size_t theirs;
    double gain; /* of evidence, since the pair before */
};

/* Those of one of our pulses in the runs so far, from which no walk need begin again. */
struct partners {
    uint32_t n, places[MAX_RUNS_PER_PULSE];
};

struct search {
    struct pulse_train ours;
    const struct indexed_train *theirs;
    struct walk_rules rules[N_TOLERANCES];
    size_t n_rules;
    double max_false_share;
    struct pulse_run tried, best;
    struct pulse_run *runs; /* that are significant, or near enough to be rivals */
    size_t n_runs, capacity;
    size_t n_pairs; /* in those that are significant */
    struct partners *partners;
};

struct indexed_train indexed_train_of(struct pulse_train train)
{
    return (struct indexed_train){train, pulse_train_summary(train), interval_index_create(train)};
}

void indexed_train_free(struct indexed_train *indexed)
{
    interval_index_destroy(indexed->index);
}

static bool is_plausible(size_t level, const struct interval_summary *ours)
{
    return pulse_tolerance_s(level) <= max_jitter_s + max_rate_error * ours->mean_s;
}

static void swap_runs(struct pulse_run *a, struct pulse_run *b)
{
    struct pulse_run swapped = *a;
    *a = *b;
    *b = swapped;
}

/* The weights of a train's pulses sum to at most 1. Half goes to the first few, since a true run
 * usually begins there, and a short table has little evidence to spare. */
static double start_weight(size_t place, size_t n)
{
    return 0.5 / (double)n + (place < 32 ? ldexp(0.25, -(int)place) : 0);
}

/* How much more evidence the run has than it needs to be significant. */
static double spare_evidence(const struct search *search, const struct pulse_run *run)
{
    if (!run->n || pulse_run_evidence(run) <= 0)
        return -INFINITY;
    double weight = start_weight(run->pairs->ours, search->ours.n) *
                    start_weight(run->pairs->theirs, search->theirs->train.n) /
                    (double)search->n_rules;
    return pulse_run_evidence(run) + log(search->max_false_share * weight);
}

static bool has_partner(const struct partners *partners, size_t theirs)
{
    for (size_t i = 0; i < partners->n; i++)
        if (partners->places[i] == theirs)
            return true;
    return false;
}

static bool is_known(const void *search, size_t ours, size_t theirs)
{
    return has_partner(&((const struct search *)search)->partners[ours], theirs);
}

/* Only a pattern that repeats gives this many runs, and to find them all takes quadratic time. */
static bool has_too_many_runs(const struct search *search)
{
    return search->n_pairs > MAX_RUNS_PER_PULSE * search->ours.n;
}

static void try_start(struct search *search, size_t ours, size_t theirs)
{
    if (is_known(search, ours, theirs) || has_too_many_runs(search))
        return;
    struct pulse_run *best = &search->best;
    best->n = 0;
    for (size_t i = 0; i < search->n_rules; i++) {
        pulse_walk(&search->rules[i], ours, theirs, &search->tried);
        if (pulse_run_evidence(&search->tried) > pulse_run_evidence(best))
            swap_runs(&search->tried, best);
    }
    double spare = spare_evidence(search, best);
    if (spare < -max_rival_shortfall)
        return;
    for (const struct pulse_pair *pair = best->pairs; pair < best->pairs + best->n; pair++) {
        struct partners *partners = &search->partners[pair->ours];
        if (spare >= 0 && partners->n < MAX_RUNS_PER_PULSE && !has_partner(partners, pair->theirs))
            partners->places[partners->n++] = (uint32_t)pair->theirs;
    }
    RESERVE(search->runs, search->capacity, search->n_runs + 1);
    search->runs[search->n_runs++] = *best;
    search->n_pairs += spare >= 0 ? best->n : 0;
    *best = (struct pulse_run){0};
}

static void try_starts(struct search *search)
{
    size_t n_ours = search->ours.n, n_theirs = search->theirs->train.n;
    size_t n_wanted = size_min(size_max(INDEXED_STARTS / n_ours, 2), MAX_SIMILAR_PLACES);
    size_t stride = size_min(1 + n_ours / INDEXED_STARTS, MAX_RIVAL_STRIDE);
    bool are_few = n_ours * n_theirs <= FEW_STARTS;
    for (size_t ours = 0; !are_few && ours + INDEXED_INTERVALS < n_ours; ours++) {
        if (search->partners[ours].n && ours % stride)
            continue;
        size_t places[MAX_SIMILAR_PLACES];
        size_t n_places = interval_index_find(search->theirs->index, search->ours.times_s + ours,
                                              n_wanted, places);
        for (size_t i = 0; i < n_places; i++)
            try_start(search, ours, places[i]);
    }
    if (are_few || (!search->n_pairs && size_min(n_ours, n_theirs) <= FEW_PULSES))
        for (size_t ours = 0; ours + 1 < n_ours; ours++)
            for (size_t theirs = 0; theirs + 1 < n_theirs; theirs++)
                try_start(search, ours, theirs);
}

static struct strength stronger(struct strength a, struct strength b)
{
    return a.evidence >= b.evidence ? a : b;
}

/* Adds a significant run's pairs where no stronger run has the pulses. A run that mostly
 * contradicts stronger ones is a rival, and is left out. Returns false if it is too strong to be
 * dismissed. */
static bool accept_run(const struct pulse_run *run, bool is_significant, struct claim *ours,
                       struct strength *theirs)
{
    struct strength own = {pulse_run_evidence(run), pulse_run_evidence(run) / (double)run->n};
    struct strength strongest = {0};
    size_t n_contradicting = 0;
    const struct pulse_pair *first = run->pairs, *last = first + run->n - 1;
    for (const struct pulse_pair *pair = first; pair <= last; pair++) {
        const struct claim *claim = &ours[pair->ours];
        struct strength other = stronger(claim->run, theirs[pair->theirs]);
        n_contradicting +=
            other.evidence > 0 && !(claim->is_paired && claim->theirs == pair->theirs);
        strongest = stronger(strongest, other);
    }
    bool is_rival = 2 * n_contradicting > run->n;
    if (!is_significant)
        return !is_rival || strongest.evidence >= clearly_more * own.evidence;
    if (is_rival)
        return strongest.evidence >= much_more * own.evidence ||
               (strongest.evidence >= clearly_more * own.evidence &&
                strongest.evidence_per_pair >= clearly_more * own.evidence_per_pair);
    for (const struct pulse_pair *pair = first; pair <= last; pair++)
        if (stronger(ours[pair->ours].run, theirs[pair->theirs]).evidence == 0) {
            double gain = pair > first ? pair->evidence - pair[-1].evidence : 0;
            ours[pair->ours] = (struct claim){own, true, pair->theirs, gain};
            theirs[pair->theirs] = own;
        }
    for (size_t i = first->ours; i < last->ours; i++)
        ours[i].run = stronger(ours[i].run, own);
    return true;
}

static int by_falling_evidence(const void *left, const void *right)
{
    return compare_numbers(pulse_run_evidence(right), pulse_run_evidence(left));
}

/* Fills in a claim for each of our pulses. Returns false if the pattern repeats. */
static bool search_once(struct pulse_train ours, const struct indexed_train *theirs,
                        double max_false_share, struct claim *claims)
{
    struct search search = {.ours = ours,
                            .theirs = theirs,
                            .max_false_share = max_false_share,
                            .partners = NEW_ARRAY(struct partners, ours.n)};
    struct interval_summary summary = pulse_train_summary(ours);
    for (size_t level = 0; level < N_TOLERANCES; level++) {
        /* By the Cauchy-Schwarz inequality, intervals of two trains agree about this often at most.
         */
        double chance = sqrt(summary.chance[level] * theirs->summary.chance[level]);
        if (chance <= max_useful_chance && is_plausible(level, &summary))
            search.rules[search.n_rules++] = (struct walk_rules){
                ours, theirs->train, pulse_tolerance_s(level), chance, false, is_known, &search};
    }
    if (search.n_rules)
        try_starts(&search);
    if (search.n_runs)
        qsort(search.runs, search.n_runs, sizeof *search.runs, by_falling_evidence);
    bool is_clear = !has_too_many_runs(&search);
    struct strength *their_runs = NEW_ARRAY(struct strength, search.n_runs ? theirs->train.n : 0);
    for (size_t i = 0; i < search.n_runs; i++) {
        bool is_significant = spare_evidence(&search, &search.runs[i]) >= 0;
        is_clear = is_clear && accept_run(&search.runs[i], is_significant, claims, their_runs);
        free(search.runs[i].pairs);
    }
    free(their_runs);
    free(search.runs);
    free(search.partners);
    free(search.tried.pairs);
    free(search.best.pairs);
    return is_clear;
}

/* Some of a train's pulses, with their places in it. */
struct subset {
    double *times_s;
    size_t *places;
    size_t n;
};

static struct subset subset_with_room(size_t n)
{
    return (struct subset){NEW_ARRAY(double, n), NEW_ARRAY(size_t, n), 0};
}

static void subset_add(struct subset *subset, struct pulse_train train, size_t place)
{
    if (subset->n && subset->times_s[subset->n - 1] == train.times_s[place])
        return;
    subset->times_s[subset->n] = train.times_s[place];
    subset->places[subset->n++] = place;
}

/* Their pulses that have no partner, as far around those that have one as our train could reach. */
static struct subset unpaired_of_theirs(struct pulse_train theirs, const struct claim *claims,
                                        size_t n_ours)
{
    bool *is_paired = NEW_ARRAY(bool, theirs.n);
    size_t first = theirs.n, end = 0;
    for (const struct claim *claim = claims; claim < claims + n_ours; claim++)
        if (claim->is_paired) {
            is_paired[claim->theirs] = true;
            first = size_min(first, size_less(claim->theirs, n_ours));
            end = size_max(end, size_min(claim->theirs + n_ours, theirs.n));
        }
    struct subset unpaired = subset_with_room(size_less(end, first));
    for (size_t place = first; place < end; place++)
        if (!is_paired[place])
            subset_add(&unpaired, theirs, place);
    free(is_paired);
    return unpaired;
}

/* Searches again among the pulses that are left over, and returns whether it paired any. In a
 * sorted table, the two sides of a jump back are mingled, and one shows only without the other. */
static bool search_rest(struct pulse_train ours, struct pulse_train theirs, double max_false_share,
                        struct claim *claims)
{
    struct subset our_rest = subset_with_room(ours.n);
    for (size_t place = 0; place < ours.n; place++)
        if (claims[place].run.evidence == 0)
            subset_add(&our_rest, ours, place);
    struct subset their_rest = unpaired_of_theirs(theirs, claims, ours.n);
    bool has_paired = false;
    if (size_min(our_rest.n, their_rest.n) >= 2) {
        struct indexed_train indexed =
            indexed_train_of((struct pulse_train){their_rest.times_s, their_rest.n});
        struct claim *found = NEW_ARRAY(struct claim, our_rest.n);
        bool is_clear = search_once((struct pulse_train){our_rest.times_s, our_rest.n}, &indexed,
                                    max_false_share, found);
        for (size_t i = 0; is_clear && i < our_rest.n; i++) {
            has_paired |= found[i].is_paired;
            found[i].theirs = their_rest.places[found[i].theirs];
            claims[our_rest.places[i]] = found[i];
        }
        free(found);
        indexed_train_free(&indexed);
    }
    free(our_rest.times_s);
    free(our_rest.places);
    free(their_rest.times_s);
    free(their_rest.places);
    return has_paired;
}

struct pulse_run pulse_search(struct pulse_train ours, const struct indexed_train *theirs,
                              double max_false_share, bool *repeats)
{
    struct claim *claims = NEW_ARRAY(struct claim, ours.n);
    *repeats = !search_once(ours, theirs, max_false_share, claims);
    for (int i = 1; !*repeats && i < MAX_SEARCHES; i++)
        if (!search_rest(ours, theirs->train, max_false_share / MAX_SEARCHES, claims))
            break;
    struct pulse_run all = {NEW_ARRAY(struct pulse_pair, ours.n), 0, ours.n};
    double evidence = 0;
    for (size_t i = 0; !*repeats && i < ours.n; i++)
        if (claims[i].is_paired) {
            evidence += claims[i].gain;
            all.pairs[all.n++] = (struct pulse_pair){i, claims[i].theirs, evidence};
        }
    free(claims);
    return all;
}

/* The user's word replaces the search, but the pulses must still agree better than ones at wholly
 * random times would. A train that is too short to show that must be paired in full. */
static bool bears_out(const struct walk_rules *rules, const struct pulse_run *run)
{
    size_t n_possible = size_min(rules->ours.n, rules->theirs.n);
    return pulse_run_evidence(run) >= -log(max_vouched_false_share) ||
           (n_possible <= MAX_UNTESTED_PULSES && run->n == n_possible);
}

struct pulse_run pulse_search_near(struct pulse_train ours, const struct indexed_train *theirs,
                                   double offset_s)
{
    struct interval_summary summary = pulse_train_summary(ours);
    double interval_s = fmin(summary.usual_s, theirs->summary.usual_s);
    struct pulse_train train = theirs->train;
    struct pulse_run tried = {0}, longest = {0};
    size_t first = pulse_train_first_from(ours, train.times_s[0] - offset_s - interval_s / 2);
    for (size_t i = first; !longest.n && i < size_min(ours.n, first + NEAR_STARTS); i++) {
        double expected_s = ours.times_s[i] + offset_s;
        size_t partner = pulse_train_first_from(train, expected_s - interval_s / 2);
        if (partner == train.n || train.times_s[partner] > expected_s + interval_s / 2)
            continue;
        for (size_t level = 0; level < N_TOLERANCES && is_plausible(level, &summary); level++) {
            double tolerance_s = pulse_tolerance_s(level);
            struct walk_rules rules = {ours, train, tolerance_s, 2 * tolerance_s / interval_s,
                                       true};
            if (rules.chance > max_vouched_chance)
                break;
            pulse_walk(&rules, i, partner, &tried);
            if (bears_out(&rules, &tried) && tried.n > longest.n)
                swap_runs(&tried, &longest);
        }
    }
    free(tried.pairs);
    return longest;
}
