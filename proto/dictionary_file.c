#include "proto/dictionary_file.h"

#include "config/settings.h"
#include "core/memory.h"
#include "proto/early_types_json.h"
#include "proto/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1,
    MAX_PROTOTYPES = 1000,
    MAX_NOTES = 20000,
    /* Parsing takes 80 bytes for each value, however short its text. */
    MAX_VALUES = 5 * MAX_NOTES + (14 + 2 * MAX_TRAITS) * MAX_PROTOTYPES + 4 * MAX_FILE_STEPS +
                 MAX_EARLY_VALUES + 100,
};
static const char format_name[] = "squeakd dictionary";
/* Shapings with more traits than these have them as one list. One that is left out is 0. */
static const char *const trait_names[] = {"duration", "pitch",    "rises",
                                          "falls",    "turns_up", "jumps"};
static const double max_trait = 100;

static cJSON *write_prototype(const struct dictionary *dictionary, size_t index)
{
    size_t dimensions = dictionary->prototypes.dimensions;
    cJSON *json = cJSON_CreateObject();
    json_add_whole(json, "label", (uint64_t)dictionary->prototype_labels[index]);
    const float *traits = dictionary->prototypes.traits[index].values;
    size_t n_traits = shapings[dictionary->prototypes.shaping].n_traits;
    if (n_traits > COUNT_OF(trait_names))
        cJSON_AddItemToObject(json, "traits", cJSON_CreateFloatArray(traits, (int)n_traits));
    for (size_t i = 0; n_traits <= COUNT_OF(trait_names) && i < COUNT_OF(trait_names); i++)
        if (i <= TRAIT_PITCH || traits[i] != 0)
            cJSON_AddNumberToObject(json, trait_names[i], traits[i]);
    const struct scope *scope = &dictionary->prototype_scopes[index];
    if (scope->outlier_similarity > 0)
        cJSON_AddNumberToObject(json, "outlier_similarity", scope->outlier_similarity);
    if (scope->is_in_continuum)
        cJSON_AddItemToObject(json, "centre",
                              cJSON_CreateFloatArray(scope->centre.values, (int)n_traits));
    json_add_hex(json, "levels", dictionary->prototype_levels + index * dimensions, dimensions,
                 "0123456789abcdef");
    return json;
}

/* A file has room for only so many, and the oldest labels matter least. */
static void write_notes(cJSON *notes, const struct curation *curation, int next_label)
{
    size_t n_types = curation ? curation->n_types : 0;
    for (size_t i = n_types > MAX_NOTES ? n_types - MAX_NOTES : 0; i < n_types; i++) {
        const struct type_curation *note = &curation->types[i];
        if ((!note->name[0] && !note->rejected && note->announced_as == note->label) ||
            note->label >= next_label || note->announced_as >= next_label)
            continue;
        cJSON *json = json_append_object(notes);
        json_add_whole(json, "label", (uint64_t)note->label);
        json_add_text(json, "name", note->name);
        cJSON_AddBoolToObject(json, "rejected", note->rejected);
        json_add_whole(json, "announced_as", (uint64_t)note->announced_as);
    }
}

char *dictionary_file_write(const struct dictionary *dictionary, enum preset preset,
                            const struct curation *curation, const struct export_extras *extras)
{
    cJSON *json = json_typed(format_name);
    json_add_whole(json, "format", FORMAT_VERSION);
    json_add_whole(json, "grid", (uint64_t)dictionary->grid_version);
    json_add_text(json, "preset", preset_names[preset]);
    struct shaping_kind shaping = shapings[dictionary->prototypes.shaping];
    json_add_text(json, "shaping", shaping.name);
    json_add_whole(json, "shaping_version", (uint64_t)shaping.version);
    json_add_text(json, "dictionary", dictionary->id);
    json_add_whole(json, "version", (uint64_t)dictionary->version);
    cJSON_AddBoolToObject(json, "provisional", dictionary->provisional);
    json_add_whole(json, "next_label", (uint64_t)dictionary->next_label);
    json_add_whole(json, "distinct_calls", dictionary->n_distinct_calls);
    cJSON_AddNumberToObject(json, "outlier_similarity", dictionary->outlier_similarity);
    cJSON *entries = cJSON_AddArrayToObject(json, "entries");
    for (size_t i = 0; i < dictionary->n_entries; i++) {
        cJSON *entry = json_append_object(entries);
        json_add_whole(entry, "label", (uint64_t)dictionary->entries[i].label);
        json_add_whole(entry, "calls", dictionary->entries[i].n_calls);
        if (dictionary->entries[i].standing != STANDING_UNKNOWN)
            cJSON_AddBoolToObject(entry, "stands_apart",
                                  dictionary->entries[i].standing == STANDING_APART);
        if (dictionary->entries[i].parent)
            json_add_whole(entry, "parted_from", (uint64_t)dictionary->entries[i].parent);
        if (dictionary->entries[i].parted_time_s)
            cJSON_AddNumberToObject(entry, "parted_time_s", dictionary->entries[i].parted_time_s);
    }
    write_notes(cJSON_AddArrayToObject(json, "notes"), curation, dictionary->next_label);
    cJSON *prototypes = cJSON_AddArrayToObject(json, "prototypes");
    for (size_t i = 0; i < dictionary->prototypes.n; i++)
        cJSON_AddItemToArray(prototypes, write_prototype(dictionary, i));
    if (extras && extras->steps)
        cJSON_AddRawToObject(json, "steps", extras->steps);
    if (extras && extras->early)
        json_add_early_types(json, extras->early);
    return json_finish(json);
}

