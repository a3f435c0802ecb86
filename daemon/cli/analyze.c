#include "config/settings.h"
#include "core/text.h"
#include "daemon/analysis/file_reader.h"
#include "daemon/analysis/results.h"
#include "daemon/cli/load.h"
#include "daemon/dictionary/relabel.h"
#include "daemon/store/open.h"
#include "daemon/system/clock.h"
#include "daemon/system/log.h"
#include "proto/provenance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct analysis {
    struct config *config;
    struct cage_config cage;
    struct paths files;
    struct batch batch;
    const char *folder;
    bool prints_events;
    size_t n_unread;
};

static bool choose_cage(struct analysis *analysis, const struct invocation *invocation,
                        struct error *error)
{
    const char *preset = option_text(invocation, "preset");
    const char *import = option_text(invocation, "dictionary");
    struct cage_config *cage = &analysis->cage;
    *cage = cage_config_default("files");
    return (!preset ||
            setting_parse(section_setting(cage_section, "preset"), preset, cage, error)) &&
           (!import ||
            setting_parse(section_setting(cage_section, "import"), import, cage, error)) &&
           cage_config_resolve(cage, analysis->config, error) &&
           dictionary_registry_check_import(cage, error);
}

static bool prepare(struct analysis *analysis, const struct invocation *invocation,
                    struct error *error)
{
    double channel = 0;
    analysis->config = load_config(invocation, CONFIG_IF_GIVEN, error);
    analysis->batch.uses_segments = option_text(invocation, "segments");
    bool valid =
        analysis->config && choose_cage(analysis, invocation, error) &&
        option_number(invocation, "channel", 1, 64, &channel, error) &&
        option_number(invocation, "time-expansion", 1, 100, &analysis->batch.time_expansion, error);
    analysis->batch.channel = (int)channel;
    for (size_t i = 0; valid && i < invocation->n_arguments; i++)
        valid = paths_add(&analysis->files, invocation->arguments[i], sound_endings, error);
    if (!valid)
        return false;
    if (!analysis->files.n)
        return error_set(error, "there is no sound file in %s", invocation->arguments[0]);
    const char *sheet = option_text(invocation, "metadata");
    if (sheet && !(analysis->batch.sheet = sheet_read(sheet, &analysis->files, error)))
        return false;
    if (!results_has(analysis->folder, CALLS_FILE) && !results_has(analysis->folder, STORE_FILE))
        return true;
    if (!option_text(invocation, "force"))
        return error_set(error,
                         "%s holds an earlier result; choose another folder, or give --force "
                         "to replace it",
                         analysis->folder);
    return results_remove(analysis->folder, error);
}

/* From the input, so that the same run gives the same ids, and another run others. */
static char *make_store_id(const struct analysis *analysis)
{
    char *settings =
        provenance_json(analysis->config, &analysis->cage, analysis->batch.uses_segments);
    uint64_t hash = text_hash(0, settings);
    for (size_t i = 0; i < analysis->files.n; i++)
        hash = text_hash(hash + (uint64_t)file_bytes(analysis->files.items[i]),
                         analysis->files.items[i]);
    free(settings);
    return memory_format("%08x", (uint32_t)hash);
}

static void print_event(void *user, struct message *message)
{
    (void)user;
    puts(message->text);
    message_release(message);
}

static bool read_files(struct analysis *analysis, struct engine *engine, struct error *error)
{
    double total_bytes = 0;
    for (size_t i = 0; i < analysis->files.n; i++)
        total_bytes += file_bytes(analysis->files.items[i]);
    analysis->batch.progress = progress_start(total_bytes);
    for (size_t i = 0; i < analysis->files.n; i++) {
        analysis->batch.file = i;
        if (!batch_analyse(&analysis->batch, analysis->files.items[i], error)) {
            log_error("%s", error->message);
            analysis->n_unread++;
        }
        if (!store_flush(engine->store, error))
            return false;
    }
    progress_clear();
    return true;
}

