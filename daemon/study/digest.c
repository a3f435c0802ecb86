#include "daemon/study/digest.h"

#include "core/numbers.h"
#include "daemon/audio/disk_outlook.h"
#include "daemon/engine/cage_history.h"
#include "daemon/store/open.h"
#include "daemon/store/recordings.h"
#include "proto/notice.h"
#include "proto/timestamp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Gaps that are shorter than both of these, as of a restart, show in the coverage alone. The share
 * is of the time listened, which in files may be only seconds. */
static const double min_fault_s = 60, min_fault_share = 0.05;

struct writer {
    struct digest_options options;
    struct database *database;
    bool is_live;
    int name_width;
    sqlite3_str *table, *notices, *faults, *triggers;
    sqlite3_str *own_faults; /* These are of the cage that is being written. */
    double own_listened_s, own_playback_s;
    cJSON *notice_list;
    size_t n_cages, n_faulty;
};

static void add_fault(struct writer *writer, const char *what, const char *when)
{
    sqlite3_str_appendf(writer->own_faults, "%s%s %s",
                        sqlite3_str_length(writer->own_faults) ? "; " : "", what, when);
}

static void add_gap(void *user, const char *reason, double length_s)
{
    struct writer *writer = user;
    /* A recorder leaves these gaps by design. If it fails, the time listened falls. */
    if (strcmp(reason, "between_files") == 0 || strcmp(reason, "skipped") == 0)
        return;
    if (strcmp(reason, "playback") == 0)
        writer->own_playback_s = length_s;
    else if (length_s >= fmin(min_fault_s, fmax(1, min_fault_share * writer->own_listened_s)))
        add_fault(writer, reason, duration_in_words(length_s).text);
}

/* Returns NULL if the daemon has not told it. */
static const char *present_state(const struct writer *writer, const char *name)
{
    const cJSON *cage;
    cJSON_ArrayForEach (cage, json_field(writer->options.status, "cages"))
        if (strcmp(json_text(cage, "cage"), name) == 0)
            return json_text(cage, "state");
    return NULL;
}

static void add_loss_of_coverage(struct writer *writer, const struct quarters *quarters)
{
    const struct digest_options *options = &writer->options;
    float days_s[HISTORY_DAYS];
    size_t n_days = 0;
    for (int day = 1; day < HISTORY_DAYS; day++) {
        struct tally then =
            quarters_sum(quarters, options->from_s - day * DAY_S, options->to_s - day * DAY_S);
        if (then.listened_s > 0)
            days_s[n_days++] = (float)then.listened_s;
    }
    double usual_s = n_days ? vector_quantile(days_s, n_days, 0.5) : 0;
    if (writer->own_listened_s + writer->own_playback_s < usual_s / 2)
        add_fault(writer, "heard for under half of its usual", duration_in_words(usual_s).text);
}

static void append_count(sqlite3_str *text, const char *before, uint64_t n, const char *one,
                         const char *several)
{
    sqlite3_str_appendf(text, "%s%llu %s", before, (unsigned long long)n, n == 1 ? one : several);
}

static void write_trigger(void *user, const struct trigger_totals *totals)
{
    struct writer *writer = user;
    sqlite3_str *line = writer->triggers;
    sqlite3_str_appendf(line, "%s, %s: ", totals->cage, totals->trigger);
    append_count(line, "", totals->n_hits, "hit", "hits");
    const struct {
        uint64_t n;
        const char *words;
    } deliveries[] = {{totals->n_delivered, "delivered"},
                      {totals->n_pretended, "pretended"},
                      {totals->n_limited, "too often or too late"},
                      {totals->n_failed, "failed"}};
    bool has_any = false;
    for (size_t i = 0; i < COUNT_OF(deliveries); i++)
        if (deliveries[i].n) {
            sqlite3_str_appendf(line, "%s%llu %s", has_any ? ", " : " (",
                                (unsigned long long)deliveries[i].n, deliveries[i].words);
            has_any = true;
        }
    append_count(line, has_any ? "), " : ", ", totals->n_catches, "catch trial", "catch trials");
    if (totals->n_others)
        append_count(line, ", ", totals->n_others, "other rendition", "other renditions");
    sqlite3_str_appendall(line, "\n");
    if (totals->n_failed) {
        char *what = memory_format("the output of %s failed", totals->trigger);
        char *when = memory_format("%llu time%s", (unsigned long long)totals->n_failed,
                                   totals->n_failed == 1 ? "" : "s");
        add_fault(writer, what, when);
        free(when);
        free(what);
    }
}

