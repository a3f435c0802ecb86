/* The requests that show whole recordings, and correct their calls. */
#include "daemon/analysis/file_keys.h"
#include "daemon/api/handling.h"
#include "daemon/proofreading/correcting.h"
#include "daemon/proofreading/excerpts.h"
#include "daemon/proofreading/grid.h"
#include "daemon/proofreading/locating.h"
#include "daemon/proofreading/queue.h"
#include "daemon/proofreading/sample.h"
#include "daemon/store/decision_rows.h"
#include "daemon/store/patches.h"
#include "proto/replies.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_PAGE_RECORDINGS = 1000,
    MAX_BOXES = 2000,
    MAX_DECISIONS = 2000,
    N_COUNTS = 400,
};

static void describe_recording(cJSON *json, const struct stored_recording *recording)
{
    json_add_whole(json, "recording", recording->id);
    json_add_text(json, "cage", recording->cage.name);
    json_add_text(json, "file", recording->path ? recording->source : NULL);
    json_add_whole(json, "channel", (uint64_t)recording->channel);
    json_add_whole(json, "rate_hz", recording->rate_hz);
    json_add_text(json, "dictionary", recording->dictionary[0] ? recording->dictionary : NULL);
    json_add_time(json, "time", recording->start_time_s);
    if (recording->has_guessed_start)
        cJSON_AddTrueToObject(json, "time_is_guess");
    json_add_rounded(json, "length_s", recording->length_s, ONSET_DECIMALS);
    json_add_rounded(json, "checked_s", recording->checked_s, TIME_DECIMALS);
    cJSON_AddRawToObject(json, "metadata", recording->metadata);
}

bool handle_recordings(struct handling *handling)
{
    const struct call_query *query = &handling->request->query;
    struct stored_recordings page =
        stored_recordings(handling->database, query->cage, query->next, MAX_PAGE_RECORDINGS);
    cJSON *list = cJSON_AddArrayToObject(handling->reply, "recordings");
    for (size_t i = 0; i < page.n; i++) {
        utf8_repair(page.items[i].source); /* a file's name need not be UTF-8 */
        cJSON *json = json_append_object(list);
        describe_recording(json, &page.items[i]);
        struct intervals unchecked = stored_unchecked(handling->database, page.items[i].id);
        json_add_rounded(json, "unchecked_s",
                         intervals_overlap_s(&unchecked, (struct interval){0, INFINITY}),
                         TIME_DECIMALS);
        free(unchecked.items);
    }
    json_add_id(handling->reply, "next",
                page.n == MAX_PAGE_RECORDINGS ? page.items[page.n - 1].id : 0);
    stored_recordings_free(&page);
    return true;
}

static void describe_box(cJSON *json, const struct call_box *box)
{
    json_add_whole(json, "call", box->call);
    json_add_whole(json, "recording", box->recording);
    json_add_rounded(json, "onset_s", box->interval.onset_s, ONSET_DECIMALS);
    json_add_rounded(json, "offset_s", box->interval.offset_s, ONSET_DECIMALS);
    json_add_rounded(json, "min_hz", box->low_hz, 0);
    json_add_rounded(json, "max_hz", box->high_hz, 0);
    json_add_id(json, "label", (uint64_t)box->label);
    json_add_text(json, "name", box->name[0] ? box->name : NULL);
    cJSON_AddBoolToObject(json, "rejected", box->is_rejected);
    cJSON_AddBoolToObject(json, "corrected", box->is_drawn);
    json_add_text(json, "doubt", box->doubt);
}

/* Takes over the intervals. */
static void add_intervals(cJSON *reply, const char *key, struct intervals intervals)
{
    cJSON *list = cJSON_AddArrayToObject(reply, key);
    for (size_t i = 0; i < intervals.n; i++)
        cJSON_AddItemToArray(list,
                             cJSON_CreateDoubleArray(
                                 (double[]){rounded(intervals.items[i].onset_s, ONSET_DECIMALS),
                                            rounded(intervals.items[i].offset_s, ONSET_DECIMALS)},
                                 2));
    free(intervals.items);
}

static void add_decisions(struct handling *handling, struct interval span)
{
    struct database *database = handling->database;
    uint64_t recording = handling->recording.id;
    if (stored_decision_count(database, recording, span, MAX_DECISIONS + 1) > MAX_DECISIONS)
        cJSON_AddNullToObject(handling->reply, "decisions");
    else
        stored_decisions_in(database, recording, span, MAX_DECISIONS, reply_append_decision,
                            cJSON_AddArrayToObject(handling->reply, "decisions"));
    add_intervals(handling->reply, "playback",
                  stored_playbacks(database, recording, span, MAX_DECISIONS));
}

bool handle_stretch(struct handling *handling)
{
    const struct stored_recording *recording = &handling->recording;
    struct database *database = handling->database;
    cJSON *reply = handling->reply;
    struct interval span = handling->request->stretch.span;
    span.offset_s = fmin(span.offset_s, fmax(recording->length_s, span.onset_s));
    json_add_rounded(reply, "length_s", recording->length_s, ONSET_DECIMALS);
    struct call_boxes boxes = stored_boxes(database, recording->id, span, MAX_BOXES + 1);
    cJSON *list = boxes.n > MAX_BOXES ? cJSON_AddNullToObject(reply, "boxes")
                                      : cJSON_AddArrayToObject(reply, "boxes");
    for (size_t i = 0; boxes.n <= MAX_BOXES && i < boxes.n; i++)
        describe_box(json_append_object(list), &boxes.items[i]);
    free(boxes.items);
    float counts[N_COUNTS];
    stored_call_counts(database, recording->id, span, counts, N_COUNTS);
    cJSON_AddItemToObject(reply, "density", cJSON_CreateFloatArray(counts, N_COUNTS));
    add_intervals(reply, "checked", stored_checked(database, recording->id, span));
    add_intervals(reply, "heard", stored_listened(database, recording->id, span));
    /* The length ends with the time listened, and the last decision may be where that does. */
    add_decisions(handling, handling->request->stretch.span);
    return true;
}