static void summarise(const struct analysis *analysis, struct live_dictionary *live, size_t n_calls,
                      double began_s)
{
    size_t n_read = analysis->files.n - analysis->n_unread;
    double taken_s = clock_steady_s(system_clock) - began_s;
    log_info("%zu file%s, %.1f s of audio, in %.1f s (%.0f x real time)", n_read,
             n_read == 1 ? "" : "s", analysis->batch.audio_s, taken_s,
             analysis->batch.audio_s / taken_s);
    struct dictionary *dictionary = live ? live_dictionary_newest(live) : NULL;
    if (dictionary)
        log_info("%zu calls of %zu types%s: %s/" CALLS_FILE, n_calls, dictionary->n_entries,
                 dictionary->provisional ? " (provisional, from so few calls)" : "",
                 analysis->folder);
    else
        log_info("%zu calls: %s/" CALLS_FILE, n_calls, analysis->folder);
    dictionary_release(dictionary);
    if (analysis->n_unread)
        log_error("%zu file%s could not be read in full; see above", analysis->n_unread,
                  analysis->n_unread == 1 ? "" : "s");
}

static bool analyse(struct analysis *analysis, struct engine *engine, struct error *error)
{
    double began_s = clock_steady_s(system_clock);
    const struct config *config = analysis->config;
    struct cage *cage = analysis->batch.cage = cage_open(engine, &analysis->cage, NULL, error);
    if (!cage)
        return false;
    struct live_dictionary *live = cage_dictionary(cage);
    bool is_well = read_files(analysis, engine, error);
    cage_close(cage);

    size_t n_calls = 0;
    bool learns = live && !live_dictionary_is_frozen(live);
    is_well = is_well &&
              (!learns || (learn_from_store(live, &config->dictionary, engine->store, error) &&
                           relabel_calls(engine, live, &n_calls, error))) &&
              (engine->mapper || !config->map.enabled ||
               map_last_calls(engine, &analysis->cage, error)) &&
              results_write_calls(engine, &n_calls, error);
    if (is_well)
        summarise(analysis, live, n_calls, began_s);
    return is_well;
}

static enum exit_status run_analysis(struct analysis *analysis)
{
    struct error error;
    char *id = make_store_id(analysis);
    if (analysis->prints_events)
        print_event(NULL, event_hello(analysis->config->host, id));
    struct engine *engine = engine_open(
        analysis->config, analysis->folder, id,
        analysis->prints_events ? PACE_FILES : PACE_FILES_UNWATCHED,
        analysis->prints_events ? (struct event_sink){print_event, NULL} : no_event_sink, &error);
    free(id);
    bool is_well = engine && analyse(analysis, engine, &error);
    is_well = engine_close(engine, is_well ? &error : &(struct error){0}) && is_well;
    if (!is_well)
        return failed(&error);
    /* An empty result would only stand in the way of the corrected call. */
    if (analysis->n_unread && analysis->batch.audio_s == 0)
        results_remove(analysis->folder, &error);
    return analysis->n_unread ? EXIT_FAILED : EXIT_OK;
}

static enum exit_status analyze(const struct invocation *invocation)
{
    struct analysis analysis = {.folder = option_text(invocation, "out"),
                                .prints_events = option_text(invocation, "json")};
    if (!analysis.folder || !analysis.folder[0] || !invocation->n_arguments)
        return wrong_call(invocation, "give --out DIR, and at least one file or folder");
    struct error error;
    enum exit_status status =
        prepare(&analysis, invocation, &error) ? run_analysis(&analysis) : misconfigured(&error);
    sheet_destroy(analysis.batch.sheet);
    paths_free(&analysis.files);
    config_destroy(analysis.config);
    return status;
}

const struct command analyze_command = {
    .name = "analyze",
    .arguments = "--out DIR FILE...",
    .summary = "Find and label the calls in sound files or folders",
    .details = "The files are one cage, in the order given. DIR gets calls.csv, a store and clips.",
    .options = {{"out", "DIR", "where the results go"},
                {"preset", "NAME", "mouse (the default), mouse-pup, rat or finch"},
                {"segments", NULL,
                 "take the calls from the table beside each file, NAME.labels.csv"},
                {"json", NULL, "print the events as the socket would carry them"},
                {"metadata", "SHEET.csv", "a column \"file\", and others such as animal and group"},
                {"channel", "N", "only this one, and not each"},
                {"time-expansion", "N", "the files play this many times too slowly"},
                {"dictionary", "FILE", "label with this exported dictionary, and learn none"},
                {"force", NULL, "replace an earlier result in DIR"}},
    .run = analyze};
