#include "daemon/capture/folder_feed.h"

#include "core/numbers.h"
#include "daemon/capture/file_plan.h"
#include "daemon/source/folder_reader.h"
#include "daemon/system/log.h"
#include "proto/timestamp.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    UNFINISHED_SETTLES = 30, /* A file that looks unfinished waits so many times settle_s. */
    MAX_LOOKUPS_PER_STEP = 1000,
    MAX_UNFLUSHED_BLOCKS = 16,
};
static const double wait_s = 0.1;
static const double max_rest_s = 0.5;
static const double max_silence_s = 60; /* The folder counts as hung after so long. */
static const double min_stalled_after_s = 3600;
static const double max_clock_lead_s = 600;

/* What the reader was last asked to do. */
enum stage {
    FEED_IDLE,
    FEED_SCANNING,
    FEED_SURVEYING,
    FEED_READING,
};

/* How a cage fared with a file. */
struct verdict {
    enum health health;
    struct error detail;
    /* These two are those of the file. */
    uint64_t changed_in;
    int64_t modified_ns;
};

struct cages {
    struct cage *const *items;
    size_t n;
};

struct folder_feed {
    struct engine *engine;
    struct source_config source;
    struct folder_reader *reader;
    struct database *database; /* It may be NULL. */
    uint64_t n_store_openings;

    /* These belong to the thread that waits and steps. */
    int n_unflushed_blocks;
    bool has_unflushed_file; /* The store may not yet show what became of the latest file. */

    enum stage stage;
    bool must_start_over;
    struct listed_file *file; /* It is being surveyed or read. */
    struct rack *rack;
    uint64_t recordings[MAX_CAGES]; /* Each cage's recording of that file, or 0. */
    double starts_s[MAX_CAGES];

    struct verdict verdicts[MAX_CAGES]; /* Each is about the cage's newest file so far. */
    struct source_failure failure;      /* It is that of the last scan, or has HEALTH_OK. */
    struct folder_summary summary;
    double last_length_s, seconds_per_byte, unread_s;
    bool has_warned_of_guess, has_warned_of_zone;
};

struct folder_feed *folder_feed_create(struct engine *engine, const struct source_config *source)
{
    struct folder_feed *feed = NEW(struct folder_feed);
    feed->engine = engine;
    feed->source = *source;
    feed->reader = folder_reader_create(source);
    feed->last_length_s = feed->summary.filled_s = NAN;
    feed->failure.health = HEALTH_STARTING;
    /* An earlier feed of these cages may have left rows that are not saved yet. */
    feed->has_unflushed_file = true;
    return feed;
}

void folder_feed_destroy(struct folder_feed *feed)
{
    if (!feed)
        return;
    folder_reader_destroy(feed->reader);
    database_close(feed->database);
    free(feed);
}

static bool must_flush(const struct folder_feed *feed)
{
    return feed->has_unflushed_file || feed->n_unflushed_blocks >= MAX_UNFLUSHED_BLOCKS;
}

/* The store and the audio writer drop what they have no room for, since microphones cannot wait. A
 * file can, so it never gets far ahead of them. */
void folder_feed_wait(struct folder_feed *feed)
{
    if (feed->n_unflushed_blocks)
        audio_writer_finish(feed->engine->audio_writer);
    if (must_flush(feed) && store_flush(feed->engine->store, &(struct error){0})) {
        feed->has_unflushed_file = false;
        feed->n_unflushed_blocks = 0;
    }
    folder_reader_wait(feed->reader, wait_s);
}

static void leave_file(struct folder_feed *feed, struct cages cages)
{
    for (size_t i = 0; i < cages.n; i++)
        cage_leave_file(cages.items[i]);
    rack_destroy(feed->rack);
    feed->rack = NULL;
    feed->file = NULL;
    feed->unread_s = 0;
}

void folder_feed_start_over(struct folder_feed *feed, struct cage *const *cages, size_t n_cages)
{
    leave_file(feed, (struct cages){cages, n_cages});
    feed->must_start_over = true;
}

/* Returns NULL if the store cannot be read. */
static struct database *connect_to_store(struct folder_feed *feed)
{
    uint64_t n_openings = store_n_openings(feed->engine->store);
    if (!feed->database || n_openings != feed->n_store_openings) {
        database_close(feed->database);
        feed->database = store_connect(feed->engine->store, &feed->failure.error);
        feed->n_store_openings = n_openings;
    }
    feed->failure.health = feed->database ? feed->failure.health : HEALTH_DISK_ERROR;
    return feed->database;
}

static bool finish_lookup(struct folder_feed *feed)
{
    struct error error;
    if (!database_check(feed->database, &error))
        return true;
    feed->failure = (struct source_failure){HEALTH_DISK_ERROR, error};
    return false;
}

