#include "daemon/analysis/file_triggers.h"

#include "config/settings.h"
#include "daemon/analysis/sheet.h"
#include "daemon/system/log.h"

#include <inttypes.h>
#include <stdlib.h>

static bool has_early_types(const struct cage_config *cage)
{
    struct dictionary_file file = {0};
    bool has_some = cage->import_text &&
                    dictionary_file_read(cage->import_text, &file, &(struct error){0}) &&
                    file.early;
    dictionary_file_free(&file);
    return has_some;
}

static bool check_trigger(const struct trigger_config *trigger, const struct config *config,
                          const struct cage_config *cage, struct error *error)
{
    if ((trigger->type[0] || trigger->after[0]) && !has_early_types(cage))
        return error_set(error,
                         "it asks for a type, which must be known before the first call. Analyse "
                         "without it, run \"squeakd dictionary --from DIR export > types.json\", "
                         "and give --dictionary types.json");
    return trigger_fits_cage(trigger, cage, config, error);
}

bool file_triggers_check(const struct config *config, const struct cage_config *cage,
                         bool has_given_segments, struct error *error)
{
    if (!config->n_triggers)
        return true;
    if (has_given_segments)
        return error_set(error, "triggers cannot be tried with --segments, since they act on what "
                                "squeakd itself hears");
    for (size_t i = 0; i < config->n_triggers; i++)
        if (!check_trigger(&config->triggers[i], config, cage, error))
            return config_blame(error, NULL, 0, trigger_section, config->triggers[i].name.text);
    struct outputs *outputs = outputs_create(true);
    bool has_outputs = outputs_apply(outputs, config, error);
    outputs_destroy(outputs);
    return has_outputs;
}

/* Triggers that are all of one cage are tried on every file. Otherwise a file's cage chooses. */
static const char *configured_cage(const struct config *config, const char *files_cage)
{
    for (size_t i = 1; i < config->n_triggers; i++)
        if (strcmp(config->triggers[i].cage, config->triggers[0].cage) != 0)
            return files_cage;
    return config->triggers[0].cage;
}

static bool create(struct tried_triggers *tried, const struct call_path *path, enum call_kind kind,
                   struct error *error)
{
    struct engine *engine = path->engine;
    *tried = (struct tried_triggers){outputs_create(true), cage_triggers_create(engine, kind)};
    struct database *database = outputs_apply(tried->outputs, engine->config, error)
                                    ? store_read(engine->store, error)
                                    : NULL;
    if (!database)
        return false;
    const char *cage = path->cage.name;
    struct trigger_list *list = trigger_list_create(
        engine->config, configured_cage(engine->config, cage), cage, tried->outputs, database);
    if (!list)
        log_warning("the triggers are of several cages, and none is of \"%s\"; a column \"cage\" "
                    "in --metadata says which are to be tried on a file",
                    cage);
    cage_triggers_replace(tried->triggers, list);
    return database_finish(database, error);
}

static void warn_of_band(const struct file_triggers *self, const struct config *config,
                         uint32_t rate_hz)
{
    double high_hz = detector_high_hz(self->detector, rate_hz);
    for (size_t i = 0; i < config->n_triggers; i++)
        if (config->triggers[i].rule.min_hz >= high_hz)
            log_warning("trigger %s cannot fire, since nothing above %g Hz is heard at this rate",
                        config->triggers[i].name.text, high_hz);
}

bool file_triggers_choose(struct file_triggers *self, const struct call_path *path,
                          const struct recording *recording, struct cage_triggers **triggers,
                          struct error *error)
{
    *triggers = NULL;
    if (!path->engine->config->n_triggers)
        return true;
    char *animal = sheet_animal_of(recording->metadata);
    char *key = memory_format("%s\n%s\n%d", path->cage.name, animal,
                              channel_set_next(recording->channels, 0));
    size_t n_known = self->animals.n;
    size_t index = (size_t)vocabulary_index(&self->animals, key);
    free(key);
    free(animal);
    if (!n_known)
        warn_of_band(self, path->engine->config, recording->rate_hz);
    RESERVE(self->items, self->capacity, self->animals.n);
    bool is_ready =
        index < n_known || create(&self->items[index], path, self->detector->kind, error);
    *triggers = self->items[index].triggers;
    return is_ready;
}

static void log_trigger(const struct file_triggers *self, const char *name)
{
    struct trigger_status sum = {0};
    for (size_t i = 0; i < self->animals.n; i++) {
        struct trigger_status statuses[MAX_CAGE_TRIGGERS];
        size_t n = cage_triggers_describe(self->items[i].triggers, statuses);
        for (const struct trigger_status *status = statuses; status < statuses + n; status++) {
            if (strcmp(status->name, name) != 0)
                continue;
            sum.n_decisions += status->n_decisions;
            sum.n_hits += status->n_hits;
            sum.n_catches += status->n_catches;
            sum.n_undelivered += status->n_undelivered;
            if (status->detail[0])
                memcpy(sum.detail, status->detail, sizeof sum.detail);
        }
    }
    log_info("trigger %s: %" PRIu64 " hits and %" PRIu64 " catch trials, of %" PRIu64 " decisions",
             name, sum.n_hits, sum.n_catches, sum.n_decisions);
    if (sum.n_undelivered)
        log_warning("trigger %s: %" PRIu64 " of those hits came too often for its output", name,
                    sum.n_undelivered);
    if (sum.detail[0])
        log_warning("trigger %s could not fire: %s", name, sum.detail);
}

void file_triggers_finish(struct file_triggers *self, const struct config *config)
{
    if (self->animals.n)
        log_info(
            "no trigger acts on the first %g s of a file, from which the background is learned",
            self->detector->max_duration_ms / 1e3);
    for (size_t i = 0; self->animals.n && i < config->n_triggers; i++)
        log_trigger(self, config->triggers[i].name.text);
    for (size_t i = 0; i < self->animals.n; i++) {
        cage_triggers_destroy(self->items[i].triggers);
        outputs_destroy(self->items[i].outputs);
    }
    vocabulary_free(&self->animals);
    free(self->items);
}