static void read_traits(struct fields *fields, const cJSON *json, const char *key, size_t n_traits,
                        struct traits *traits)
{
    field_floats(fields, json, key, traits->values, n_traits, -max_trait, max_trait);
}

static struct entry read_entry(struct fields *fields, const cJSON *json, int next_label)
{
    struct entry entry = {(int)field_number(fields, json, "label", 1, next_label - 1),
                          (size_t)field_number(fields, json, "calls", 0, 1e9)};
    if (json_field(json, "stands_apart"))
        entry.standing = json_flag(json, "stands_apart") ? STANDING_APART : STANDING_CONTINUUM;
    if (json_field(json, "parted_from"))
        entry.parent = (int)field_number(fields, json, "parted_from", 1, next_label - 1);
    if (json_field(json, "parted_time_s"))
        entry.parted_time_s = field_number(fields, json, "parted_time_s", -1e11, 1e11);
    return entry;
}

static void read_prototype(struct fields *fields, const cJSON *json, struct dictionary *dictionary,
                           size_t index)
{
    int label = (int)field_number(fields, json, "label", 1, dictionary->next_label - 1);
    field_require(fields, "label", dictionary_entry(dictionary, label));
    dictionary->prototype_labels[index] = label;
    struct traits *traits = &dictionary->prototypes.traits[index];
    size_t n_traits = shapings[dictionary->prototypes.shaping].n_traits;
    if (n_traits > COUNT_OF(trait_names))
        read_traits(fields, json, "traits", n_traits, traits);
    for (size_t i = 0; n_traits <= COUNT_OF(trait_names) && i < COUNT_OF(trait_names); i++)
        if (i <= TRAIT_PITCH || json_field(json, trait_names[i]))
            traits->values[i] =
                (float)field_number(fields, json, trait_names[i], -max_trait, max_trait);
    struct scope *scope = &dictionary->prototype_scopes[index];
    if (json_field(json, "outlier_similarity"))
        scope->outlier_similarity = (float)field_number(fields, json, "outlier_similarity", 0, 1);
    scope->is_in_continuum = json_field(json, "centre");
    if (scope->is_in_continuum)
        read_traits(fields, json, "centre", n_traits, &scope->centre);
    size_t dimensions = dictionary->prototypes.dimensions;
    uint8_t *levels = dictionary->prototype_levels + index * dimensions;
    field_require(fields, "levels",
                  field_bytes(fields, json, "levels", levels, dimensions) == dimensions);
}

static void read_notes(struct fields *fields, const cJSON *notes, struct dictionary_file *file)
{
    file->edits = NEW_ARRAY(struct edit, 3 * (size_t)cJSON_GetArraySize(notes));
    const cJSON *note;
    cJSON_ArrayForEach (note, notes) {
        int last_label = file->dictionary->next_label - 1;
        struct edit edit = {.label = (int)field_number(fields, note, "label", 1, last_label)};
        int target = (int)field_number(fields, note, "announced_as", 1, last_label);
        if (json_flag(note, "rejected"))
            file->edits[file->n_edits++] =
                (struct edit){.action = ACTION_REJECT, .label = edit.label};
        if (target != edit.label)
            file->edits[file->n_edits++] =
                (struct edit){.action = ACTION_MERGE, .label = edit.label, .target = target};
        if (snprintf(edit.name, sizeof edit.name, "%s",
                     field_text(fields, note, "name", sizeof edit.name)))
            file->edits[file->n_edits++] = edit;
    }
}

static void read_steps(struct fields *fields, const cJSON *steps, struct dictionary_file *file)
{
    file->steps = NEW_ARRAY(struct type_step, (size_t)cJSON_GetArraySize(steps));
    const cJSON *step;
    cJSON_ArrayForEach (step, steps)
        file->steps[file->n_steps++] =
            (struct type_step){(int)field_number(fields, step, "from", 1, MAX_VERSION_OR_LABEL),
                               (int)field_number(fields, step, "to", 1, MAX_VERSION_OR_LABEL),
                               field_number(fields, step, "count", 1, 1e12)};
}

