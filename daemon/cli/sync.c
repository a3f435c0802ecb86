#include "daemon/store/sync.h"
#include "config/settings.h"
#include "core/memory.h"
#include "core/sync/alignment.h"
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
    MAX_PART_BYTES = MAX_REQUEST_BYTES - 1024, /* of rows, which leaves room for the other fields */
    MAX_LISTED_JUMPS = 10,
};
static const double min_told_jump_s = 2e-4;

struct sync_run {
    const struct invocation *invocation;
    const char *clock, *file;
    double near_s, recording; /* the second is 0 for any */
    struct time_table pulses, marks;
    struct stored_recordings recordings;
    struct alignment *alignments; /* of each of those */
    struct pulse_table *pulse_table;
    bool *is_placed; /* of each mark */
};

/* The requests that save the result. Each holds as many rows as a line has room for. */
struct parts {
    cJSON *list;
    cJSON *rows;  /* of the last; NULL if the next row begins another */
    size_t bytes; /* of those */
    size_t total_bytes;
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
    time_table_sort(&run->marks);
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
        run->alignments[i] = (struct alignment){ALIGNED, clock_fit_identical(recording->length_s)};
    }
    return source || error_set(error, "no recording is of that file or cage");
}

static struct pulse_table *pulse_table_of(const struct time_table *table)
{
    double *times_s = NEW_ARRAY(double, table->n);
    for (size_t i = 0; i < table->n; i++)
        times_s[i] = table->rows[i].time_s;
    struct pulse_table *pulse_table = pulse_table_create((struct pulse_train){times_s, table->n});
    free(times_s);
    return pulse_table;
}

/* Returns how many of the wanted recordings have pulses. */
static size_t align_recordings(struct sync_run *run, struct database *database)
{
    run->pulse_table = pulse_table_of(&run->pulses);
    size_t n_with_pulses = 0;
    for (size_t i = 0; i < run->recordings.n; i++)
        n_with_pulses += is_wanted(run, &run->recordings.items[i]) &&
                         stored_has_pulses(database, run->recordings.items[i].id);
    for (size_t i = 0; n_with_pulses && i < run->recordings.n; i++) {
        const struct stored_recording *recording = &run->recordings.items[i];
        if (!is_wanted(run, recording))
            continue;
        struct alignment_task task = {
            .length_s = recording->length_s, .near_s = run->near_s, .n_recordings = n_with_pulses};
        double *times_s = stored_pulse_onsets_s(database, recording->id, &task.ours.n);
        task.ours.times_s = times_s;
        run->alignments[i] = align_pulses(run->pulse_table, task);
        free(times_s);
    }
    return n_with_pulses;
}

/* Regular pulses fit any recording that has as many, so they must not be left to choose one. */
static bool check_alignments(const struct sync_run *run, size_t n_with_pulses, struct error *error)
{
    const struct stored_recording *first = NULL;
    bool has_other_start = false, has_vouched = false, has_ambiguous = false;
    for (size_t i = 0; i < run->recordings.n; i++) {
        const struct stored_recording *recording = &run->recordings.items[i];
        has_ambiguous |= run->alignments[i].outcome == AMBIGUOUS;
        if (run->alignments[i].outcome != ALIGNED)
            continue;
        has_vouched |= run->alignments[i].is_vouched;
        first = first ? first : recording;
        has_other_start |= recording->path
                               ? strcmp(recording->source, first->source) != 0
                               : fabs(recording->start_time_s - first->start_time_s) > 10;
    }
    if (has_vouched && has_other_start)
        return error_set(error, "the pulses are few or regular, and fit several recordings; "
                                "choose one with --file or --recording");
    if (first)
        return true;
    if (has_ambiguous)
        return error_set(error,
                         "the pulses are too few or too regular to tell which is which. If they "
                         "are of this session, give --near with the other clock's time at "
                         "squeakd's first pulse: %.15g, if both began with the same one. "
                         "List only the start of each pulse",
                         run->pulses.rows[0].time_s);
    return error_set(error, "%s",
                     n_with_pulses ? "these pulses are not like those of any recording, or too few "
                                     "to be sure; are they of this session, and in seconds?"
                                   : "no such recording has pulses; they are stored by "
                                     "--sync-channel, or sync_channel");
}

