#include "daemon/engine/cage_history.h"

#include "daemon/audio/clips.h"
#include "daemon/store/notices.h"
#include "daemon/system/files.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* So much is judged at a time, which bounds the memory when files lie years apart. */
    PIECE_S = 60 * DAY_S,
};

static void read_calls(void *user, double from_s, double to_s, size_t stride,
                       struct described_calls *calls)
{
    const struct cage_in_store *cage = user;
    stored_described_calls(cage->database, cage->heard->cage.name, from_s, to_s, stride, calls);
}

static void read_call(void *user, uint64_t id, struct described_calls *calls)
{
    const struct cage_in_store *cage = user;
    stored_described_call(cage->database, id, calls);
}

static bool has_clip(void *user, uint64_t id)
{
    const struct cage_in_store *cage = user;
    char *name = clip_name(id);
    char *path = memory_format("%s/%s", cage->folder, name);
    bool exists = file_exists(path);
    free(path);
    free(name);
    return exists;
}

struct cage_history cage_history_read(struct cage_in_store *cage, double from_s, double to_s)
{
    const char *name = cage->heard->cage.name;
    struct cage_history history = {
        .quarters = stored_quarters(cage->database, name, from_s - HISTORY_S, to_s),
        .read_calls = read_calls,
        .read_call = read_call,
        .has_clip = has_clip,
        .user = cage};
    history.arrivals_s = stored_arrivals(cage->database, name, &history.n_arrivals);
    return history;
}

void cage_history_free(struct cage_history *history)
{
    free(history->quarters.items);
    free((void *)history->arrivals_s);
}

/* More noise hides faint calls, and a change of gain changes the noise too. */
static void note_change_of_noise(const struct cage_in_store *cage, struct notice *notice)
{
    const char *name = cage->heard->cage.name;
    double change_db =
        stored_faintest_dbfs(cage->database, name, notice->since_s, notice->time_s) -
        stored_faintest_dbfs(cage->database, name, notice->since_s - HISTORY_S, notice->since_s);
    notice->deafer_db = isnan(change_db) ? 0 : change_db;
}

void cage_history_judge(struct cage_in_store *cage, double to_s, struct notices *notices)
{
    const struct heard_cage *heard = cage->heard;
    size_t n_before = notices->n;
    to_s = fmin(to_s, heard->until_s);
    for (double from_s = heard->judged_until_s;
         (from_s = stored_next_listening_s(cage->database, heard->cage.name, from_s)) < to_s;) {
        double end_s = fmin(to_s, floor(from_s / QUARTER_S) * QUARTER_S + PIECE_S);
        struct cage_history history = cage_history_read(cage, from_s, end_s);
        notices_judge(&history, from_s, end_s, notices);
        cage_history_free(&history);
        from_s = end_s;
    }
    for (size_t i = n_before; i < notices->n; i++)
        note_change_of_noise(cage, &notices->items[i]);
}

struct cage_review cage_review(struct cage_in_store *cage, double from_s, double to_s,
                               size_t n_compared_hours, bool judges)
{
    const char *name = cage->heard->cage.name;
    struct cage_review review = {.notices = stored_notices(cage->database, name, to_s),
                                 .last_call_s = stored_last_call_s(cage->database, name, to_s)};
    if (judges)
        cage_history_judge(cage, to_s, &review.notices);
    struct cage_history history = cage_history_read(cage, fmin(to_s, from_s + HISTORY_S), to_s);
    review.comparison = notices_compare(&history, &review.notices, to_s, n_compared_hours);
    review.quarters = history.quarters;
    history.quarters.items = NULL;
    cage_history_free(&history);
    return review;
}

void cage_review_free(struct cage_review *review)
{
    free(review->quarters.items);
    free(review->notices.items);
}
