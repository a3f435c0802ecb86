#include "daemon/store/sync.h"
#include "config/settings.h"
#include "core/memory.h"
#include "core/stats/alignment.h"
#include "daemon/cli/client.h"
#include "daemon/store/open.h"
#include "daemon/store/stretches.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"
#include "proto/time_table.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_TABLE_BYTES = 64 << 20,
    MAX_MARKS = 100000,
    BATCH_BYTES =
        MAX_REQUEST_BYTES - 7 * NOTE_BYTES, /* escaping may make a text six times longer */
};

struct sync_run {
    const struct invocation *invocation;
    const char *clock, *file;
    double near_s, recording; /* the second is 0 for any */
    struct time_table pulses, marks;
    struct stored_recordings recordings;
    struct alignment **alignments; /* of each of those; NULL where there is none */
    bool *is_placed;               /* of each mark */
};

static bool read_table(const char *path, struct time_table *table, struct error *error)
{
    size_t bytes;
    char *text = path ? file_read(path, MAX_TABLE_BYTES, &bytes, error) : NULL;
    bool valid =
        !path ||
        (text && (time_table_read(text, bytes, table, error) || error_prefix(error, "%s", path)));
    free(text);
    return valid;
}

static bool read_input(struct sync_run *run, struct error *error)
{
    const char *marks_path = option_text(run->invocation, "marks");
    if (!option_number(run->invocation, "recording", 1, 1e15, &run->recording, error) ||
        !option_number(run->invocation, "near", -1e10, 1e10, &run->near_s, error) ||
        !read_table(option_text(run->invocation, "pulses"), &run->pulses, error) ||
        !read_table(marks_path, &run->marks, error))
        return false;
    if (run->marks.n > MAX_MARKS)
        return error_set(error, "%s has over %d marks", marks_path, MAX_MARKS);
    for (size_t i = 0; i < run->marks.n; i++)
        if (!run->marks.rows[i].text[0])
            return error_set(error, "%s: the mark at %.10g s has nothing in a column text",
                             marks_path, run->marks.rows[i].time_s);
    run->is_placed = NEW_ARRAY(bool, run->marks.n);
    return true;
}

static bool is_wanted(const struct sync_run *run, const struct stored_recording *recording)
{
    return (run->recording == 0 || run->recording == (double)recording->id) &&
           (!run->file || strcmp(recording->source, run->file) == 0 ||
            strcmp(basename(recording->source), run->file) == 0);
}

/* Without pulses, the marks count from the start of one file. */
static bool assume_same_clock(struct sync_run *run, struct error *error)
{
    const char *source = NULL;
    for (size_t i = 0; i < run->recordings.n; i++) {
        const struct stored_recording *recording = &run->recordings.items[i];
        if (!is_wanted(run, recording))
            continue;
        if (!recording->path || (source && strcmp(source, recording->source) != 0))
            return error_set(error,
                             "without --pulses, marks count from the start of one analysed file; "
                             "name it with --file");
        source = recording->source;
        run->alignments[i] = NEW(struct alignment);
        run->alignments[i]->spans[run->alignments[i]->n_spans++] =
            (struct clock_span){0, recording->length_s, 0, 1};
    }
    return source || error_set(error, "no recording is of that file or cage");
}

/* A time that is listed twice is one pulse. The caller frees them. */
static double *distinct_times_s(const struct time_table *table, size_t *count)
{
    double *times_s = NEW_ARRAY(double, table->n);
    *count = 0;
    for (size_t i = 0; i < table->n; i++)
        if (!i || table->rows[i].time_s > table->rows[i - 1].time_s)
            times_s[(*count)++] = table->rows[i].time_s;
    return times_s;
}