/* A trigger that is configured and has decided nothing is news too. */
static void write_triggers(struct writer *writer, const char *cage)
{
    const struct digest_options *options = &writer->options;
    const struct config *config = options->config;
    cJSON *names = cJSON_CreateArray();
    for (size_t i = 0; config_cage(config, cage) && i < config->n_triggers; i++)
        if (strcmp(config->triggers[i].cage, cage) == 0)
            cJSON_AddItemToArray(names, cJSON_CreateString(config->triggers[i].name.text));
    char *configured = json_finish(names);
    stored_trigger_totals(writer->database, cage, configured, options->from_s, options->to_s,
                          write_trigger, writer);
    free(configured);
}

static void write_faults(struct writer *writer, const struct heard_cage *heard,
                         const struct quarters *quarters)
{
    const struct digest_options *options = &writer->options;
    const char *state = present_state(writer, heard->cage.name);
    bool is_well = state && strcmp(state, "ok") == 0;
    writer->own_faults = sqlite3_str_new(NULL);
    writer->own_listened_s = quarters_sum(quarters, options->from_s, options->to_s).listened_s;
    writer->own_playback_s = 0;
    stored_gap_totals(writer->database, heard->cage.name, options->from_s, options->to_s, add_gap,
                      writer);
    /* A gap is stored when it ends, so one that goes on shows only as the end of what was heard. */
    double due_s = writer->is_live && !is_well ? options->to_s - min_fault_s : options->from_s;
    if (isnan(heard->until_s))
        add_fault(writer, "never", "heard");
    else if (heard->until_s < due_s)
        add_fault(writer, "not heard since", timestamp_in_words(heard->until_s).text);
    if (!sqlite3_str_length(writer->own_faults))
        add_loss_of_coverage(writer, quarters);
    if (state && !is_well)
        add_fault(writer, "now", state);
    write_triggers(writer, heard->cage.name);
    if (sqlite3_str_length(writer->own_faults)) {
        sqlite3_str_appendf(writer->faults, "%s: %s\n", heard->cage.name,
                            sqlite3_str_value(writer->own_faults));
        writer->n_faulty++;
    }
    sqlite3_free(sqlite3_str_finish(writer->own_faults));
}

static void write_notice(struct writer *writer, const char *cage, const struct notice *notice)
{
    char *text = notice_text(notice);
    sqlite3_str_appendf(writer->notices, "%s, %s: %s", cage, notice_kind_names[notice->kind], text);
    free(text);
    if (notice->kind != NOTICE_NEW_TYPE && notice->until_s <= writer->options.to_s)
        sqlite3_str_appendf(writer->notices, " The notice ended on %s%s.",
                            timestamp_in_words(notice->until_s).text,
                            notice->has_lasted ? ", as this had become its usual rate" : "");
    for (size_t i = 0; i < notice->n_examples; i++)
        sqlite3_str_appendf(writer->notices, "%s%llu%s", i ? ", " : " See calls ",
                            (unsigned long long)notice->examples[i],
                            i + 1 == notice->n_examples ? "." : "");
    sqlite3_str_appendall(writer->notices, "\n");
    cJSON_AddItemToArray(writer->notice_list, notice_json(cage, notice));
}

