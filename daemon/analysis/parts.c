#include "daemon/analysis/parts.h"

#include "daemon/analysis/plan.h"
#include "daemon/store/dictionaries.h"
#include "daemon/store/open.h"
#include "daemon/store/progress.h"
#include "daemon/store/recordings.h"
#include "proto/provenance.h"

#include <stdlib.h>
#include <sys/stat.h>

struct survey {
    struct parts *parts;
    const struct analysis_plan *plan;
    const char *settings;
    cJSON *first_plan;
    struct database *trial; /* It gets only the recordings, to find at once any that are in two. */
    size_t bytes_capacity, recordings_capacity;
    /* For each part, this has the ids of its learned dictionaries, and under each its name. */
    cJSON *learned;
    struct vocabulary names, shared_names;
};

static bool check_plan(struct survey *survey, struct database *database, struct error *error)
{
    cJSON *own = stored_plan(database);
    survey->first_plan = survey->first_plan ? survey->first_plan : cJSON_Duplicate(own, true);
    bool is_alike = plan_check_alike(own, survey->first_plan, survey->plan->assignments,
                                     survey->plan->n_assignments, error);
    cJSON_Delete(own);
    return is_alike;
}

static void add_recording(struct survey *survey, const struct stored_recording *recording,
                          bool begins_file)
{
    struct parts *parts = survey->parts;
    if (begins_file) {
        paths_append(&parts->files, recording->source);
        RESERVE(parts->file_bytes, survey->bytes_capacity, parts->files.n);
        parts->file_bytes[parts->files.n - 1] = file_stamp_bytes(recording->stamp);
    }
    RESERVE(parts->file_of_recording, survey->recordings_capacity, parts->n_recordings + 1);
    parts->file_of_recording[parts->n_recordings++] = parts->files.n - 1;
    parts->audio_s += recording->length_s;
}

static bool add_recordings(struct survey *survey, struct database *database, struct error *error)
{
    struct stored_recordings all = stored_recordings(database, NULL, 0, INT64_MAX);
    bool is_alike = true;
    for (size_t i = 0; is_alike && i < all.n; i++) {
        const struct stored_recording *own = &all.items[i];
        add_recording(survey, own, !i || strcmp(own->source, own[-1].source) != 0);
        is_alike = (i && strcmp(own->settings, own[-1].settings) == 0) ||
                   provenance_check_alike(own->settings, survey->settings, error);
    }
    stored_recordings_free(&all);
    return is_alike;
}

static void add_dictionaries(struct survey *survey, struct database *database)
{
    cJSON *learned = json_append_object(survey->learned);
    size_t count;
    struct dictionary_identity *identities = stored_identities(database, &count);
    for (const struct dictionary_identity *own = identities; own < identities + count; own++) {
        if (own->imported)
            continue;
        cJSON_AddStringToObject(learned, own->id, own->name);
        bool is_shared = vocabulary_find(&survey->names, own->name) >= 0;
        vocabulary_index(is_shared ? &survey->shared_names : &survey->names, own->name);
    }
    free(identities);
}

static bool is_same_folder(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool survey_part(struct survey *survey, struct part *part, struct error *error)
{
    const char *folder = part->merged.folder;
    if (is_same_folder(folder, survey->plan->folder))
        return error_set(error, "%s is one of the results to merge; choose another --out", folder);
    struct database *database = database_open_to_read(folder, error);
    if (!database)
        return false;
    part->has_users_work = stored_has_users_work(database);
    part->last_change_s = stored_last_change_s(database);
    add_dictionaries(survey, database);
    bool is_fit =
        (!stored_is_live(database) ||
         error_set(error, "%s is a daemon's store; merge takes results of analyze", folder)) &&
        (!stored_is_unfinished(database) || stored_check_finished(database, folder, error)) &&
        ((add_recordings(survey, database, error) && check_plan(survey, database, error)) ||
         error_prefix(error, "%.300s was analysed with another plan than %.300s", folder,
                      part == survey->parts->items ? "was asked for" : survey->plan->inputs[0])) &&
        !database_check(database, error) &&
        (store_is_outdated(folder) || merging_try(survey->trial, database, folder, error));
    database_close(database);
    return is_fit;
}

/* A dictionary stays if a user has worked on it and all its calls are in one part, as with a bird
 * that was analysed apart. Any other is learned anew. A sheet may change whose calls are whose. */
static void choose_dropped_dictionaries(const struct survey *survey)
{
    struct part *part = survey->parts->items;
    for (const cJSON *learned = survey->learned->child; learned; learned = learned->next, part++) {
        cJSON *dropped = cJSON_CreateArray();
        for (const cJSON *own = learned->child; own; own = own->next)
            if (!part->has_users_work || survey->plan->sheet_path ||
                vocabulary_find(&survey->shared_names, own->valuestring) >= 0)
                cJSON_AddItemToArray(dropped, cJSON_CreateString(own->string));
        part->merged.dropped_dictionaries = json_finish(dropped);
    }
}

bool parts_survey(struct parts *parts, const struct analysis_plan *plan, const char *settings,
                  struct error *error)
{
    *parts = (struct parts){NEW_ARRAY(struct part, plan->n_inputs), plan->n_inputs};
    struct database *empty = database_open_empty();
    struct survey survey = {parts, plan, settings, .trial = database_copy_to_temporary(empty),
                            .learned = cJSON_CreateArray()};
    database_close(empty);
    merging_begin(survey.trial, "");
    bool is_fit = true;
    for (size_t i = 0; is_fit && i < parts->n; i++) {
        parts->items[i].merged.folder = plan->inputs[i];
        is_fit = survey_part(&survey, &parts->items[i], error);
    }
    choose_dropped_dictionaries(&survey);
    database_close(survey.trial);
    cJSON_Delete(survey.first_plan);
    cJSON_Delete(survey.learned);
    vocabulary_free(&survey.names);
    vocabulary_free(&survey.shared_names);
    return is_fit;
}

void parts_free(struct parts *parts)
{
    for (size_t i = 0; i < parts->n; i++)
        free((void *)parts->items[i].merged.dropped_dictionaries);
    free(parts->items);
    paths_free(&parts->files);
    free(parts->file_bytes);
    free(parts->file_of_recording);
    vocabulary_free(&parts->grown);
}
