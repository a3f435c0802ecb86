#include "daemon/audio/fair_sample.h"

#include "core/numbers.h"
#include "core/random.h"
#include "daemon/audio/clips.h"

#include <stdlib.h>

static const double recent_s = 86400;

static bool goes_on(const struct fair_sample *sample)
{
    return !sample->is_cancelled || !*sample->is_cancelled;
}

/* Stored clips were chosen by this function, so another would bias the samples of existing stores.
 */
static uint64_t rank_of(uint64_t call)
{
    return random_bits(&(struct random){call});
}

static int compare_whole(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_number(const void *a, const void *b)
{
    return compare_whole(((const struct sample_call *)a)->call,
                         ((const struct sample_call *)b)->call);
}

static int by_cage_and_age(const void *a, const void *b)
{
    int order = compare_whole(((const struct sample_call *)a)->stratum.cage,
                              ((const struct sample_call *)b)->stratum.cage);
    return order ? order : by_number(b, a);
}

static int by_stratum_and_rank(const void *a, const void *b)
{
    const struct sample_call *left = a;
    const struct sample_call *right = b;
    int order = compare_whole(left->stratum.cage_day_type, right->stratum.cage_day_type);
    return order ? order : compare_whole(rank_of(left->call), rank_of(right->call));
}

static int by_priority(const void *a, const void *b)
{
    const struct sample_call *left = a;
    const struct sample_call *right = b;
    int order = compare_whole(left->place, right->place);
    order = order ? order : compare_whole(left->turn, right->turn);
    return order ? order : compare_whole(rank_of(left->call), rank_of(right->call));
}

static int by_day_and_priority(const void *a, const void *b)
{
    int order = compare_whole(((const struct sample_call *)a)->stratum.cage_day,
                              ((const struct sample_call *)b)->stratum.cage_day);
    return order ? order : by_priority(a, b);
}

static void sort(struct fair_sample *sample, int (*compare)(const void *a, const void *b))
{
    if (sample->n)
        qsort(sample->calls, sample->n, sizeof *sample->calls, compare);
}

static void add(struct fair_sample *sample, struct sample_call call)
{
    RESERVE(sample->calls, sample->capacity, sample->n + 1);
    sample->calls[sample->n++] = call;
}

static bool add_clip(void *user, uint64_t call, double size_mb)
{
    struct fair_sample *sample = user;
    add(sample, (struct sample_call){.call = call, .size_mb = (float)size_mb, .has_clip = true});
    sample->clips_mb += (float)size_mb;
    return goes_on(sample);
}

void fair_sample_list_clips(struct fair_sample *sample, const char *store_folder,
                            struct database *database)
{
    clips_list(store_folder, database, add_clip, sample);
    sort(sample, by_number);
}

struct sample_call *fair_sample_find(const struct fair_sample *sample, uint64_t call)
{
    return sample->n ? bsearch(&(struct sample_call){.call = call}, sample->calls, sample->n,
                               sizeof *sample->calls, by_number)
                     : NULL;
}

/* One of the `step` numbers from `first` on, found by tossing a coin for each half. The number that
 * a longer step picks is thus one that a shorter step picked too. With a new draw at each thinning,
 * every stratum would sooner or later lose clips to an unlucky one. */
static uint64_t pick_number(uint64_t first, uint64_t step)
{
    for (uint64_t half = step / 2; half; half /= 2)
        first += rank_of(~(first + half)) & half;
    return first;
}

bool fair_sample_read_strata(struct fair_sample *sample, struct database *database,
                             size_t max_other_calls, struct error *error)
{
    const struct fair_sample clips = *sample;
    for (size_t i = 0; i < clips.n && goes_on(sample); i++) {
        struct sample_call *clip = &sample->calls[i];
        stored_call_stratum(database, clip->call, &clip->stratum);
        clip->is_example = stored_clip_is_example(database, clip->call);
    }
    uint64_t last_call = stored_highest_call(database);
    for (sample->step = 1; last_call / sample->step > max_other_calls;)
        sample->step *= 2;
    for (uint64_t first = 0; first <= last_call && goes_on(sample); first += sample->step) {
        struct sample_call other = {.call = pick_number(first, sample->step)};
        if (fair_sample_find(&(struct fair_sample){sample->calls, clips.n}, other.call) ||
            !stored_call_stratum(database, other.call, &other.stratum))
            continue;
        other.is_example = stored_clip_is_example(database, other.call);
        add(sample, other);
    }
    sort(sample, by_number);
    return !database_check(database, error) && (goes_on(sample) || error_set(error, "stopped"));
}

/* Keeps calls in the order of their places, and returns the room that is left. It stops at the
 * first that does not fit, since going on to smaller ones would favour short calls. */
static double keep_by_place(struct fair_sample *sample, double room_mb)
{
    sort(sample, by_priority);
    for (struct sample_call *call = sample->calls; call < sample->calls + sample->n; call++) {
        if (call->is_kept || !call->size_mb)
            continue;
        if (call->place == UINT32_MAX || call->size_mb > room_mb)
            break;
        call->is_kept = true;
        room_mb -= call->size_mb;
    }
    return room_mb;
}

/* The last day is taken as a range of numbers, so that it also holds the calls that are not saved
 * yet, and those that come after the clock has been set back. */
static uint64_t first_recent_call(const struct fair_sample *sample)
{
    double newest_s = 0;
    for (size_t i = 0; i < sample->n; i++)
        if (sample->calls[i].has_clip)
            newest_s = fmax(newest_s, sample->calls[i].stratum.time_s);
    uint64_t first = UINT64_MAX;
    for (const struct sample_call *call = sample->calls; call < sample->calls + sample->n; call++)
        if (call->has_clip && call->stratum.time_s > newest_s - recent_s)
            first = size_min(first, call->call);
    return first;
}

/* Each cage counts from its own newest clip, so that a busy one does not crowd out the others. */
static void place_by_age(struct fair_sample *sample)
{
    uint64_t first_recent = first_recent_call(sample);
    sort(sample, by_cage_and_age);
    uint32_t n_newer = 0;
    for (size_t i = 0; i < sample->n; i++) {
        struct sample_call *call = &sample->calls[i];
        n_newer = i && call[-1].stratum.cage == call->stratum.cage ? n_newer : 0;
        call->place = call->has_clip && call->call >= first_recent ? n_newer++ : UINT32_MAX;
    }
}

/* A call's place is the number of calls of lower rank in its stratum, with a clip or without. After
 * relabelling, a stratum may hold calls that were kept whole beside others that were thinned. Were
 * only clips counted, the former would pass for a sample of both. A stratum's first clip always has
 * the first place, so that it is still represented. */
static void place_by_rank(struct fair_sample *sample)
{
    sort(sample, by_stratum_and_rank);
    uint64_t n_lower = 0;
    bool is_represented = false;
    for (size_t i = 0; i < sample->n; i++) {
        struct sample_call *call = &sample->calls[i];
        if (i && call[-1].stratum.cage_day_type != call->stratum.cage_day_type) {
            n_lower = 0;
            is_represented = false;
        }
        call->place = !call->size_mb   ? UINT32_MAX
                      : is_represented ? (uint32_t)size_min(n_lower, UINT32_MAX - 1)
                                       : 0;
        n_lower += call->size_mb ? 1 : sample->step;
        is_represented |= call->size_mb > 0;
    }
}

/* Among calls of equal place the days of all cages take turns. With more strata than there is room
 * for clips, a day of many types would otherwise displace a quiet one altogether. */
static void give_turns(struct fair_sample *sample)
{
    sort(sample, by_day_and_priority);
    for (size_t i = 1; i < sample->n; i++) {
        struct sample_call *call = &sample->calls[i];
        if (call[-1].stratum.cage_day == call->stratum.cage_day && call[-1].place == call->place)
            call->turn = call[-1].turn + 1;
    }
}

void fair_sample_choose(struct fair_sample *sample, double budget_mb, double recent_mb)
{
    for (struct sample_call *call = sample->calls; call < sample->calls + sample->n; call++) {
        call->is_kept = call->is_example && call->size_mb;
        budget_mb -= call->is_kept ? call->size_mb : 0;
    }
    recent_mb = fmin(recent_mb, budget_mb);
    if (recent_mb > 0) {
        place_by_age(sample);
        budget_mb -= recent_mb - keep_by_place(sample, recent_mb);
    }
    place_by_rank(sample);
    give_turns(sample);
    keep_by_place(sample, budget_mb);
    sort(sample, by_number);
}

/* A call may have become an example since the choice was made, so the store is asked again. */
size_t fair_sample_delete(struct fair_sample *sample, const char *store_folder,
                          struct database *database, double wanted_mb, size_t *next)
{
    size_t count = 0;
    for (; *next < sample->n && sample->clips_mb > wanted_mb && goes_on(sample); ++*next) {
        struct sample_call *call = &sample->calls[*next];
        if (!call->has_clip || call->is_kept || stored_clip_is_example(database, call->call))
            continue;
        double freed_mb;
        call->has_clip = !clip_delete(store_folder, database, call->call, &freed_mb);
        sample->clips_mb -= freed_mb;
        count += !call->has_clip;
    }
    return count;
}

void fair_sample_free(struct fair_sample *sample)
{
    free(sample->calls);
}