/* The usual number is of the same time listened, and of those hours alone that have a past. */
static void write_usual(sqlite3_str *table, struct tally day,
                        const struct rate_comparison *comparison)
{
    if (day.listened_s <= 0)
        sqlite3_str_appendf(table, "%8s  not heard", "-");
    else if (comparison->listened_s <= 0)
        sqlite3_str_appendf(table, "%8s  too little past%s", "-",
                            comparison->past_days < MIN_PAST_DAYS ? "" : " at these hours");
    else if (comparison->n_usual < 1)
        sqlite3_str_appendf(table, "%8.0f", comparison->n_usual);
    else
        sqlite3_str_appendf(table, "%8.0f  %.2f x", comparison->n_usual,
                            comparison->n_calls / comparison->n_usual);
    if (comparison->listened_s > 0 && comparison->listened_s < 0.99 * day.listened_s)
        sqlite3_str_appendf(table, " (of the %s that have a past)",
                            duration_in_words(comparison->listened_s).text);
}

static void write_cage(struct writer *writer, const struct heard_cage *heard)
{
    const struct digest_options *options = &writer->options;
    double end_s = ceil(options->to_s / QUARTER_S) * QUARTER_S;
    struct cage_review review = cage_review(
        &(struct cage_in_store){writer->database, options->folder, heard}, options->from_s,
        options->to_s, (size_t)ceil((end_s - options->from_s) / HOUR_S), true);
    struct tally day = quarters_sum(&review.quarters, options->from_s, options->to_s);
    /* It is rounded down, so that 100% means all; and files of one cage may overlap. */
    double percent = fmin(100, 100 * day.listened_s / (options->to_s - options->from_s) + 0.05);
    sqlite3_str_appendf(writer->table, "%-*s %8s %5.1f%% %8.0f", writer->name_width,
                        heard->cage.name, duration_in_words(day.listened_s).text,
                        floor(10 * percent) / 10, day.n_calls);
    write_usual(writer->table, day, &review.comparison);
    sqlite3_str_appendall(writer->table, "\n");
    for (size_t i = 0; i < review.notices.n; i++)
        if (notice_overlaps(&review.notices.items[i], options->from_s, options->to_s))
            write_notice(writer, heard->cage.name, &review.notices.items[i]);
    write_faults(writer, heard, &review.quarters);
    cage_review_free(&review);
    writer->n_cages++;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const struct heard_cage *)a)->cage.name,
                      ((const struct heard_cage *)b)->cage.name);
}

/* Keeps the cages that were in use around the day, and adds those of the configuration. */
static void choose_cages(const struct digest_options *options, struct heard_cages *cages)
{
    const struct config *config = options->config;
    bool *is_listed = NEW_ARRAY(bool, config->n_cages);
    size_t n_kept = 0;
    for (size_t i = 0; i < cages->n; i++) {
        const struct heard_cage *heard = &cages->items[i];
        const struct cage_config *configured = config_cage(config, heard->cage.name);
        if (configured)
            is_listed[configured - config->cages] = true;
        /* A cage that has left this computer's configuration is not missed. */
        bool is_missed = !config->n_cages || cage_is_remote(&heard->cage);
        if (heard->from_s < options->to_s &&
            (configured || heard->until_s > options->from_s - (is_missed ? HISTORY_S : 0)))
            cages->items[n_kept++] = *heard;
    }
    cages->n = n_kept;
    for (size_t i = 0; options->status && i < config->n_cages; i++)
        if (!is_listed[i]) {
            RESERVE(cages->items, cages->capacity, cages->n + 1);
            cages->items[cages->n++] =
                (struct heard_cage){cage_id_of(config->cages[i].name, ""), NAN, NAN, NAN};
        }
    free(is_listed);
    if (cages->n)
        qsort(cages->items, cages->n, sizeof *cages->items, by_name);
}