/* Takes over the row. It is printed at once, so that its length is known. */
static void add_row(struct parts *parts, const struct sync_run *run, uint64_t recording,
                    bool is_mark, cJSON *row)
{
    char *text = json_finish(row);
    size_t bytes = strlen(text) + 1;
    if (!parts->rows || parts->bytes + bytes > MAX_PART_BYTES) {
        cJSON *request = json_typed(is_mark ? "add_marks" : "set_clock");
        json_add_whole(request, "recording", recording);
        json_add_text(request, "clock", run->clock);
        parts->rows = cJSON_AddArrayToObject(request, is_mark ? "marks" : "spans");
        parts->bytes = 0;
        cJSON_AddItemToArray(parts->list, request);
    }
    cJSON_AddItemToArray(parts->rows, cJSON_CreateRaw(text));
    parts->bytes += bytes;
    parts->total_bytes += bytes;
    free(text);
}

static void add_recording(struct parts *parts, const struct sync_run *run,
                          const struct stored_recording *recording,
                          const struct alignment *alignment)
{
    parts->rows = NULL;
    for (size_t i = 0; i < alignment->fit.n_spans; i++) {
        const struct clock_span *span = &alignment->fit.spans[i];
        add_row(parts, run, recording->id, false,
                cJSON_CreateDoubleArray(
                    (double[]){span->from_s, span->to_s, span->clock_s, span->rate}, 4));
    }
    parts->rows = NULL;
    for (size_t i = 0; i < run->marks.n; i++) {
        double at_s = alignment_our_time_s(alignment, run->marks.rows[i].time_s);
        if (!(at_s >= 0 && at_s <= recording->length_s))
            continue;
        run->is_placed[i] = true;
        cJSON *row = cJSON_CreateArray();
        cJSON_AddItemToArray(row, cJSON_CreateNumber(rounded(at_s, ONSET_DECIMALS)));
        cJSON_AddItemToArray(row, cJSON_CreateString(run->marks.rows[i].text));
        add_row(parts, run, recording->id, true, row);
    }
}

/* A cage is one recording for weeks, so a second session would otherwise wipe out the first. */
static bool check_nothing_is_lost(const struct sync_run *run, struct database *database,
                                  struct error *error)
{
    bool keeps_all = true;
    for (size_t i = 0; keeps_all && i < run->recordings.n; i++) {
        const struct stored_recording *recording = &run->recordings.items[i];
        if (run->alignments[i].outcome != ALIGNED ||
            !stored_clock_has_more(database, recording->id, run->clock, "[]"))
            continue;
        struct parts parts = {.list = cJSON_CreateArray()};
        add_recording(&parts, run, recording, &run->alignments[i]);
        char *requests = json_finish(parts.list);
        keeps_all =
            !stored_clock_has_more(database, recording->id, run->clock, requests) ||
            error_set(
                error,
                "recording %.0f has a clock \"%s\" already, whose times or marks would be lost. To add marks, "
                "give a table with both the old and the new ones. For another session, give another name. "
                "--force replaces the clock and all its marks",
                (double)recording->id, run->clock);
        free(requests);
    }
    return keeps_all;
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
    run->alignments = NEW_ARRAY(struct alignment, run->recordings.n);
    bool is_planned = run->pulses.n ? check_alignments(run, align_recordings(run, database), error)
                                    : assume_same_clock(run, error);
    is_planned = is_planned && (option_text(run->invocation, "force") ||
                                check_nothing_is_lost(run, database, error));
    return database_finish(database, is_planned ? error : &(struct error){0}) && is_planned;
}

/* A change that has grown too large is refused, so no more need be added to it. */
static enum exit_status save(const struct sync_run *run)
{
    struct parts parts = {.list = cJSON_CreateArray()};
    for (size_t i = 0; i < run->recordings.n && parts.total_bytes <= MAX_CLOCK_CHANGE_BYTES; i++)
        if (run->alignments[i].outcome == ALIGNED)
            add_recording(&parts, run, &run->recordings.items[i], &run->alignments[i]);
    return client_send_parts(run->invocation, option_text(run->invocation, "from"), parts.list);
}