/* Regular pulses fit any recording that has as many, so they must not be left to choose one. */
static bool align_recordings(struct sync_run *run, struct database *database, struct error *error)
{
    struct pulse_train theirs;
    double *their_times_s = distinct_times_s(&run->pulses, &theirs.n);
    theirs.times_s = their_times_s;
    size_t n_with_pulses = 0, n_ambiguous = 0;
    const struct stored_recording *first = NULL;
    bool has_other_start = false, has_guess = false;
    for (size_t i = 0; i < run->recordings.n; i++) {
        const struct stored_recording *recording = &run->recordings.items[i];
        struct pulse_train ours = {0};
        double *our_times_s = is_wanted(run, recording)
                                  ? stored_pulse_onsets_s(database, recording->id, &ours.n)
                                  : NULL;
        ours.times_s = our_times_s;
        struct alignment alignment;
        align_pulses(ours, theirs, run->near_s, &alignment);
        free(our_times_s);
        n_with_pulses += ours.n > 0;
        n_ambiguous += alignment.outcome == AMBIGUOUS;
        if (alignment.outcome != ALIGNED)
            continue;
        run->alignments[i] = memory_copy(&alignment, 1, sizeof alignment);
        has_guess |= alignment.is_regular;
        first = first ? first : recording;
        has_other_start |= recording->path
                               ? strcmp(recording->source, first->source) != 0
                               : fabs(recording->start_time_s - first->start_time_s) > 10;
    }
    free(their_times_s);
    if (has_guess && has_other_start)
        return error_set(error, "the pulses are regular, and fit several recordings; "
                                "choose one with --file or --recording");
    if (!first && n_ambiguous)
        return error_set(error,
                         "the pulses are too regular to tell which is which. "
                         "Give --near with the other clock's time at squeakd's first pulse: %.10g, "
                         "if both began with the same one. List only rising edges",
                         run->pulses.rows[0].time_s);
    return first ||
           error_set(
               error, "%s",
               n_with_pulses
                   ? "these pulses are not like those of any recording; are they of this session, and in seconds?"
                   : "no such recording has pulses; they are stored by --sync-channel, or sync_channel");
}

static bool plan(struct sync_run *run, struct error *error)
{
    const char *folder = option_text(run->invocation, "from");
    struct config *config =
        config_load(&run->invocation->config, folder ? CONFIG_IF_GIVEN : CONFIG_FOR_CLIENT, error);
    struct database *database =
        config ? database_open_to_read(folder ? folder : config->state_dir, error) : NULL;
    config_destroy(config);
    if (!database)
        return false;
    run->recordings =
        stored_recordings(database, option_text(run->invocation, "cage"), 0, INT32_MAX);
    run->alignments = NEW_ARRAY(struct alignment *, run->recordings.n);
    bool is_planned =
        run->pulses.n ? align_recordings(run, database, error) : assume_same_clock(run, error);
    return database_finish(database, is_planned ? error : &(struct error){0}) && is_planned;
}

/* Takes over the rows. */
static enum exit_status send_rows(const struct sync_run *run, uint64_t recording, bool are_marks,
                                  cJSON *rows)
{
    cJSON *request = json_typed(are_marks ? "add_marks" : "set_clock");
    json_add_whole(request, "recording", recording);
    json_add_text(request, "clock", run->clock);
    cJSON_AddItemToObject(request, are_marks ? "marks" : "spans", rows);
    const char *folder = option_text(run->invocation, "from");
    struct client client = {0};
    cJSON *reply = NULL;
    enum exit_status status =
        folder ? client_ask_folder(run->invocation, folder, request, &(struct progress){0}, &reply)
               : client_ask(&client, run->invocation, request, 0, &reply);
    if (status == EXIT_OK)
        cJSON_Delete(reply);
    client_close(&client);
    return status;
}

static enum exit_status send_marks(const struct sync_run *run,
                                   const struct stored_recording *recording,
                                   const struct alignment *alignment)
{
    enum exit_status status = EXIT_OK;
    for (size_t next = 0; status == EXIT_OK && next < run->marks.n;) {
        cJSON *rows = cJSON_CreateArray();
        for (size_t bytes = 0; bytes < BATCH_BYTES && next < run->marks.n; next++) {
            const struct timed_text *mark = &run->marks.rows[next];
            double at_s = alignment_our_time_s(alignment, mark->time_s);
            if (!(at_s >= 0 && at_s <= recording->length_s))
                continue;
            run->is_placed[next] = true;
            cJSON *row = cJSON_CreateArray();
            cJSON_AddItemToArray(row, cJSON_CreateNumber(rounded(at_s, ONSET_DECIMALS)));
            cJSON_AddItemToArray(row, cJSON_CreateString(mark->text));
            cJSON_AddItemToArray(rows, row);
            bytes += 32 + 6 * strlen(mark->text);
        }
        if (rows->child)
            status = send_rows(run, recording->id, true, rows);
        else
            cJSON_Delete(rows);
    }
    return status;
}

