#include "core/stats/notices.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    /* A changed rate that lasts this long is the cage's usual one from then on. */
    LASTING_S = 7 * DAY_S,
    NEW_TYPE_STANDS_S = 3 * DAY_S, /* It outlasts a weekend. */
    /* The sample of past calls is read anew only this often, since that is most of the work. */
    PAST_SAMPLE_EVERY_S = 6 * HOUR_S,
    MAX_PAST_CALLS = 4000,
    MAX_RECENT_CALLS = 2000,
};
/* A notice of a rate ends when a day's calls are within this factor of the usual number. */
static const double recovered_factor = 2;

struct judge {
    const struct cage_history *history;
    struct notices *notices;
    double end_s; /* The quarter that is being judged ends then. */
    double now_s; /* It is earlier than end_s if that quarter has not been heard to its end. */
    struct described_calls past, recent;
    double past_from_s, past_to_s, recent_to_s; /* These say what the two lists were read for. */
};

void notices_add(struct notices *notices, const struct notice *notice)
{
    RESERVE(notices->items, notices->capacity, notices->n + 1);
    notices->items[notices->n++] = *notice;
}

static size_t quarter_from(const struct quarters *quarters, double time_s)
{
    return (size_t)clamp(ceil((time_s - quarters->from_s) / QUARTER_S), 0, (double)quarters->n);
}

struct tally quarters_sum(const struct quarters *quarters, double from_s, double to_s)
{
    struct tally sum = {0};
    for (size_t i = quarter_from(quarters, from_s), end = quarter_from(quarters, to_s); i < end;
         i++) {
        sum.n_calls += quarters->items[i].n_calls;
        sum.listened_s += quarters->items[i].listened_s;
    }
    return sum;
}

static bool is_of_rate(const struct notice *notice)
{
    return notice->kind != NOTICE_NEW_TYPE;
}

static double latest_arrival_s(const struct cage_history *history, double time_s)
{
    double latest_s = -INFINITY;
    for (size_t i = 0; i < history->n_arrivals; i++)
        if (history->arrivals_s[i] <= time_s)
            latest_s = fmax(latest_s, history->arrivals_s[i]);
    return latest_s;
}

/* `end_s` is a multiple of QUARTER_S. */
static void gather_hours(const struct cage_history *history, const struct notices *notices,
                         double end_s, struct hourly_history *hours)
{
    double arrival_s = latest_arrival_s(history, end_s);
    for (size_t hour = 0; hour < HISTORY_HOURS; hour++) {
        double to_s = end_s - (double)hour * HOUR_S;
        hours->heard[hour] = hours->ordinary[hour] =
            quarters_sum(&history->quarters, fmax(arrival_s, to_s - HOUR_S), to_s);
    }
    for (size_t i = 0; i < notices->n; i++) {
        const struct notice *notice = &notices->items[i];
        bool has_lasted = notice->has_lasted && notice->until_s <= end_s;
        if (!is_of_rate(notice) || notice->time_s > end_s)
            continue;
        /* A passing change is no standard. After a lasting one, the time before it is none. */
        double from_s = has_lasted ? -INFINITY : notice->since_s;
        double to_s = has_lasted ? notice->since_s : fmin(notice->until_s, end_s);
        for (size_t hour = (size_t)((end_s - to_s) / HOUR_S);
             hour < HISTORY_HOURS && end_s - (double)hour * HOUR_S > from_s; hour++)
            hours->ordinary[hour] = (struct tally){0};
    }
}

struct rate_comparison notices_compare(const struct cage_history *history,
                                       const struct notices *notices, double to_s, size_t n_hours)
{
    struct hourly_history hours;
    gather_hours(history, notices, ceil(to_s / QUARTER_S) * QUARTER_S, &hours);
    return usual_rate_compare(&hours, n_hours);
}

static struct notice *latest_notice(const struct notices *notices, bool of_rate)
{
    for (size_t i = notices->n; i--;)
        if (is_of_rate(&notices->items[i]) == of_rate)
            return &notices->items[i];
    return NULL;
}

/* Takes examples that are spread evenly through the calls. */
static void choose_examples(const struct cage_history *history, struct notice *notice,
                            const struct described_call *calls, size_t n)
{
    notice->n_examples = size_min(n, MAX_NOTICE_EXAMPLES);
    for (size_t i = 0; i < notice->n_examples; i++) {
        size_t chosen = i * n / notice->n_examples;
        size_t last = (i + 1) * n / notice->n_examples - 1;
        while (chosen < last && history->has_clip &&
               !history->has_clip(history->user, calls[chosen].id))
            chosen++;
        notice->examples[i] = calls[chosen].id;
    }
}

static void read_sample(const struct judge *judge, double from_s, double to_s, size_t max_calls,
                        struct described_calls *calls)
{
    const struct cage_history *history = judge->history;
    size_t n_calls = (size_t)quarters_sum(&history->quarters, from_s, to_s).n_calls;
    history->read_calls(history->user, from_s, to_s, 1 + n_calls / max_calls, calls);
}

