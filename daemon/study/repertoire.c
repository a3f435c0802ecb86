#include "daemon/study/stages.h"

#include "daemon/store/patches.h"
#include "daemon/store/training_sets.h"

#include <stdlib.h>

enum {
    MAX_SIZING_CALLS = 1500,
    MIN_CALLS_PER_TYPE = 5,
    MAX_EXAMPLE_CALLS = 24,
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

/* The settings are those of the store that has the dictionary. The shaping is the dictionary's own,
 * since the dictionary may have been imported, or learned by an earlier release. */
static struct learning learning_of(const struct study *study, struct live_dictionary *live)
{
    const struct dictionary_identity *identity = live_dictionary_identity(live);
    const struct study_part *part = study_part_of(
        study, database_number(study->database,
                               "SELECT max(recording) FROM recordings WHERE dictionary = ?",
                               VALUES(TEXT(identity->id))));
    struct learning learning =
        config_learning(&part->config->dictionary, preset_detectors[identity->preset].kind);
    struct dictionary *newest = live_dictionary_newest(live);
    if (newest)
        learning.shaping = newest->prototypes.shaping;
    dictionary_release(newest);
    return learning;
}

/* Clusters the calls at the usual sizes, and at the size that the user set, if there is one. */
static void fit_sizes(struct study *study, const char *id, struct learning learning)
{
    struct training_set training_set = {0};
    stored_even_calls(study->database, stored_newest_pool(study->database, id), MAX_SIZING_CALLS,
                      &training_set);
    drop_rejected(study->database, &training_set);
    struct features features = training_set_features(&training_set, learning.shaping);
    struct clustering_settings settings = learning.clustering;
    for (settings.size = 1; settings.size * MIN_CALLS_PER_TYPE <= training_set.n; settings.size++) {
        bool is_wanted = settings.size == learning.clustering.size;
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            is_wanted |= settings.size == sizes[i];
        if (is_wanted)
            fit_size(study, id, &features, settings);
    }
    features_free(&features);
    training_set_free(&training_set);
}

struct layout {
    struct database *database;
    const char *dictionary, *similarity;
};

/* A call of the report has the label that the other tables give it, which may be the user's. */
static void save_point(void *user, const struct training_call *call, const place position)
{
    const struct layout *layout = user;
    database_run(
        layout->database,
        "INSERT INTO tsne (dictionary, similarity, call, label, x, y) "
        "VALUES (?, ?, ?3, coalesce((SELECT label FROM chosen_calls WHERE call = ?3), ?4), "
        "round(?5, 2), round(?6, 2))",
        VALUES(TEXT(layout->dictionary), TEXT(layout->similarity), WHOLE(call->id),
               WHOLE(call->match.outlier ? OUTLIER_LABEL : call->match.label), REAL(position[0]),
               REAL(position[1])));
}

/* Makes the two t-SNEs that Wang et al. set side by side. A baseline has no codes of its own, so
 * the LASSO's stand in. */
static void lay_out(struct database *database, const struct gallery *gallery,
                    struct learning learning)
{
    const char *id = gallery->identity->id;
    enum method *method = &learning.clustering.method;
    *method = *method == METHOD_PURSUIT ? METHOD_PURSUIT : METHOD_LASSO;
    gallery_lay_out(gallery, &learning, save_point, &(struct layout){database, id, "subspace"});
    *method = METHOD_COSINE_SPECTRAL;
    gallery_lay_out(gallery, &learning, save_point, &(struct layout){database, id, "cosine"});
}

/* Adds the first calls of the bout that soonest shows the most types, without playback if it can.
 */
static void add_example_bout(struct database *database, const char *id, cJSON *list)
{
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT " PATCH_COLUMNS_SQL ", onset_s, type, any_name, source "
                       "FROM chosen_calls JOIN patches USING (call) "
                       "JOIN (SELECT bout, recording FROM bouts) USING (bout) "
                       "JOIN recordings USING (recording) WHERE bout = ("
                       "  SELECT bout FROM bouts WHERE dictionary = ?1 "
                       "  ORDER BY bout IN interrupted_bouts, "
                       "    n_types * min(1.0, 1.0 * ?2 / calls) DESC, bout LIMIT 1) "
                       "  AND NOT cut_short "
                       "ORDER BY onset_s LIMIT ?2",
                       VALUES(TEXT(id), WHOLE(MAX_EXAMPLE_CALLS)));
    for (struct patch patch; database_row(database, rows) && row_patch(database, rows, &patch);) {
        cJSON *json = json_append_object(list);
        json_add_rounded(json, "onset_s", row_number(rows, N_PATCH_COLUMNS_SQL), 4);
        json_add_rounded(json, "duration_ms", patch.duration_ms, 1);
        json_add_text(json, "type", row_text(rows, N_PATCH_COLUMNS_SQL + 1));
        json_add_text(json, "name", row_text(rows, N_PATCH_COLUMNS_SQL + 2));
        json_add_text(json, "file", basename(row_text(rows, N_PATCH_COLUMNS_SQL + 3)));
        json_add_bytes(json, "patch", patch.cells, PATCH_CELLS);
    }
}

static void describe(struct study *study, struct live_dictionary *live,
                     const struct tutor_dictionary *tutor, cJSON *list)
{
    const struct dictionary_identity *identity = live_dictionary_identity(live);
    struct database *database = study->database;
    cJSON *json = live_dictionary_describe(live);
    if (!json)
        return;
    struct learning learning = learning_of(study, live);
    fit_sizes(study, identity->id, learning);
    struct gallery gallery = gallery_load(database, live);
    drop_rejected(database, &gallery.training_set);
    if (tutor)
        imitation_match(database, tutor, live, &gallery);
    gallery_describe(&gallery, database, json);
    lay_out(database, &gallery, learning);
    training_set_free(&gallery.training_set);
    add_example_bout(database, identity->id, cJSON_AddArrayToObject(json, "bout"));
    cJSON_AddItemToArray(list, json);
}

void repertoire_describe(struct study *study, const struct tutor_dictionary *tutor, cJSON *list)
{
    size_t count;
    struct dictionary_identity *identities = stored_identities(study->database, &count);
    for (size_t i = 0; i < count; i++) {
        if (!database_has_row(study->database, "SELECT 1 FROM batches WHERE dictionary = ?",
                              VALUES(TEXT(identities[i].id))))
            continue;
        struct live_dictionary *live = live_dictionary_open(NULL, study->database, &identities[i]);
        describe(study, live, tutor, list);
        live_dictionary_destroy(live);
    }
    free(identities);
}
