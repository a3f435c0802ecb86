#include "daemon/analysis/file_findings.h"

#include "core/listen/context.h"

#include <stdlib.h>

static void add(struct file_findings *piece, struct queued_finding item, size_t n_owned_bytes)
{
    RESERVE(piece->items, piece->capacity, piece->n + 1);
    piece->items[piece->n++] = item;
    piece->bytes += sizeof item + n_owned_bytes;
}

static bool queue_finding(void *piece, const struct squeak_finding *finding, struct moment reached)
{
    struct queued_finding item = {*finding, reached};
    const struct squeak_call *call = finding->call;
    item.finding.call = call ? call_copy(call) : NULL;
    size_t start_bytes = finding->start ? sizeof *finding->start : 0;
    item.finding.start = finding->start ? memory_copy(finding->start, 1, start_bytes) : NULL;
    add(piece, item, call ? sizeof *call + call->n_slices * sizeof *call->slices : start_bytes);
    return true;
}

static void queue_clip(void *piece, struct audio_chunk *clip)
{
    add(piece, (struct queued_finding){.clip = clip}, clip->n_frames * sizeof *clip->finished);
}

struct finding_sink file_findings_sink(struct file_findings *piece)
{
    return (struct finding_sink){queue_finding, piece};
}

struct chunk_sink file_findings_clip_sink(struct file_findings *piece)
{
    return (struct chunk_sink){queue_clip, piece};
}

void file_findings_destroy(void *user)
{
    struct file_findings *piece = user;
    for (size_t i = 0; i < piece->n; i++) {
        finding_free(&piece->items[i].finding);
        free(piece->items[i].clip);
    }
    free(piece->items);
    free(piece);
}

struct file_saver {
    struct engine *engine;
    struct saved_recording {
        struct recording_writer writer;
        struct listening_time listening;
        channel_set channels;
    } * recordings;
    size_t n_recordings;
    struct moment reached;
    /* For each id that the file's listener gave, the call's id in the store; or 0. */
    uint64_t *store_ids;
    size_t n_ids, capacity;
};

struct file_saver *file_saver_open(struct file_cages *cages,
                                   struct animal_dictionaries *dictionaries,
                                   struct file_triggers *triggers,
                                   const struct file_recording *recordings, size_t n_recordings,
                                   struct error *error)
{
    struct file_saver *saver = NEW(struct file_saver);
    saver->engine = cage_call_path(file_cages_default(cages))->engine;
    saver->recordings = NEW_ARRAY(struct saved_recording, n_recordings);
    saver->reached.time_s = recordings[0].row.start_time_s;
    for (; saver->n_recordings < n_recordings; saver->n_recordings++) {
        const struct file_recording *given = &recordings[saver->n_recordings];
        struct saved_recording *saved = &saver->recordings[saver->n_recordings];
        const struct cage *cage = file_cages_for(cages, given->row.metadata, error);
        if (!cage) {
            file_saver_close(saver);
            return NULL;
        }
        const struct call_path *path = cage_call_path(cage);
        saved->channels = given->row.channels;
        saved->listening = listening_time_start(path->engine->store, path->cage, NAN, NULL);
        saved->writer =
            (struct recording_writer){*path, &saved->listening, SKIPPED_REASON, given->names};
        if (!animal_dictionaries_choose(dictionaries, cage, given->row.metadata,
                                        &saved->writer.path, error) ||
            !file_triggers_choose(triggers, path, &given->row, &saved->writer.triggers, error)) {
            file_saver_close(saver);
            return NULL;
        }
        recording_writer_begin(&saved->writer, cage_config(cage), given->row, given->names);
    }
    return saver;
}

static uint64_t *store_id_of(struct file_saver *saver, uint64_t id)
{
    RESERVE(saver->store_ids, saver->capacity, id + 1);
    while (saver->n_ids <= id)
        saver->store_ids[saver->n_ids++] = 0;
    return &saver->store_ids[id];
}

static void save_finding(struct file_saver *saver, struct squeak_finding finding,
                         struct moment reached)
{
    finding.from.id = *store_id_of(saver, finding.from.id);
    uint64_t *store_id = store_id_of(saver, finding.id);
    if (finding.kind == SQUEAK_ONSET || finding.kind == SQUEAK_OVERHEARD)
        *store_id = store_new_call(saver->engine->store);
    finding.id = *store_id;
    for (size_t i = 0; finding.kind == SQUEAK_OVERHEARD && i < saver->n_recordings; i++)
        if (saver->recordings[i].channels & channel_set_of(finding.from.channel))
            finding.call->from_cage = saver->recordings[i].writer.path.cage.name;
    bool is_saved =
        recording_writer_take(&saver->recordings[finding.cage - 1].writer, &finding, reached);
    if (finding.kind == SQUEAK_CALL && !is_saved)
        *store_id = 0;
}

void file_saver_take(struct file_saver *saver, struct file_findings *piece)
{
    struct chunk_sink clips = audio_writer_sink(saver->engine->audio_writer);
    for (struct queued_finding *item = piece->items; item < piece->items + piece->n; item++)
        if (!item->clip) {
            save_finding(saver, item->finding, item->reached);
        } else if ((item->clip->call = *store_id_of(saver, item->clip->call))) {
            clips.take(clips.user, item->clip);
            item->clip = NULL;
        }
    saver->reached = piece->reached;
    for (size_t i = 0; i < saver->n_recordings; i++)
        recording_writer_advance(&saver->recordings[i].writer, saver->reached);
}

void file_saver_close(struct file_saver *saver)
{
    if (!saver)
        return;
    for (size_t i = 0; i < saver->n_recordings; i++) {
        recording_writer_end(&saver->recordings[i].writer);
        listening_time_end(&saver->recordings[i].listening, saver->reached);
    }
    free(saver->recordings);
    free(saver->store_ids);
    free(saver);
}
