#include "daemon/app/config_check.h"

#include "daemon/capture/capture_thread.h"
#include "daemon/capture/file_plan.h"
#include "daemon/dictionary/import.h"
#include "daemon/mqtt/broker.h"
#include "daemon/socket/socket.h"
#include "daemon/source/folder_reader.h"
#include "proto/timestamp.h"

#include <string.h>

static const double folder_patience_s = 10;

struct config *config_load_for_daemon(const struct config_sources *sources, struct error *error)
{
    struct config *config = config_load(sources, CONFIG_OR_DEFAULT, error);
    bool valid =
        config && config_check_trigger_cages(config, error) &&
        config_check_output_cages(config, error) && socket_check_path(config->socket, error) &&
        broker_check(&config->mqtt, error) &&
        (config->n_cages || config_is_hub(config) ||
         error_set(error, "no cage is configured; \"squeakd devices\" prints a section for "
                          "each microphone, and \"squeakd demo\" needs none"));
    for (size_t i = 0; valid && i < config->n_cages; i++)
        valid = import_check(&config->cages[i], error);
    if (valid)
        return config;
    config_destroy(config);
    return NULL;
}

static bool await_reader(struct folder_reader *reader, struct source_failure *failure)
{
    while (!folder_reader_wait(reader, 1))
        if (!folder_reader_check_answers(reader, folder_patience_s, failure))
            return false;
    return true;
}

static bool check_newest_file(const struct file_survey *survey, struct folder_summary summary,
                              const struct cage_config *cage, struct source_facts *facts,
                              struct source_failure *failure)
{
    const struct sound_file *file = survey->file;
    if (!file) {
        error_write(&facts->remark, "%zu sound files; the newest cannot be read yet: %.600s",
                    summary.n_files, survey->fault.message);
        return true;
    }
    facts->rate_hz = file->rate_hz;
    const char *from = strcmp(file->start.from, START_FROM_MODIFIED) == 0
                           ? "a guess, since it tells no time"
                       : strcmp(file->start.from, START_FROM_NAME) == 0 ? "its name"
                                                                        : "its metadata";
    error_write(
        &facts->remark,
        "%zu sound file%s, %.3g GB; the newest is %.300s, which lasts %.1f s from %s, by %s",
        summary.n_files, summary.n_files == 1 ? "" : "s", summary.total_bytes / 1e9,
        basename(summary.newest->path), (double)survey->n_frames / file->rate_hz,
        timestamp_format(file->start.time_s).text, from);
    *failure = (struct source_failure){.health = HEALTH_REFUSED};
    return file_fits_cage(file, cage, &failure->error) ||
           error_prefix(&failure->error, "%s", summary.newest->path);
}

static bool check_folder(struct folder_reader *reader, const struct cage_config *cage,
                         struct source_facts *facts, struct source_failure *failure)
{
    folder_reader_scan(reader);
    if (!await_reader(reader, failure))
        return false;
    *failure = reader->failure;
    if (!reader->is_scanned)
        return false;
    struct folder_summary summary = folder_listing_summary(reader->listing);
    if (!summary.newest)
        return source_fail(failure, HEALTH_STALLED, "%.500s has no sound file%s%.20s",
                           cage->source.name, cage->source.since[0] ? " since " : "",
                           cage->source.since);
    folder_reader_survey(reader, summary.newest, true);
    return await_reader(reader, failure) &&
           check_newest_file(&reader->survey, summary, cage, facts, failure);
}

bool config_check_cage(const struct config *config, const struct cage_config *cage,
                       struct source_facts *facts, struct source_failure *failure)
{
    *facts = (struct source_facts){0};
    if (cage->source.kind == SOURCE_FOLDER) {
        struct folder_reader *reader = folder_reader_create(&cage->source);
        bool is_usable = check_folder(reader, cage, facts, failure);
        folder_reader_destroy(reader);
        return is_usable;
    }
    struct source_request request = source_request_for(config, cage);
    if (!source_check(&request, &facts->rate_hz, failure))
        return false;
    *failure = (struct source_failure){.health = HEALTH_REFUSED};
    return detector_fits_rate(&cage->detector, facts->rate_hz, &failure->error) ||
           error_prefix(&failure->error, "preset %s", preset_names[cage->preset]);
}

bool config_has_usable_cage(const struct config *config, struct error *error)
{
    for (size_t i = config->n_cages; i--;) {
        struct source_failure failure;
        /* A folder may take minutes to list, and its next file may fit. */
        if (config->cages[i].source.kind == SOURCE_FOLDER ||
            config_check_cage(config, &config->cages[i], &(struct source_facts){0}, &failure) ||
            failure.health != HEALTH_REFUSED || failure.may_pass)
            return true;
        error_write(error, "[cage %s]: %.700s", config->cages[i].name, failure.error.message);
    }
    return config_is_hub(config);
}
