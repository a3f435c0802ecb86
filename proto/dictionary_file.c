#include "proto/dictionary_file.h"

#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1,
    MOST_PROTOTYPES = 1000,
    MOST_LABELS = 100000,
};
static const char format_name[] = "squeakd dictionary";
static const char *const shaping_names[] = {"whistle", "song", "plain", NULL};
static const char hex_digits[] = "0123456789abcdef";

static cJSON *write_prototype(const struct dictionary *dictionary, size_t index)
{
    size_t dimensions = dictionary->prototypes.dimensions;
    char *levels = NEW_ARRAY(char, 2 * dimensions + 1);
    for (size_t i = 0; i < dimensions; i++) {
        uint8_t level = dictionary->prototype_levels[index * dimensions + i];
        levels[2 * i] = hex_digits[level / 16];
        levels[2 * i + 1] = hex_digits[level % 16];
    }
    cJSON *json = cJSON_CreateObject();
    json_add_whole(json, "label", (uint64_t)dictionary->prototype_labels[index]);
    cJSON_AddNumberToObject(json, "duration", dictionary->prototypes.traits[index].duration);
    cJSON_AddNumberToObject(json, "pitch", dictionary->prototypes.traits[index].pitch);
    json_add_text(json, "levels", levels);
    free(levels);
    return json;
}

static void write_notes(cJSON *notes, const struct curation *curation)
{
    for (int label = 1; curation && label < curation->next_label; label++) {
        const struct note *note = &curation->notes[label];
        if (!note->name[0] && !note->rejected && note->announced_as == label)
            continue;
        cJSON *json = cJSON_CreateObject();
        json_add_whole(json, "label", (uint64_t)label);
        json_add_text(json, "name", note->name);
        cJSON_AddBoolToObject(json, "rejected", note->rejected);
        json_add_whole(json, "announced_as", (uint64_t)note->announced_as);
        cJSON_AddItemToArray(notes, json);
    }
}

char *dictionary_file_write(const struct dictionary *dictionary, enum preset preset,
                            const struct curation *curation)
{
    cJSON *json = json_typed(format_name);
    json_add_whole(json, "format", FORMAT_VERSION);
    json_add_whole(json, "grid", GRID_VERSION);
    json_add_text(json, "preset", preset_names[preset]);
    json_add_text(json, "shaping", shaping_names[dictionary->prototypes.shaping]);
    json_add_text(json, "dictionary", dictionary->id);
    json_add_whole(json, "version", (uint64_t)dictionary->version);
    cJSON_AddBoolToObject(json, "provisional", dictionary->provisional);
    json_add_whole(json, "next_label", (uint64_t)dictionary->next_label);
    json_add_whole(json, "distinct_calls", dictionary->n_distinct_calls);
    cJSON_AddNumberToObject(json, "outlier_similarity", dictionary->outlier_similarity);
    cJSON *entries = cJSON_AddArrayToObject(json, "entries");
    for (size_t i = 0; i < dictionary->n_entries; i++) {
        cJSON *entry = cJSON_CreateObject();
        json_add_whole(entry, "label", (uint64_t)dictionary->entries[i].label);
        json_add_whole(entry, "calls", dictionary->entries[i].n_calls);
        cJSON_AddItemToArray(entries, entry);
    }
    write_notes(cJSON_AddArrayToObject(json, "notes"), curation);
    cJSON *prototypes = cJSON_AddArrayToObject(json, "prototypes");
    for (size_t i = 0; i < dictionary->prototypes.n; i++)
        cJSON_AddItemToArray(prototypes, write_prototype(dictionary, i));
    return json_finish(json);
}

/* Collects the first field that is wrong, and meanwhile gives values that are safe to use. */
struct reader {
    const char *bad_field;
};

static double number(struct reader *reader, const cJSON *json, const char *key, double least,
                     double most)
{
    double value = json_number(json, key);
    if (value >= least && value <= most)
        return value;
    reader->bad_field = reader->bad_field ? reader->bad_field : key;
    return least;
}

static int choice(struct reader *reader, const cJSON *json, const char *key,
                  const char *const *names)
{
    for (int i = 0; json_text(json, key) && names[i]; i++)
        if (strcmp(json_text(json, key), names[i]) == 0)
            return i;
    reader->bad_field = key;
    return 0;
}

/* NULL unless it is a list of a size in this range. */
static const cJSON *list(struct reader *reader, const cJSON *json, const char *key, int least,
                         int most)
{
    const cJSON *items = json_field(json, key);
    if (cJSON_IsArray(items) && cJSON_GetArraySize(items) >= least &&
        cJSON_GetArraySize(items) <= most)
        return items;
    reader->bad_field = key;
    return NULL;
}

