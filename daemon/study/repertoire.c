#include "daemon/study/repertoire.h"

#include "daemon/dictionary/gallery.h"
#include "daemon/store/training_sets.h"

#include <stdlib.h>

enum {
    MAX_SIZING_CALLS = 1500,
    MIN_CALLS_PER_TYPE = 5,
};
static const size_t sizes[] = {2, 5, 10, 20, 40, 60};

static void drop_rejected(struct database *database, struct training_set *training_set)
{
    size_t n_kept = 0;
    for (size_t i = 0; i < training_set->n; i++)
        if (database_number(database, "SELECT rejected FROM labelled_calls WHERE call = ?",
                            VALUES(WHOLE(training_set->calls[i]->id))) != 0)
            free(training_set->calls[i]);
        else
            training_set->calls[n_kept++] = training_set->calls[i];
    training_set->n = n_kept;
}

static void fit_size(struct study *study, const char *id, const struct features *features,
                     struct clustering_settings settings)
{
    struct clustering clustering = cluster_calls(features, &settings, NULL);
    struct features centroids;
    free(clustering_types(&clustering, features, &centroids));
    double total = 0;
    for (size_t call = 0; call < features->n; call++) {
        float similarity;
        features_nearest(&centroids, features_vector(features, call), features->traits[call],
                         &similarity);
        total += similarity;
    }
    database_run(study->database,
                 "INSERT INTO fit_by_size (dictionary, size, similarity, centroid_distance) "
                 "VALUES (?, ?, round(?, 4), round(?, 4))",
                 VALUES(TEXT(id), WHOLE(settings.size), REAL(total / (double)features->n),
                        REAL(centroid_distance(&centroids))));
    features_free(&centroids);
    clustering_free(&clustering);
}

static void fit_sizes(struct study *study, const struct dictionary_identity *identity)
{
    struct training_set training_set = {0};
    stored_even_calls(study->database, stored_newest_pool(study->database, identity->id),
                      MAX_SIZING_CALLS, &training_set);
    drop_rejected(study->database, &training_set);
    struct learning learning =
        config_learning(&study->config->dictionary, preset_detectors[identity->preset].kind);
    struct features features = training_set_features(&training_set, learning.shaping);
    for (size_t i = 0; i < COUNT_OF(sizes) && sizes[i] * MIN_CALLS_PER_TYPE <= training_set.n;
         i++) {
        learning.clustering.size = sizes[i];
        fit_size(study, identity->id, &features, learning.clustering);
    }
    features_free(&features);
    training_set_free(&training_set);
}

/* A row for each prototype; the table is later reduced to the best of each type. */
static void match_types(struct study *study, const struct dictionary *own,
                        const struct dictionary *other)
{
    for (size_t i = 0; i < own->prototypes.n; i++) {
        struct type_match match = dictionary_label_vector(
            other, features_vector(&own->prototypes, i), own->prototypes.traits[i]);
        database_run(study->database,
                     "INSERT INTO best_matches "
                     "  (dictionary, label, other_dictionary, other_label, similarity) "
                     "VALUES (?, ?, ?, ?, round(?, 3))",
                     VALUES(TEXT(own->id), WHOLE(own->prototype_labels[i]), TEXT(other->id),
                            WHOLE(match.label), REAL(match.similarity)));
    }
}

static void describe(struct study *study, struct live_dictionary *live,
                     const struct dictionary_file *other, cJSON *list)
{
    const struct dictionary_identity *identity = live_dictionary_identity(live);
    struct dictionary *newest = live_dictionary_newest(live);
    if (!newest)
        return;
    if (other && other->preset == identity->preset &&
        other->dictionary->grid_version == newest->grid_version &&
        other->dictionary->prototypes.shaping == newest->prototypes.shaping)
        match_types(study, newest, other->dictionary);
    dictionary_release(newest);
    fit_sizes(study, identity);

    cJSON *json = live_dictionary_describe(live);
    struct gallery gallery = gallery_load(study->database, live);
    drop_rejected(study->database, &gallery.training_set);
    gallery_describe(&gallery, study->database, json);
    gallery_add_tsne(&gallery, &study->config->dictionary, json);
    training_set_free(&gallery.training_set);
    cJSON_AddItemToArray(list, json);
}

void repertoire_describe(struct study *study, const struct dictionary_file *other, cJSON *list)
{
    size_t count;
    struct dictionary_identity *identities = stored_identities(study->database, &count);
    for (size_t i = 0; i < count; i++) {
        if (database_number(study->database, "SELECT 1 FROM heard WHERE dictionary = ?",
                            VALUES(TEXT(identities[i].id))) != 1)
            continue;
        struct live_dictionary *live = live_dictionary_open(NULL, study->database, &identities[i]);
        describe(study, live, other, list);
        live_dictionary_destroy(live);
    }
    free(identities);
}