/* A surge shows calls of its own, and a silence the last ones that were heard. */
static void add_rate_examples(const struct judge *judge, struct notice *notice)
{
    double from_s = notice->since_s;
    if (notice->kind == NOTICE_SILENT)
        for (from_s = judge->end_s - QUARTER_S;
             from_s > judge->end_s - HISTORY_S &&
             quarters_sum(&judge->history->quarters, from_s, judge->end_s).n_calls <
                 MAX_NOTICE_EXAMPLES;)
            from_s -= QUARTER_S;
    struct described_calls calls = {0};
    read_sample(judge, from_s, judge->end_s, MAX_RECENT_CALLS, &calls);
    size_t n_skipped = notice->kind == NOTICE_SILENT ? size_less(calls.n, MAX_NOTICE_EXAMPLES) : 0;
    if (calls.n)
        choose_examples(judge->history, notice, calls.items + n_skipped, calls.n - n_skipped);
    free(calls.items);
}

/* It looks back until it has a usual day's hours of listening, so that a gap does not end a notice.
 */
static bool has_recovered(const struct notice *notice, const struct hourly_history *hours,
                          double end_s)
{
    size_t max_hours = (size_t)fmin(HISTORY_HOURS, (end_s - notice->since_s) / HOUR_S);
    size_t n_wanted = size_max(1, usual_rate_hours_per_day(hours));
    size_t n_hours = 0;
    for (size_t n_listened = 0; n_listened < n_wanted && n_hours < max_hours; n_hours++)
        n_listened += hours->heard[n_hours].listened_s > 0;
    struct rate_comparison day = usual_rate_compare(hours, n_hours);
    return notice->kind == NOTICE_SILENT ? recovered_factor * day.n_calls > day.n_usual
                                         : day.n_calls <= recovered_factor * day.n_usual;
}

static void judge_rate(struct judge *judge)
{
    struct hourly_history hours;
    gather_hours(judge->history, judge->notices, judge->end_s, &hours);
    struct notice *latest = latest_notice(judge->notices, true);
    struct notice *standing = latest && isnan(latest->until_s) ? latest : NULL;
    if (standing) {
        bool has_left = latest_arrival_s(judge->history, judge->end_s) > standing->since_s;
        bool is_over = has_left || has_recovered(standing, &hours, judge->end_s);
        standing->has_lasted = !is_over && judge->now_s - standing->since_s >= LASTING_S;
        if (is_over || standing->has_lasted) {
            standing->until_s = judge->now_s;
            return;
        }
    }
    /* Time that a notice has covered is not told of again. */
    double told_s = !latest ? -INFINITY : standing ? latest->time_s : latest->until_s;
    struct rate_comparison change;
    if (!usual_rate_find_change(
            &hours, (size_t)clamp((judge->end_s - told_s) / HOUR_S, 0, HISTORY_HOURS), &change))
        return;
    struct notice notice = {.kind = change.n_calls > change.n_usual ? NOTICE_SURGE : NOTICE_SILENT,
                            .time_s = judge->now_s,
                            .until_s = NAN,
                            .n_calls = change.n_calls,
                            .n_usual = change.n_usual,
                            .listened_s = change.listened_s,
                            .past_days = change.past_days,
                            .pitch_hz = NAN,
                            .duration_ms = NAN};
    if (standing && standing->kind == notice.kind)
        return;
    if (standing)
        standing->until_s = judge->now_s;
    /* Nothing is claimed of the time before the first that was heard. */
    notice.since_s = judge->end_s - (double)change.n_hours * HOUR_S;
    while (quarters_sum(&judge->history->quarters, notice.since_s, notice.since_s + 1).listened_s <=
           0)
        notice.since_s += QUARTER_S;
    add_rate_examples(judge, &notice);
    notices_add(judge->notices, &notice);
}

static int count_days_listened(const struct quarters *quarters, double from_s, double to_s)
{
    int n_days = 0;
    for (int day = 0; day < HISTORY_DAYS; day++) {
        double end_s = to_s - day * DAY_S;
        n_days += quarters_sum(quarters, fmax(from_s, end_s - DAY_S), end_s).listened_s > 0;
    }
    return n_days;
}

/* Keeps the latest calls since the past ended. Returns the index of this quarter's first. */
static size_t update_recent(struct judge *judge)
{
    const struct cage_history *history = judge->history;
    struct described_calls *recent = &judge->recent;
    double start_s = judge->end_s - QUARTER_S;
    double from_s = start_s;
    double earliest_s = fmax(judge->past_to_s, judge->recent_to_s);
    while (from_s > earliest_s &&
           quarters_sum(&history->quarters, from_s, judge->end_s).n_calls < MAX_RECENT_CALLS)
        from_s -= QUARTER_S;
    history->read_calls(history->user, from_s, judge->end_s, 1, recent);
    judge->recent_to_s = judge->end_s;

    size_t n_dropped = size_less(recent->n, MAX_RECENT_CALLS);
    while (n_dropped < recent->n && recent->items[n_dropped].time_s < judge->past_to_s)
        n_dropped++;
    recent->n -= n_dropped;
    if (n_dropped)
        memmove(recent->items, recent->items + n_dropped, recent->n * sizeof *recent->items);
    size_t first = recent->n;
    while (first && recent->items[first - 1].time_s >= start_s)
        first--;
    return first;
}

