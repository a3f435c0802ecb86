/* The requests that read calls, their clips and their maps. */
#include "daemon/api/handling.h"
#include "daemon/audio/clips.h"
#include "daemon/proofreading/call_clips.h"
#include "daemon/store/call_queries.h"
#include "daemon/store/decision_rows.h"
#include "daemon/store/maps.h"
#include "daemon/store/overviews.h"
#include "proto/replies.h"

#include <inttypes.h>
#include <stdlib.h>

bool handle_calls(struct handling *handling)
{
    const struct request *request = handling->request;
    const char *id = handling->live ? live_dictionary_identity(handling->live)->id : "";
    uint64_t next = stored_calls_page(handling->database, &request->query, id, reply_append_call,
                                      cJSON_AddArrayToObject(handling->reply, "calls"));
    json_add_id(handling->reply, "next", next);
    if (request->query.wants_count)
        json_add_whole(handling->reply, "count",
                       stored_match_count(handling->database, &request->query, id));
    return true;
}

bool handle_get_call(struct handling *handling)
{
    uint64_t call = handling->request->call;
    if (!stored_call(handling->database, call, reply_add_call, handling->reply))
        return refuse(&handling->refusal, "unknown_call", "there is no call %" PRIu64, call);
    stored_decisions_of_call(handling->database, call, reply_append_decision,
                             cJSON_AddArrayToObject(handling->reply, "decisions"));
    return true;
}

bool handle_clip(struct handling *handling)
{
    size_t bytes;
    uint64_t call = handling->request->call;
    struct call_clips clips = {handling->database};
    char *wav = call_clips_read(&clips, call, store_folder(handling->engine->store), 0, &bytes);
    call_clips_close(&clips);
    if (!wav)
        return refuse(&handling->refusal, "no_clip", "no clip of this call is kept");
    json_add_bytes(handling->reply, "wav", wav, bytes);
    json_add_rounded(handling->reply, "lead_ms",
                     1e3 * stored_clip_lead_s(handling->database, call, clip_frames(bytes)), 2);
    free(wav);
    return true;
}

bool handle_cages(struct handling *handling)
{
    stored_cage_summaries(handling->database, reply_append_cage,
                          cJSON_AddArrayToObject(handling->reply, "stored"));
    return true;
}

bool handle_activity(struct handling *handling)
{
    const struct call_query *query = &handling->request->query;
    json_add_whole(handling->reply, "bin_s", QUARTER_S);
    stored_activity_counts(handling->database, query, reply_append_count,
                           cJSON_AddArrayToObject(handling->reply, "counts"));
    stored_activity_listened(handling->database, query, reply_append_listened,
                             cJSON_AddArrayToObject(handling->reply, "listened"));
    stored_activity_playback(handling->database, query, reply_append_listened,
                             cJSON_AddArrayToObject(handling->reply, "playback"));
    return true;
}

bool handle_snapshot(struct handling *handling)
{
    const struct call_query *query = &handling->request->query;
    struct map_snapshot snapshot =
        stored_map_snapshot(handling->database, query->cage, query->to_s);
    reply_add_snapshot(handling->reply, &snapshot);
    free(snapshot.event);
    return true;
}