static void tell_of_jumps(const char *name, const struct clock_fit *fit)
{
    for (size_t i = 1; i < fit->n_sides && i <= MAX_LISTED_JUMPS; i++) {
        const struct clock_span *after = &fit->spans[fit->sides[i].first_span], *before = after - 1;
        double jump_s = after->clock_s - clock_span_reading_s(before, after->from_s);
        if (fabs(jump_s) > fmax(fit->worst_error_s / 2, min_told_jump_s))
            log_warning(
                "%s: that clock jumps or pauses, by %+.4f s, between %.3f and %.3f s of the "
                "recording. Each side is fitted, and what lies between gets no time",
                name, jump_s, before->to_s, after->from_s);
        else
            log_warning("%s: the pulses between %.3f and %.3f s do not fit, so that clock may have "
                        "jumped and come back. What lies between gets no time",
                        name, before->to_s, after->from_s);
    }
    if (fit->n_sides > MAX_LISTED_JUMPS + 1)
        log_warning("%s: that clock has %zu more jumps", name, fit->n_sides - 1 - MAX_LISTED_JUMPS);
}

static void tell_of_fit(const struct sync_run *run, const struct stored_recording *recording,
                        const struct alignment *alignment)
{
    const struct clock_fit *fit = &alignment->fit;
    char *name = memory_format("recording %.0f (%s, channel %d)", (double)recording->id,
                               recording->path ? recording->source : recording->cage.name,
                               recording->channel);
    log_info("%s: %zu of the %zu pulses are paired. "
             "That clock differs by %+.1f ppm, and the worst pair is %.3f ms off",
             name, fit->n_paired, run->pulses.n, 1e6 * (fit->rate - 1), 1e3 * fit->worst_error_s);
    if (fit->is_start_doubtful)
        log_warning("%s: the pulses before %.3f s do not fit, so that clock may have jumped. "
                    "What lies before gets no time",
                    name, fit->spans->from_s);
    tell_of_jumps(name, fit);
    if (fit->is_end_doubtful)
        log_warning("%s: the pulses after %.3f s do not fit, so that clock may have jumped. "
                    "What lies after gets no time%s",
                    name, fit->spans[fit->n_spans - 1].to_s,
                    alignment->is_vouched ? ", since regular pulses cannot show how far" : "");
    free(name);
}

static void tell_of_result(const struct sync_run *run)
{
    for (size_t i = 0; i < run->recordings.n; i++)
        if (run->alignments[i].fit.n_paired)
            tell_of_fit(run, &run->recordings.items[i], &run->alignments[i]);
    size_t n_placed = 0;
    for (size_t i = 0; i < run->marks.n; i++)
        n_placed += run->is_placed[i];
    if (run->marks.n)
        log_info("imported %zu marks", n_placed);
    if (n_placed < run->marks.n)
        log_warning("%zu marks lie outside the recording or where no time is sure, and were left "
                    "out: far from any pulse, at a jump, or at a time that the clock showed twice",
                    run->marks.n - n_placed);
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
        read_input(&run, &error) && plan(&run, &error) ? save(&run) : misconfigured(&error);
    if (status == EXIT_OK)
        tell_of_result(&run);
    for (size_t i = 0; i < run.recordings.n; i++)
        alignment_free(&run.alignments[i]);
    free(run.alignments);
    pulse_table_destroy(run.pulse_table);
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
        "Each recording that they fit gets that clock, and the marks.",
    .options = {{"pulses", "TABLE.csv", "when that instrument noted each pulse"},
                {"marks", "TABLE.csv",
                 "events to import; without --pulses, in seconds of one file"},
                {"from", "DIR", "the output of analyze, and not a running daemon"},
                {"file", "NAME", "only this analysed file"},
                {"cage", "NAME", "only this cage"},
                {"recording", "N", "only the recording of this number"},
                {"near", "S",
                 "for few or regular pulses: that clock's time at squeakd's first pulse"},
                {"force", NULL, "replace a clock of that name, and its marks"}},
    .run = sync_clock};