/* A rare type would be missing from the sample of the past, and so be told of every day. */
static struct described_calls read_told_calls(const struct judge *judge, double from_s)
{
    struct described_calls told = {0};
    for (size_t i = 0; i < judge->notices->n; i++) {
        const struct notice *notice = &judge->notices->items[i];
        for (size_t k = 0;
             !is_of_rate(notice) && notice->time_s >= from_s && k < notice->n_examples; k++)
            judge->history->read_call(judge->history->user, notice->examples[k], &told);
    }
    return told;
}

static void add_new_type(const struct judge *judge, const struct described_calls *group,
                         size_t n_past_alike, int past_days)
{
    const struct quarters *quarters = &judge->history->quarters;
    /* A stray call or two may have come long before the rest. */
    size_t n_strays = group->n / 10;
    double since_s = floor(group->items[n_strays].time_s / QUARTER_S) * QUARTER_S;
    while (n_strays && group->items[n_strays - 1].time_s >= since_s)
        n_strays--;
    const struct described_call *calls = group->items + n_strays;
    size_t n = group->n - n_strays;
    float *values = NEW_ARRAY(float, 2 * n);
    for (size_t i = 0; i < n; i++) {
        values[i] = calls[i].pitch_hz;
        values[n + i] = calls[i].duration_ms;
    }
    struct tally past = quarters_sum(quarters, judge->past_from_s, judge->past_to_s);
    double n_before = past.n_calls * (double)n_past_alike / fmax(1, (double)judge->past.n);
    double listened_s = quarters_sum(quarters, since_s, judge->end_s).listened_s;
    struct notice notice = {.kind = NOTICE_NEW_TYPE,
                            .since_s = since_s,
                            .time_s = judge->now_s,
                            .until_s = judge->now_s + NEW_TYPE_STANDS_S,
                            .n_calls = (double)n,
                            .n_usual = n_before * listened_s / past.listened_s,
                            .listened_s = listened_s,
                            .past_days = past_days,
                            .pitch_hz = vector_quantile(values, n, 0.5),
                            .duration_ms = vector_quantile(values + n, n, 0.5)};
    free(values);
    choose_examples(judge->history, &notice, calls, n);
    notices_add(judge->notices, &notice);
}

static void judge_types(struct judge *judge)
{
    const struct quarters *quarters = &judge->history->quarters;
    const struct notice *latest = latest_notice(judge->notices, false);
    double to_s = floor((judge->end_s - DAY_S) / PAST_SAMPLE_EVERY_S) * PAST_SAMPLE_EVERY_S;
    double from_s = fmax(to_s - (HISTORY_S - DAY_S - PAST_SAMPLE_EVERY_S),
                         latest_arrival_s(judge->history, judge->end_s));
    int past_days = count_days_listened(quarters, from_s, to_s);
    /* A litter makes several kinds of call, which are one piece of news. */
    if ((latest && judge->now_s < latest->until_s) || past_days < MIN_PAST_DAYS ||
        quarters_sum(quarters, to_s, judge->end_s).n_calls < MIN_NEW_CALLS)
        return;
    if (from_s != judge->past_from_s || to_s != judge->past_to_s) {
        judge->past.n = 0;
        read_sample(judge, judge->past_from_s = from_s, judge->past_to_s = to_s, MAX_PAST_CALLS,
                    &judge->past);
    }
    struct described_calls told = read_told_calls(judge, from_s);
    struct novelty_search search = {&judge->past, &told, &judge->recent, update_recent(judge)};
    size_t n_past_alike;
    struct described_calls group = novelty_find(&search, &n_past_alike);
    if (group.n)
        add_new_type(judge, &group, n_past_alike, past_days);
    free(group.items);
    free(told.items);
}

void notices_judge(const struct cage_history *history, double from_s, double to_s,
                   struct notices *notices)
{
    const struct quarters *quarters = &history->quarters;
    struct judge judge = {history, notices, .recent_to_s = -INFINITY};
    for (size_t i = quarter_from(quarters, floor(from_s / QUARTER_S) * QUARTER_S);
         i < quarter_from(quarters, to_s); i++) {
        judge.end_s = quarters->from_s + (double)(i + 1) * QUARTER_S;
        judge.now_s = fmin(judge.end_s, to_s);
        /* Nothing begins or ends while the cage is not heard. */
        if (quarters->items[i].listened_s > 0)
            judge_rate(&judge);
        if (quarters->items[i].n_calls > 0)
            judge_types(&judge);
    }
    free(judge.past.items);
    free(judge.recent.items);
}
