#include "daemon/study/imitation.h"

#include "daemon/dictionary/import.h"
#include "daemon/store/patches.h"
#include "daemon/system/log.h"

#include <stdlib.h>

/* Its prototypes get the labels that they are announced as, which its entries may lack. */
static void apply_edits(struct database *database, struct dictionary *dictionary,
                        const struct curation *curation)
{
    size_t n = 0;
    for (size_t i = 0; i < dictionary->prototypes.n; i++) {
        struct type_curation type = curation_of_type(curation, dictionary->prototype_labels[i]);
        if (!type.rejected && n++ != i)
            dictionary_copy_prototype(dictionary, n - 1, dictionary, i, type.label);
        else
            dictionary->prototype_labels[i] = type.label;
    }
    dictionary->prototypes.n = n;
    dictionary_apply_levels(dictionary);
    for (size_t i = 0; i < dictionary->n_entries; i++) {
        struct type_curation type = curation_of_type(curation, dictionary->entries[i].label);
        if (!type.rejected)
            database_run(
                database,
                "INSERT INTO other_types (label, name, calls) VALUES (?, ?, ?) "
                "ON CONFLICT DO UPDATE SET calls = calls + excluded.calls",
                VALUES(WHOLE(type.label), TEXT(type.name), WHOLE(dictionary->entries[i].n_calls)));
    }
}

bool imitation_read(struct database *database, const char *path, struct other_dictionary *other,
                    struct error *error)
{
    struct dictionary_file file;
    if (!import_read(path, &file, error))
        return false;
    struct curation curation = curation_derive(file.edits, file.n_edits, NULL, 0);
    apply_edits(database, file.dictionary, &curation);
    curation_free(&curation);
    for (const struct type_step *step = file.steps;
         file.n_steps && step < file.steps + file.n_steps; step++)
        database_run(database, "INSERT INTO other_steps (from_label, to_label, n) VALUES (?, ?, ?)",
                     VALUES(WHOLE(step->from), WHOLE(step->to), REAL(step->count)));
    if (!file.n_steps)
        log_warning("%s does not say in what order its types came, so sequence has no score; "
                    "export it again",
                    path);
    *other = (struct other_dictionary){dictionary_retain(file.dictionary), file.preset};
    dictionary_file_free(&file);
    return other->dictionary->prototypes.n ||
           error_set(error, "all the types of %.500s are rejected", path);
}

static void match_calls(struct database *database, const struct dictionary *other, const char *id)
{
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT " PATCH_COLUMNS_SQL " FROM heard JOIN patches USING (call) "
                       "WHERE dictionary = ? AND grid = ?",
                       VALUES(TEXT(id), WHOLE(other->grid_version)));
    for (struct patch patch; database_row(database, rows) && row_patch(database, rows, &patch);) {
        struct type_match match = dictionary_label(other, &patch);
        database_run(
            database,
            "INSERT INTO nearest_to_calls (call, other_label, similarity) VALUES (?, ?, ?)",
            VALUES(WHOLE(row_whole(rows, 0)), WHOLE(match.label), REAL(match.similarity)));
    }
}

/* The prototypes as another shaping would have made them: the means of their calls. */
static struct features reshape(const struct dictionary *own, const struct training_set *calls,
                               enum shaping shaping)
{
    struct features features = training_set_features(calls, own->prototypes.shaping);
    int *nearest = NEW_ARRAY(int, calls->n);
    for (size_t i = 0; i < calls->n; i++)
        nearest[i] = (int)features_nearest(&own->prototypes, features_vector(&features, i),
                                           features.traits[i], &(float){0});
    features_free(&features);
    features = training_set_features(calls, shaping);
    struct features means = features_create(shaping, own->prototypes.n);
    features_average(&features, nearest, &means);
    features_free(&features);
    free(nearest);
    return means;
}

static void match_prototypes(struct database *database, const struct dictionary *other,
                             const struct dictionary *own, const struct features *prototypes)
{
    for (size_t i = 0; i < prototypes->n; i++) {
        struct type_match match =
            dictionary_label_vector(other, features_vector(prototypes, i), prototypes->traits[i]);
        database_run(database,
                     "INSERT INTO nearest_to_prototypes "
                     "  (dictionary, label, other_dictionary, other_label, similarity) VALUES (?1, "
                     "  coalesce((SELECT announced_as FROM types "
                     "    WHERE dictionary = ?1 AND label = ?2), ?2), ?3, ?4, round(?5, 3))",
                     VALUES(TEXT(own->id), WHOLE(own->prototype_labels[i]), TEXT(other->id),
                            WHOLE(match.label), REAL(match.similarity)));
    }
}

void imitation_match(struct database *database, const struct other_dictionary *other,
                     struct live_dictionary *live, const struct gallery *gallery)
{
    struct dictionary *own = live_dictionary_newest(live);
    enum shaping shaping = other->dictionary->prototypes.shaping;
    if (other->preset == gallery->identity->preset &&
        other->dictionary->grid_version == own->grid_version) {
        match_calls(database, other->dictionary, own->id);
        struct features reshaped = {0};
        if (shaping != own->prototypes.shaping)
            reshaped = reshape(own, &gallery->training_set, shaping);
        match_prototypes(database, other->dictionary, own,
                         reshaped.n ? &reshaped : &own->prototypes);
        features_free(&reshaped);
    }
    dictionary_release(own);
}