/* Only the file that came last tells how the recorder is now. Times of modification order just
 * those that came together, since one wrong time would otherwise outrank all later files. */
static void give_verdict(struct folder_feed *feed, size_t cage, const struct listed_file *file,
                         enum health health, const struct error *detail)
{
    struct verdict *verdict = &feed->verdicts[cage];
    if (file->changed_in == verdict->changed_in ? file->version.modified_ns < verdict->modified_ns
                                                : file->changed_in < verdict->changed_in)
        return;
    verdict->health = health;
    verdict->changed_in = file->changed_in;
    verdict->modified_ns = file->version.modified_ns;
    snprintf(verdict->detail.message, sizeof verdict->detail.message, "%s",
             detail ? detail->message : "");
}

/* Sets the file aside for a while. It is tried sooner if it changes. */
static void put_off(const struct folder_feed *feed, struct listed_file *file)
{
    file->notes.n_tries++;
    file->notes.retry_s =
        clock_steady_s(system_clock) + (UNFINISHED_SETTLES - 1) * feed->source.settle_s;
}

/* A recorder on Windows may keep others from opening a file until it has closed it, and a share may
 * fail for a while. So a file is never given up for good. */
static void refuse_unreadable(struct folder_feed *feed, struct cages cages,
                              const struct error *fault)
{
    struct listed_file *file = feed->file;
    if (file->notes.n_tries && !file->notes.has_been_logged) {
        log_warning("%s; it is left out until it can be read", fault->message);
        file->notes.has_been_logged = true;
        for (size_t i = 0; i < cages.n; i++)
            give_verdict(feed, i, file, HEALTH_REFUSED, fault);
    }
    put_off(feed, file);
}

/* A file that looks unfinished is taken as it is once it has stayed so. Its audio is compared too,
 * since a preallocated file can fill while its size and time stand still. */
static bool is_ready(struct folder_feed *feed, struct cages cages)
{
    const struct file_survey *survey = &feed->reader->survey;
    struct file_notes *notes = &feed->file->notes;
    if (survey->outcome == SURVEY_UNREADABLE)
        refuse_unreadable(feed, cages, &survey->fault);
    if (survey->outcome == SURVEY_CHANGED)
        put_off(feed, feed->file);
    if (survey->outcome != SURVEY_UNFINISHED)
        return survey->outcome == SURVEY_WHOLE;
    bool has_stayed = notes->n_tries && (notes->filled_frames == UINT64_MAX ||
                                         notes->filled_frames == survey->content.filled_frames);
    if (has_stayed)
        return true;
    notes->filled_frames = survey->file ? survey->content.filled_frames : UINT64_MAX;
    put_off(feed, feed->file);
    return false;
}

static void warn_of_file(struct folder_feed *feed, const struct file_survey *survey)
{
    const char *path = feed->file->version.path;
    struct start_time start = survey->file->start;
    if (survey->fault.message[0])
        log_warning("%s; taking the %.1f s that it has", survey->fault.message,
                    feed->last_length_s);
    if (strcmp(start.from, START_FROM_MODIFIED) == 0 && !feed->has_warned_of_guess) {
        log_warning("%s tells no start time, so that of such files is guessed from when they were "
                    "modified. Have the recorder put the date and time in their names",
                    path);
        feed->has_warned_of_guess = true;
    }
    bool is_ahead = start.time_s > clock_wall_s(feed->engine->clock) + max_clock_lead_s;
    if ((is_ahead || start.has_lost_zone) && !feed->has_warned_of_zone) {
        log_warning("%s is taken to begin at %s, %s. Check the recorder's clock and time zone",
                    path, timestamp_format(start.time_s).text,
                    is_ahead ? "which is in the future" : "but has lost its time zone");
        feed->has_warned_of_zone = true;
    }
}

/* Fills in a plan for each cage that the file fits, and returns whether the store could be read. */
static bool make_plans(struct folder_feed *feed, struct cages cages, struct cage_file *plans)
{
    const struct file_survey *survey = &feed->reader->survey;
    const struct file_version *version = &feed->file->version;
    if (!connect_to_store(feed))
        return false;
    struct transaction *transaction = transaction_create();
    for (size_t i = 0; i < cages.n; i++) {
        const struct cage_config *config = cage_config(cages.items[i]);
        struct error error;
        if (file_fits_cage(survey->file, config, &error)) {
            plans[i] = file_plan_make(cages.items[i], feed->reader->listing, version, survey,
                                      feed->database, transaction);
            continue;
        }
        error_prepend(&error, "%s", version->path);
        log_warning("cage %s: %s; it is left out", config->name, error.message);
        give_verdict(feed, i, feed->file, HEALTH_REFUSED, &error);
    }
    if (!finish_lookup(feed)) {
        transaction_destroy(transaction);
        return false;
    }
    store_save(feed->engine->store, transaction);
    feed->has_unflushed_file = true;
    return true;
}

