#include "daemon/study/imitation.h"

#include "core/stats/rarefaction.h"
#include "daemon/dictionary/import.h"
#include "daemon/store/patches.h"
#include "daemon/study/batches.h"
#include "daemon/system/log.h"

#include <stdlib.h>

/* Drops rejected prototypes, and gives each of the others the label that it is announced as. */
static void apply_edits(struct dictionary *dictionary, const struct curation *curation)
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
}

/* Returns the number of types if none has this label. */
static size_t find_type(const struct tutor_dictionary *tutor, int label)
{
    size_t type = 0;
    while (type < tutor->usage.n_types && tutor->types[type].label != label)
        type++;
    return type;
}

static void count_types(struct tutor_dictionary *tutor, const struct curation *curation)
{
    const struct dictionary *dictionary = tutor->dictionary;
    tutor->types = NEW_ARRAY(struct type_curation, dictionary->n_entries);
    tutor->usage.shares = NEW_ARRAY(double, dictionary->n_entries);
    double total = 0;
    for (size_t i = 0; i < dictionary->n_entries; i++) {
        struct type_curation own = curation_of_type(curation, dictionary->entries[i].label);
        if (own.rejected)
            continue;
        size_t type = find_type(tutor, own.label);
        if (type == tutor->usage.n_types)
            tutor->types[tutor->usage.n_types++] = own;
        tutor->usage.shares[type] += (double)dictionary->entries[i].n_calls;
        total += (double)dictionary->entries[i].n_calls;
    }
    for (size_t type = 0; type < tutor->usage.n_types; type++)
        tutor->usage.shares[type] /= total;
}

static void count_steps(struct tutor_dictionary *tutor, const struct dictionary_file *file)
{
    size_t n = tutor->usage.n_types;
    tutor->usage.step_shares = NEW_ARRAY(double, n *n);
    double total = 0;
    for (size_t i = 0; i < file->n_steps; i++) {
        size_t from = find_type(tutor, file->steps[i].from);
        size_t to = find_type(tutor, file->steps[i].to);
        if (from == n || to == n)
            continue;
        tutor->usage.step_shares[from * n + to] += file->steps[i].count;
        total += file->steps[i].count;
    }
    tutor->has_order = total > 0;
    for (size_t i = 0; tutor->has_order && i < n * n; i++)
        tutor->usage.step_shares[i] /= total;
}

bool imitation_read(const char *path, struct tutor_dictionary *tutor, struct error *error)
{
    struct dictionary_file file;
    if (!import_read(path, &file, error))
        return false;
    *tutor = (struct tutor_dictionary){
        .path = path, .dictionary = dictionary_retain(file.dictionary), .preset = file.preset};
    struct curation curation = curation_derive(file.edits, file.n_edits, NULL, 0);
    apply_edits(tutor->dictionary, &curation);
    count_types(tutor, &curation);
    curation_free(&curation);
    count_steps(tutor, &file);
    if (!file.n_steps)
        log_warning("%s does not say in what order its types came, so sequence has no score; "
                    "export it again",
                    path);
    dictionary_file_free(&file);
    return tutor->dictionary->prototypes.n ||
           error_set(error, "all the types of %.500s are rejected", path);
}

void imitation_free(struct tutor_dictionary *tutor)
{
    dictionary_release(tutor->dictionary);
    free(tutor->types);
    free(tutor->usage.shares);
    free(tutor->usage.step_shares);
}

/* Returns the prototypes as another shaping would have made them, from the means of their calls. */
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

static void match_prototypes(struct database *database, const struct tutor_dictionary *tutor,
                             const struct dictionary *own, const struct features *prototypes)
{
    for (size_t i = 0; i < prototypes->n; i++) {
        struct type_match match = dictionary_label_vector(
            tutor->dictionary, features_vector(prototypes, i), prototypes->traits[i]);
        size_t type = find_type(tutor, match.label);
        database_run(database,
                     "INSERT INTO prototype_matches "
                     "  (dictionary, label, other_dictionary, other_label, similarity, other_name) "
                     "VALUES (?1, coalesce((SELECT announced_as FROM types "
                     "  WHERE dictionary = ?1 AND label = ?2), ?2), ?3, ?4, round(?5, 3), ?6)",
                     VALUES(TEXT(own->id), WHOLE(own->prototype_labels[i]),
                            TEXT(tutor->dictionary->id), WHOLE(match.label), REAL(match.similarity),
                            TEXT(type < tutor->usage.n_types ? tutor->types[type].name : NULL)));
    }
}