/* N_SHAPINGS if it is unknown. The first release wrote no version, and had only the first. */
static enum shaping read_shaping(struct fields *fields, const cJSON *json)
{
    const char *name = field_text(fields, json, "shaping", NAME_BYTES);
    double version = json_field(json, "shaping_version")
                         ? field_number(fields, json, "shaping_version", 1, 1e9)
                         : 1;
    enum shaping shaping = 0;
    while (shaping < N_SHAPINGS &&
           (strcmp(shapings[shaping].name, name) != 0 || shapings[shaping].version != version))
        shaping++;
    return shaping;
}

static struct dictionary *read_dictionary(struct fields *fields, const cJSON *json,
                                          enum shaping shaping)
{
    const cJSON *prototypes = field_list(fields, json, "prototypes", 1, MAX_PROTOTYPES);
    struct dictionary *dictionary =
        dictionary_create(shaping, (size_t)cJSON_GetArraySize(prototypes));
    snprintf(dictionary->id, sizeof dictionary->id, "%s",
             field_text(fields, json, "dictionary", sizeof dictionary->id));
    field_require(fields, "dictionary", is_dotted_name(dictionary->id, sizeof dictionary->id));
    dictionary->version = (int)field_number(fields, json, "version", 1, MAX_VERSION_OR_LABEL);
    dictionary->grid_version = (int)field_number(fields, json, "grid", 1, 1e9);
    dictionary->provisional = json_flag(json, "provisional");
    dictionary->next_label = (int)field_number(fields, json, "next_label", 2, MAX_VERSION_OR_LABEL);
    dictionary->n_distinct_calls = (size_t)field_number(fields, json, "distinct_calls", 0, 1e9);
    dictionary->outlier_similarity = (float)field_number(fields, json, "outlier_similarity", 0, 1);

    const cJSON *entries = field_list(fields, json, "entries", 1, MAX_PROTOTYPES);
    dictionary->entries = NEW_ARRAY(struct entry, (size_t)cJSON_GetArraySize(entries));
    const cJSON *item;
    cJSON_ArrayForEach (item, entries)
        dictionary->entries[dictionary->n_entries++] =
            read_entry(fields, item, dictionary->next_label);
    size_t index = 0;
    cJSON_ArrayForEach (item, prototypes)
        read_prototype(fields, item, dictionary, index++);
    dictionary_apply_levels(dictionary);
    return dictionary;
}

static bool read_file(const cJSON *json, struct dictionary_file *file, struct error *error)
{
    if (!json_text(json, "type") || strcmp(json_text(json, "type"), format_name) != 0)
        return error_set(error, "not a dictionary exported by squeakd");
    if (json_number(json, "format") != FORMAT_VERSION)
        return error_set(error, "the dictionary is in a format that this squeakd does not know");
    struct fields fields = {0};
    enum shaping shaping = read_shaping(&fields, json);
    if (shaping == N_SHAPINGS && !fields.bad)
        return error_set(
            error, "the dictionary shapes its patches in a way that this squeakd does not know; "
                   "it was learned by a newer one");
    file->preset = (enum preset)field_choice(&fields, json, "preset", preset_names);
    file->dictionary = read_dictionary(&fields, json, fields.bad ? SHAPING_PLAIN : shaping);
    read_notes(&fields, field_list(&fields, json, "notes", 0, MAX_NOTES), file);
    if (json_field(json, "steps"))
        read_steps(&fields, field_list(&fields, json, "steps", 0, MAX_FILE_STEPS), file);
    file->early = field_early_types(&fields, json, file->dictionary->next_label);
    return !fields.bad ||
           error_set(error, "the dictionary is damaged: \"%s\" is missing or wrong", fields.bad);
}

bool dictionary_file_read(const char *text, struct dictionary_file *file, struct error *error)
{
    *file = (struct dictionary_file){0};
    if (json_count_values(text) > MAX_VALUES)
        return error_set(error, "not a dictionary exported by squeakd, which has at most %d values",
                         MAX_VALUES);
    cJSON *json = cJSON_ParseWithOpts(text, NULL, true);
    bool valid = read_file(json, file, error);
    cJSON_Delete(json);
    if (!valid)
        dictionary_file_free(file);
    return valid;
}

void dictionary_file_free(struct dictionary_file *file)
{
    dictionary_release(file->dictionary);
    free(file->edits);
    free(file->steps);
    free(file->early);
    *file = (struct dictionary_file){0};
}