/* Returns whether any cage listens. */
static bool begin_file(struct folder_feed *feed, struct cages cages)
{
    const struct file_survey *survey = &feed->reader->survey;
    if (survey->file->start.time_s < source_config_since_s(&feed->source)) {
        feed->file->notes.is_done = true;
        return false;
    }
    struct cage_file *plans = NEW_ARRAY(struct cage_file, cages.n);
    bool is_planned = make_plans(feed, cages, plans);
    bool is_wanted = false;
    for (size_t i = 0; is_planned && i < cages.n; i++)
        is_wanted |= plans[i].resumption != NULL;
    if (is_wanted && cages.n > 1 && feed->engine->config->compares_cages)
        feed->rack = rack_create(false);
    for (size_t i = 0; i < cages.n; i++) {
        const struct resumption *resumption = plans[i].resumption;
        feed->recordings[i] = resumption ? resumption_stretch(resumption)->recording : 0;
        feed->starts_s[i] = plans[i].row.start_time_s;
        if (is_wanted && (resumption || (feed->rack && plans[i].n_channels)))
            cage_begin_file(cages.items[i], &plans[i], feed->rack);
        else
            resumption_destroy(plans[i].resumption);
    }
    free(plans);
    feed->file->notes.is_done = is_planned && !is_wanted;
    if (is_wanted) {
        feed->last_length_s = (double)survey->n_frames / survey->file->rate_hz;
        feed->seconds_per_byte = feed->last_length_s / (double)feed->file->version.bytes;
        warn_of_file(feed, survey);
    }
    return is_wanted;
}

static void push_block(struct folder_feed *feed, struct cages cages)
{
    const struct folder_reader *reader = feed->reader;
    uint32_t rate_hz = reader->survey.file->rate_hz;
    struct frames all = {reader->samples, reader->survey.file->channels, reader->n_frames,
                         reader->first_frame};
    /* Turns end at fixed frames, so that the size of a block changes no decision. */
    size_t turn_frames = (size_t)rate_hz * TURN_MS / 1000;
    for (size_t done = 0; done < all.n;) {
        struct frames turn =
            frames_part(&all, done, turn_frames - (all.first + done) % turn_frames, rate_hz);
        for (size_t i = 0; i < cages.n; i++) {
            turn.time_s = feed->starts_s[i] + (double)turn.first / rate_hz;
            if (cage_is_recording(cages.items[i]))
                cage_push_file(cages.items[i], &turn);
        }
        done += turn.n;
    }
    feed->unread_s = (double)size_less(reader->survey.n_frames, all.first + all.n) / rate_hz;
    feed->n_unflushed_blocks++;
}

/* The store saves in order, so a file is done only if all its calls are saved. */
static void finish_file(struct folder_feed *feed, struct cages cages)
{
    struct transaction *transaction = transaction_create();
    for (size_t i = 0; i < cages.n; i++) {
        if (!cage_is_recording(cages.items[i]))
            continue;
        struct error detail;
        enum health health = cage_finish_file(cages.items[i], &detail);
        if (feed->recordings[i]) {
            give_verdict(feed, i, feed->file, health, &detail);
            transaction_set_file_done(transaction, feed->recordings[i], true);
        }
    }
    store_save(feed->engine->store, transaction);
    feed->file->notes.is_done = true;
}

/* Returns whether there is more to read. */
static bool take_block(struct folder_feed *feed, struct cages cages)
{
    const struct folder_reader *reader = feed->reader;
    if (reader->n_frames) {
        push_block(feed, cages);
        return true;
    }
    if (reader->first_frame >= reader->survey.n_frames) {
        finish_file(feed, cages);
    } else {
        log_warning("%s broke off while it was read, and is taken up again later",
                    feed->file->version.path);
        put_off(feed, feed->file);
    }
    feed->has_unflushed_file = true;
    return false;
}

static bool have_all_taken(struct folder_feed *feed, struct cages cages,
                           const struct listed_file *file)
{
    size_t n_taken = 0;
    for (size_t i = 0; i < cages.n; i++)
        if (stored_has_taken_file(feed->database, cage_config(cages.items[i])->name,
                                  &file->version)) {
            give_verdict(feed, i, file, HEALTH_OK, NULL);
            n_taken++;
        }
    return n_taken == cages.n;
}