static enum exit_status save(const struct sync_run *run, const struct stored_recording *recording,
                             const struct alignment *alignment)
{
    cJSON *spans = cJSON_CreateArray();
    for (const struct clock_span *span = alignment->spans;
         span < alignment->spans + alignment->n_spans; span++)
        cJSON_AddItemToArray(
            spans, cJSON_CreateDoubleArray(
                       (double[]){span->from_s, span->to_s, span->clock_s, span->rate}, 4));
    enum exit_status status = send_rows(run, recording->id, false, spans);
    if (status == EXIT_OK && alignment->n_paired)
        log_info("recording %.0f (%s, channel %d): %zu of the %zu pulses are paired. "
                 "That clock differs by %+.1f ppm, and the worst pair is %.3f ms off",
                 (double)recording->id, recording->path ? recording->source : recording->cage.name,
                 recording->channel, alignment->n_paired, run->pulses.n,

                 1e6 * (alignment->rate - 1), 1e3 * alignment->worst_error_s);
    return status == EXIT_OK ? send_marks(run, recording, alignment) : status;
}

static enum exit_status save_all(const struct sync_run *run)
{
    enum exit_status status = EXIT_OK;
    for (size_t i = 0; status == EXIT_OK && i < run->recordings.n; i++)
        if (run->alignments[i])
            status = save(run, &run->recordings.items[i], run->alignments[i]);
    size_t n_placed = 0;
    for (size_t i = 0; i < run->marks.n; i++)
        n_placed += run->is_placed[i];
    if (status == EXIT_OK && run->marks.n)
        log_info("imported %zu marks", n_placed);
    if (status == EXIT_OK && n_placed < run->marks.n)
        log_warning("%zu marks lie outside the recording or far from any pulse, and were left out",
                    run->marks.n - n_placed);
    return status;
}

static enum exit_status sync_clock(const struct invocation *invocation)
{
    struct sync_run run = {
        .invocation = invocation, .file = option_text(invocation, "file"), .near_s = NAN};
    if (invocation->n_arguments != 1 || !is_name(invocation->arguments[0]))
        return wrong_call(invocation, "give the other clock a name, such as video, of " NAME_RULE);
    if (!option_text(invocation, "pulses") && !option_text(invocation, "marks"))
        return wrong_call(invocation, "give --pulses, --marks or both");
    run.clock = invocation->arguments[0];
    struct error error;
    enum exit_status status =
        read_input(&run, &error) && plan(&run, &error) ? save_all(&run) : misconfigured(&error);
    for (size_t i = 0; i < run.recordings.n; i++)
        free(run.alignments[i]);
    free(run.alignments);
    free(run.is_placed);
    stored_recordings_free(&run.recordings);
    time_table_free(&run.marks);
    time_table_free(&run.pulses);
    return status;
}

const struct command sync_command = {
    .name = "sync",
    .arguments = "CLOCK",
    .summary = "Align another instrument's clock by its pulses, and import its marks",
    .details =
        "Both tables have a column time_s, on that clock. The marks also have a column text.\n"
        "In each recording that they fit, this replaces the clock of that name and its marks.",
    .options = {{"pulses", "TABLE.csv", "when that instrument noted each pulse"},
                {"marks", "TABLE.csv",
                 "events to import; without --pulses, in seconds of one file"},
                {"from", "DIR", "the output of analyze, and not a running daemon"},
                {"file", "NAME", "only this analysed file"},
                {"cage", "NAME", "only this cage"},
                {"recording", "N", "only the recording of this number"},
                {"near", "S", "for regular pulses: that clock's time at squeakd's first pulse"}},
    .run = sync_clock};