static bool choose_day(struct writer *writer, const struct heard_cages *cages, struct error *error)
{
    struct digest_options *options = &writer->options;
    if (!cages->n && !writer->is_live && !options->status)
        return error_set(error,
                         "no recording in %s says when it began; analyse with --metadata and a "
                         "sheet that has a column \"start\"",
                         options->folder);
    if (isnan(options->from_s)) {
        options->to_s = writer->is_live || !cages->n ? options->now_s
                                                     : ceil(cages->until_s / QUARTER_S) * QUARTER_S;
        options->from_s = ceil(options->to_s / QUARTER_S) * QUARTER_S - DAY_S;
    } else if (writer->is_live) {
        options->to_s = fmin(options->to_s, options->now_s);
    }
    return options->to_s > options->from_s || error_set(error, "that day has not come yet");
}

static void append_section(sqlite3_str *text, const char *heading, sqlite3_str *lines)
{
    if (sqlite3_str_length(lines))
        sqlite3_str_appendf(text, "%s\n%s\n", heading, sqlite3_str_value(lines));
    sqlite3_free(sqlite3_str_finish(lines));
}

/* The news comes first, since a phone shows only the first lines of a post. */
static void assemble(struct writer *writer, struct digest *digest)
{
    const struct digest_options *options = &writer->options;
    int n_notices = cJSON_GetArraySize(writer->notice_list);
    digest->title = memory_format("%s to %s: %zu cage%s, %d notice%s, %zu with gaps or faults",
                                  timestamp_in_words(options->from_s).text,
                                  timestamp_in_words(options->to_s).text, writer->n_cages,
                                  writer->n_cages == 1 ? "" : "s", n_notices,
                                  n_notices == 1 ? "" : "s", writer->n_faulty);
    sqlite3_str *text = sqlite3_str_new(NULL);
    if (cJSON_IsNull(options->status))
        sqlite3_str_appendall(text, "The daemon does not answer, so nothing may be listening.\n\n");
    append_section(text, "Notices", writer->notices);
    append_section(text, "Gaps and faults", writer->faults);
    append_section(text, "Triggers", writer->triggers);
    char *header =
        memory_format("%-*s %15s %8s%8s", writer->name_width, "cage", "listened", "calls", "usual");
    append_section(text, header, writer->table);
    free(header);
    char *disk = disk_outlook_sentence(disk_outlook_of(options->folder, writer->database,
                                                       &options->config->audio, options->now_s));
    /* The output of analyze does not grow, so only the first sentence applies to it. */
    if (!writer->is_live && strstr(disk, ". "))
        strstr(disk, ". ")[1] = '\0';
    sqlite3_str_appendf(text, "%s\n", disk);
    free(disk);
    digest->text = memory_text(sqlite3_str_value(text));
    sqlite3_free(sqlite3_str_finish(text));
}

bool digest_make(struct digest_options options, struct digest *digest, struct error *error)
{
    *digest = (struct digest){.notices = cJSON_CreateArray()};
    struct database *database = database_open_to_read(options.folder, error);
    if (!database)
        return false;
    struct writer writer = {options, database, stored_is_live(database), (int)strlen("cage"),
                            .notice_list = digest->notices};
    struct heard_cages cages = stored_heard_cages(database, options.now_s);
    bool has_day = choose_day(&writer, &cages, error);
    if (has_day) {
        choose_cages(&writer.options, &cages);
        for (size_t i = 0; i < cages.n; i++)
            writer.name_width =
                (int)fmax(writer.name_width, (double)strlen(cages.items[i].cage.name));
        writer.table = sqlite3_str_new(NULL);
        writer.notices = sqlite3_str_new(NULL);
        writer.faults = sqlite3_str_new(NULL);
        writer.triggers = sqlite3_str_new(NULL);
        for (size_t i = 0; i < cages.n; i++)
            write_cage(&writer, &cages.items[i]);
        assemble(&writer, digest);
    }
    free(cages.items);
    return database_finish(database, error) && has_day;
}

void digest_free(struct digest *digest)
{
    free(digest->title);
    free(digest->text);
    cJSON_Delete(digest->notices);
}