void imitation_match(struct database *database, const struct tutor_dictionary *tutor,
                     struct live_dictionary *live, const struct gallery *gallery)
{
    struct dictionary *own = live_dictionary_newest(live);
    enum shaping shaping = tutor->dictionary->prototypes.shaping;
    if (tutor->preset == gallery->identity->preset &&
        tutor->dictionary->grid_version == own->grid_version) {
        struct features reshaped = {0};
        if (shaping != own->prototypes.shaping)
            reshaped = reshape(own, &gallery->training_set, shaping);
        match_prototypes(database, tutor, own, reshaped.n ? &reshaped : &own->prototypes);
        features_free(&reshaped);
    }
    dictionary_release(own);
}

struct pupil {
    size_t batch; /* any batch of the pupil's */
    struct pupil_call *calls;
    size_t n_calls, capacity;
};

struct pupils {
    struct pupil *items;
    size_t n, capacity;
};

/* The calls must come pupil by pupil. */
static void add_pupil_call(struct pupils *pupils, size_t batch, struct pupil_call call)
{
    if (!pupils->n || pupils->items[pupils->n - 1].batch != batch) {
        RESERVE(pupils->items, pupils->capacity, pupils->n + 1);
        pupils->items[pupils->n++] = (struct pupil){.batch = batch};
    }
    struct pupil *pupil = &pupils->items[pupils->n - 1];
    RESERVE(pupil->calls, pupil->capacity, pupil->n_calls + 1);
    pupil->calls[pupil->n_calls++] = call;
}

/* Gives each call the tutor's nearest type. If an animal sings, only its song is kept. Returns
 * whether any call could be compared. */
static bool read_pupils(struct database *database, const struct tutor_dictionary *tutor,
                        struct pupils *pupils)
{
    sqlite3_stmt *rows = database_query(
        database,
        "WITH owners AS MATERIALIZED ("
        "  SELECT batch, min(batch) OVER (PARTITION BY \"group\", animal) AS first_batch, "
        "    (\"group\", animal) IN (SELECT \"group\", animal FROM bouts WHERE is_song) AS sings "
        "  FROM batches WHERE dictionary IN (SELECT dictionary FROM prototype_matches)) "
        "SELECT " PATCH_COLUMNS_SQL ", first_batch, previous_batch NOT NULL, is_song OR NOT sings "
        "FROM batched_calls AS calls CROSS JOIN owners USING (batch) CROSS JOIN bouts USING (bout) "
        "CROSS JOIN patches USING (call) WHERE grid = ? ORDER BY calls.bout, calls.onset_s",
        VALUES(WHOLE(tutor->dictionary->grid_version)));
    bool has_calls = false;
    for (struct patch patch; database_row(database, rows); has_calls = true) {
        if (!row_whole(rows, N_PATCH_COLUMNS_SQL + 2) || !row_patch(database, rows, &patch))
            continue;
        struct type_match match = dictionary_label(tutor->dictionary, &patch);
        struct pupil_call call = {find_type(tutor, match.label), match.similarity,
                                  row_whole(rows, N_PATCH_COLUMNS_SQL + 1)};
        if (call.type < tutor->usage.n_types)
            add_pupil_call(pupils, row_whole(rows, N_PATCH_COLUMNS_SQL), call);
    }
    return has_calls;
}

bool imitation_score(struct database *database, const struct tutor_dictionary *tutor,
                     struct error *error)
{
    struct pupils pupils = {0};
    bool has_calls = read_pupils(database, tutor, &pupils);
    size_t length = 0;
    for (size_t i = 0; i < pupils.n; i++)
        length = rarefaction_length(length, pupils.items[i].n_calls, MIN_LIKENESS_CALLS);
    for (size_t i = 0; i < pupils.n; i++) {
        const struct pupil *pupil = &pupils.items[i];
        struct likeness found = likeness_of(&tutor->usage, pupil->calls, pupil->n_calls, length);
        struct rarefied_sample sample = {pupil->batch, pupil->n_calls, length};
        rarefied_save(database, sample, "sound", found.sound);
        if (tutor->has_order)
            rarefied_save(database, sample, "sequence", found.sequence);
        free(pupil->calls);
    }
    free(pupils.items);
    return !database_check(database, error) &&
           (has_calls ||
            error_set(error, "%s has another preset, or other patches, than these calls",
                      tutor->path));
}