/* Begins to survey the next file that a cage lacks. Returns whether files may be left. */
static bool choose_file(struct folder_feed *feed, struct cages cages)
{
    if (!connect_to_store(feed))
        return false;
    struct listed_file *file = NULL;
    for (int i = 0; i < MAX_LOOKUPS_PER_STEP; i++) {
        file = folder_listing_next(feed->reader->listing);
        if (!file || !(file->notes.is_done = have_all_taken(feed, cages, file)))
            break;
    }
    if (!finish_lookup(feed) || !file)
        return false;
    if (!file->notes.is_done) {
        feed->file = file;
        feed->stage = FEED_SURVEYING;
        folder_reader_survey(feed->reader, &file->version, file->notes.n_tries);
    }
    return true;
}

static void start_over(struct folder_feed *feed, struct cages cages)
{
    folder_listing_forget_notes(feed->reader->listing);
    feed->must_start_over = false;
    feed->has_unflushed_file = true;
    feed->stage = FEED_IDLE;
    if (!connect_to_store(feed))
        return;
    for (size_t i = 0; i < cages.n; i++) {
        double length_s =
            stored_last_file_length_s(feed->database, cage_config(cages.items[i])->name);
        feed->last_length_s = fmax(feed->last_length_s, length_s);
        feed->verdicts[i] = (struct verdict){isnan(length_s) ? HEALTH_STARTING : HEALTH_OK};
    }
    finish_lookup(feed);
}

/* Takes the outcome of the reader's task, and gives it the next. Returns how long to rest. */
static double advance(struct folder_feed *feed, struct cages cages)
{
    struct folder_reader *reader = feed->reader;
    if (feed->stage == FEED_SCANNING)
        feed->failure = reader->is_scanned ? (struct source_failure){HEALTH_OK} : reader->failure;
    feed->summary = folder_listing_summary(reader->listing);
    if ((feed->stage == FEED_SURVEYING && is_ready(feed, cages) && begin_file(feed, cages)) ||
        (feed->stage == FEED_READING && take_block(feed, cages))) {
        feed->stage = FEED_READING;
        folder_reader_read(reader);
        return 0;
    }
    leave_file(feed, cages);
    /* A scan is not repeated before its files have had a turn, however slow it was. */
    bool has_just_scanned = feed->stage == FEED_SCANNING;
    feed->stage = FEED_IDLE;
    double rest_s = folder_listing_due_s(reader->listing) - clock_steady_s(system_clock);
    if (rest_s <= 0 && !has_just_scanned) {
        feed->stage = FEED_SCANNING;
        folder_reader_scan(reader);
        return 0;
    }
    return must_flush(feed) || choose_file(feed, cages) ? 0 : fmin(rest_s, max_rest_s);
}

static bool check_filling(const struct folder_feed *feed, struct source_failure *failure)
{
    double limit_s = feed->source.stalled_after_s
                         ? feed->source.stalled_after_s
                         : fmax(min_stalled_after_s, 2 * feed->last_length_s);
    double idle_s = clock_steady_s(system_clock) - feed->summary.filled_s;
    return !(idle_s > limit_s) ||
           source_fail(failure, HEALTH_STALLED,
                       "no sound file in %.500s has appeared or grown since %s", feed->source.name,
                       timestamp_format(round(clock_wall_s(feed->engine->clock) - idle_s)).text);
}

static void tell_cages(const struct folder_feed *feed, struct cages cages, bool is_idle)
{
    struct source_failure failure = feed->failure;
    double patience_s =
        fmin(max_silence_s, feed->source.stalled_after_s ? feed->source.stalled_after_s : INFINITY);
    bool is_well = (is_idle || folder_reader_check_answers(feed->reader, patience_s, &failure)) &&
                   failure.health == HEALTH_OK && check_filling(feed, &failure);
    double backlog_s = feed->unread_s + feed->summary.waiting_bytes * feed->seconds_per_byte;
    for (size_t i = 0; i < cages.n; i++) {
        const struct verdict *verdict = &feed->verdicts[i];
        bool is_first = verdict->health == HEALTH_STARTING && cage_is_recording(cages.items[i]);
        cage_set_health(cages.items[i],
                        !is_well   ? failure.health
                        : is_first ? HEALTH_OK
                                   : verdict->health,
                        is_well ? verdict->detail.message : failure.error.message, backlog_s);
    }
}

double folder_feed_step(struct folder_feed *feed, struct cage *const *cages, size_t n_cages)
{
    struct cages all = {cages, n_cages};
    bool is_idle = folder_reader_wait(feed->reader, 0);
    if (is_idle && feed->must_start_over)
        start_over(feed, all);
    double rest_s = is_idle && !must_flush(feed) ? advance(feed, all) : 0;
    tell_cages(feed, all, is_idle);
    return rest_s;
}