bool handle_excerpt(struct handling *handling)
{
    const struct request *request = handling->request;
    struct recording_audio audio;
    bool is_done = recording_audio_open(&audio, store_folder(handling->engine->store),
                                        &handling->recording, &handling->refusal) &&
                   (request->type == REQUEST_AUDIO ? excerpt_add_audio : excerpt_add_spectrogram)(
                       &audio, request->stretch.span, handling->reply, &handling->refusal);
    recording_audio_close(&audio);
    utf8_repair(handling->refusal.error.message);
    return is_done;
}

bool handle_next_doubtful(struct handling *handling)
{
    const struct stretch_query *query = &handling->request->stretch;
    struct call_box box = stored_doubtful_box(handling->database, handling->recording.id,
                                              query->span.onset_s, query->backwards);
    if (box.call)
        describe_box(cJSON_AddObjectToObject(handling->reply, "box"), &box);
    else
        cJSON_AddNullToObject(handling->reply, "box");
    return true;
}

bool handle_grid(struct handling *handling)
{
    const struct request *request = handling->request;
    const char *id = handling->live ? live_dictionary_identity(handling->live)->id : "";
    /* One more than the page tells whether another page follows. */
    struct call_query query = request->query;
    struct ranked_call *calls = NEW_ARRAY(struct ranked_call, ++query.limit);
    size_t n = 0;
    bool is_done = grid_choose(handling->database, handling->engine->config, &query, id,
                               request->grid, calls, &n, &handling->refusal);
    cJSON *list = cJSON_AddArrayToObject(handling->reply, "boxes");
    for (size_t i = 0; i < n && i < request->query.limit; i++) {
        struct call_box box = stored_box(handling->database, calls[i].call);
        struct patch patch;
        if (!box.call || !stored_patch(handling->database, box.call, &patch))
            continue;
        cJSON *json = json_append_object(list);
        describe_box(json, &box);
        json_add_bytes(json, "patch", patch.cells, sizeof patch.cells);
    }
    /* The rank needs all its digits, which cJSON does not always print. */
    char *after = n == query.limit
                      ? memory_format("[%.17g,%" PRIu64 "]", calls[n - 2].rank, calls[n - 2].call)
                      : memory_text("null");
    cJSON_AddRawToObject(handling->reply, "after", after);
    free(after);
    free(calls);
    return is_done;
}

bool handle_next_decision(struct handling *handling)
{
    struct decision decision;
    if (stored_next_decision(handling->database, &handling->request->stretch, &decision))
        json_add_decision_row(cJSON_AddObjectToObject(handling->reply, "decision"), &decision);
    else
        cJSON_AddNullToObject(handling->reply, "decision");
    return true;
}

bool handle_locate(struct handling *handling)
{
    struct transaction *transaction = transaction_create();
    size_t count = locate_recordings(handling->database, &handling->recording,
                                     handling->request->stretch.path, transaction);
    store_save(handling->engine->store, transaction);
    json_add_whole(handling->reply, "located", count);
    /* The same words whatever is there, which is nobody's business. */
    return count ? handling_wait_until_saved(handling)
                 : refuse(&handling->refusal, "moved",
                          "that is neither the file that was analysed, nor a folder with it");
}

bool handling_correct(struct handling *handling, const struct wanted_correction *wanted)
{
    if (!handling_current_database(handling))
        return false;
    struct correction made;
    const struct request *request = handling->request;
    bool is_done = correct(handling->engine, handling->database, *wanted, request->calls,
                           request->n_calls, request->author, &made, &handling->refusal);
    if (is_done)
        json_add_correction(cJSON_AddObjectToObject(handling->reply, "correction"), &made);
    free(made.calls);
    return is_done && handling_wait_until_saved(handling);
}

bool handle_correct(struct handling *handling)
{
    return handling_correct(handling, &handling->request->correction);
}

bool handle_queue(struct handling *handling)
{
    struct stretch_id stretches[QUEUE_STRETCHES];
    size_t n = queue_choose(handling->database, stretches);
    cJSON *list = cJSON_AddArrayToObject(handling->reply, "stretches");
    for (size_t i = 0; i < n; i++)
        json_add_stretch(json_append_object(list), stretches[i]);
    return true;
}

bool handle_sample(struct handling *handling)
{
    sample_describe(handling->database, handling->reply);
    return true;
}

bool handle_set_keys(struct handling *handling)
{
    if (!handling_current_database(handling))
        return false;
    if (!handling_serves_result(handling))
        return refuse(&handling->refusal, "not_a_result",
                      "a daemon's cages get their keys from trials; see start_trial");
    struct transaction *transaction = transaction_create();
    if (file_keys_set(handling->database, handling->request->keys, transaction,
                      &handling->refusal) &&
        handling_check_database(handling))
        return handling_save(handling, transaction);
    transaction_destroy(transaction);
    return false;
}