static void read_prototype(struct reader *reader, const cJSON *json, struct dictionary *dictionary,
                           size_t index)
{
    int label = (int)number(reader, json, "label", 1, dictionary->next_label - 1);
    if (!dictionary_entry(dictionary, label))
        reader->bad_field = "label";
    dictionary->prototype_labels[index] = label;
    dictionary->prototypes.traits[index] =
        (struct traits){(float)number(reader, json, "duration", -100, 100),
                        (float)number(reader, json, "pitch", -100, 100)};
    size_t dimensions = dictionary->prototypes.dimensions;
    const char *levels = json_text(json, "levels");
    if (!levels || strlen(levels) != 2 * dimensions || levels[strspn(levels, hex_digits)]) {
        reader->bad_field = "levels";
        return;
    }
    for (size_t i = 0; i < dimensions; i++)
        dictionary->prototype_levels[index * dimensions + i] =
            (uint8_t)strtoul((char[]){levels[2 * i], levels[2 * i + 1], '\0'}, NULL, 16);
}

static void read_notes(struct reader *reader, const cJSON *notes, struct dictionary_file *file)
{
    file->edits = NEW_ARRAY(struct edit, 3 * (size_t)cJSON_GetArraySize(notes));
    const cJSON *note;
    cJSON_ArrayForEach (note, notes) {
        int last_label = file->dictionary->next_label - 1;
        struct edit edit = {.label = (int)number(reader, note, "label", 1, last_label)};
        int target = (int)number(reader, note, "announced_as", 1, last_label);
        if (json_flag(note, "rejected"))
            file->edits[file->n_edits++] = (struct edit){.action = ACTION_REJECT, edit.label};
        if (target != edit.label)
            file->edits[file->n_edits++] =
                (struct edit){.action = ACTION_MERGE, edit.label, target};
        const char *name = json_text(note, "name");
        if (!name || snprintf(edit.name, sizeof edit.name, "%s", name) >= (int)sizeof edit.name)
            reader->bad_field = "name";
        else if (name[0])
            file->edits[file->n_edits++] = edit;
    }
}

static struct dictionary *read_dictionary(struct reader *reader, const cJSON *json)
{
    const cJSON *prototypes = list(reader, json, "prototypes", 1, MOST_PROTOTYPES);
    struct dictionary *dictionary =
        dictionary_create((enum shaping)choice(reader, json, "shaping", shaping_names),
                          (size_t)cJSON_GetArraySize(prototypes));
    const char *id = json_text(json, "dictionary");
    if (!id || !id[0] || !utf8_is_valid(id) ||
        snprintf(dictionary->id, sizeof dictionary->id, "%s", id) >= (int)sizeof dictionary->id)
        reader->bad_field = "dictionary";
    dictionary->version = (int)number(reader, json, "version", 1, 1e9);
    dictionary->provisional = json_flag(json, "provisional");
    dictionary->next_label = (int)number(reader, json, "next_label", 2, MOST_LABELS);
    dictionary->n_distinct_calls = (size_t)number(reader, json, "distinct_calls", 0, 1e9);
    dictionary->outlier_similarity = (float)number(reader, json, "outlier_similarity", 0, 1);

    const cJSON *entries = list(reader, json, "entries", 1, MOST_PROTOTYPES);
    dictionary->entries = NEW_ARRAY(struct entry, (size_t)cJSON_GetArraySize(entries));
    const cJSON *item;
    cJSON_ArrayForEach (item, entries)
        dictionary->entries[dictionary->n_entries++] =
            (struct entry){(int)number(reader, item, "label", 1, dictionary->next_label - 1),
                           (size_t)number(reader, item, "calls", 0, 1e9)};
    size_t index = 0;
    cJSON_ArrayForEach (item, prototypes)
        read_prototype(reader, item, dictionary, index++);
    dictionary_apply_levels(dictionary);
    return dictionary;
}

static bool read_file(const cJSON *json, struct dictionary_file *file, struct error *error)
{
    if (!json_text(json, "type") || strcmp(json_text(json, "type"), format_name) != 0)
        return error_set(error, "not a dictionary exported by squeakd");
    if (json_number(json, "format") != FORMAT_VERSION || json_number(json, "grid") != GRID_VERSION)
        return error_set(error, "the dictionary is in a format that this squeakd does not know");
    struct reader reader = {0};
    file->preset = (enum preset)choice(&reader, json, "preset", preset_names);
    file->dictionary = read_dictionary(&reader, json);
    read_notes(&reader, list(&reader, json, "notes", 0, MOST_PROTOTYPES), file);
    return !reader.bad_field ||
           error_set(error, "the dictionary is damaged: \"%s\" is missing or wrong",
                     reader.bad_field);
}

bool dictionary_file_read(const char *text, struct dictionary_file *file, struct error *error)
{
    *file = (struct dictionary_file){0};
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
    *file = (struct dictionary_file){0};
}
