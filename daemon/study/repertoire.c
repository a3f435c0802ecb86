#include "daemon/study/repertoire.h"

#include "daemon/pipeline/lexicon.h"
#include "daemon/study/gallery.h"

#include <stdlib.h>

enum {
    MOST_SIZING_CALLS = 1500,
    LEAST_CALLS_PER_TYPE = 5,
};
static const size_t sizes[] = {2, 5, 10, 20, 40, 60};

static void drop_rejected(struct database *database, struct sample *sample)
{
    size_t n_kept = 0;
    for (size_t i = 0; i < sample->n; i++)
        if (database_number(database, "SELECT rejected FROM labelled_calls WHERE call = ?",
                            VALUES(WHOLE(sample->calls[i]->id))) == 1)
            free(sample->calls[i]);
        else
            sample->calls[n_kept++] = sample->calls[i];
    sample->n = n_kept;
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
    database_run(study->database, "INSERT INTO fit_by_size VALUES (?, ?, round(?, 4), round(?, 4))",
                 VALUES(TEXT(id), WHOLE(settings.size), REAL(total / (double)features->n),
                        REAL(centroid_distance(&centroids))));
    features_free(&centroids);
    clustering_free(&clustering);
}

static void fit_sizes(struct study *study, const struct dictionary_identity *identity)
{
    struct sample sample = {0};
    stored_even_sample(study->database, identity->id, MOST_SIZING_CALLS, &sample);
    drop_rejected(study->database, &sample);
    struct learning learning =
        config_learning(&study->config->dictionary, preset_voices[identity->preset].kind);
    struct features features = sample_features(&sample, learning.shaping);
    for (size_t i = 0; i < COUNT_OF(sizes) && sizes[i] * LEAST_CALLS_PER_TYPE <= sample.n; i++) {
        learning.clustering.size = sizes[i];
        fit_size(study, identity->id, &features, learning.clustering);
    }
    features_free(&features);
    sample_free(&sample);
}

/* A row for each prototype; the table is later reduced to the best of each type. */
static void match_types(struct study *study, const struct dictionary *own,
                        const struct dictionary *other)
{
    for (size_t i = 0; i < own->prototypes.n; i++) {
        struct verdict match = dictionary_label_vector(other, features_vector(&own->prototypes, i),
                                                       own->prototypes.traits[i]);
        database_run(study->database, "INSERT INTO best_matches VALUES (?, ?, ?, ?, round(?, 3))",
                     VALUES(TEXT(own->id), WHOLE(own->prototype_labels[i]), TEXT(other->id),
                            WHOLE(match.label), REAL(match.similarity)));
    }
}

static void describe(struct study *study, struct lexicon *lexicon,
                     const struct dictionary_file *other, cJSON *list)
{
    const struct dictionary_identity *identity = lexicon_identity(lexicon);
    struct dictionary *newest = lexicon_newest(lexicon);
    if (!newest)
        return;
    if (other && other->preset == identity->preset &&
        other->dictionary->prototypes.shaping == newest->prototypes.shaping)
        match_types(study, newest, other->dictionary);
    dictionary_release(newest);
    fit_sizes(study, identity);

    struct message *event = lexicon_describe(lexicon);
    cJSON *json = cJSON_Parse(event->text);
    message_release(event);
    struct gallery gallery = gallery_load(study->database, lexicon);
    drop_rejected(study->database, &gallery.sample);
    gallery_describe(&gallery, study->database, json);
    gallery_add_landscape(&gallery, &study->config->dictionary, json);
    sample_free(&gallery.sample);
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
        struct lexicon *lexicon = lexicon_open(NULL, study->database, &identities[i]);
        describe(study, lexicon, other, list);
        lexicon_destroy(lexicon);
    }
    free(identities);
}
