#include "daemon/analysis/plan.h"

#include "config/settings.h"
#include "core/text.h"
#include "daemon/analysis/file_cages.h"
#include "daemon/dictionary/import.h"
#include "daemon/store/open.h"
#include "daemon/store/progress.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <stddef.h>
#include <stdlib.h>

const char *const plan_options[] = {
    "preset",         "segments",    "channel",    "sync-channel", "sync-bit",
    "time-expansion", "table-times", "dictionary", "model",        NULL};

#define AT(field) offsetof(struct reading_options, field)
static const struct setting reading_settings[] = {
    {"segments", SETTING_FLAG, AT(uses_segments)},
    {"channel", SETTING_WHOLE, AT(channel), .min = 1, .max = MAX_CHANNELS, .zero_word = "all"},
    {"sync-channel", SETTING_WHOLE, AT(sync.channel), .min = 1, .max = MAX_CHANNELS,
     .zero_word = "off"},
    {"sync-bit", SETTING_FLAG, AT(sync.in_lowest_bit)},
    {"time-expansion", SETTING_NUMBER, AT(time_expansion), .min = 1, .max = 100,
     .zero_word = "auto"},
};
#undef AT

/* NULL takes the key away. */
static void put(cJSON *plan, const char *key, const char *text)
{
    cJSON_DeleteItemFromObjectCaseSensitive(plan, key);
    if (text)
        cJSON_AddStringToObject(plan, key, text);
}

static void remove_keys(cJSON *plan, const char *prefix)
{
    for (cJSON *item = plan->child, *next; item; item = next) {
        next = item->next;
        if (text_starts_with(item->string, prefix))
            cJSON_Delete(cJSON_DetachItemViaPointer(plan, item));
    }
}

cJSON *plan_read(const char *folder, struct error *error)
{
    if (!folder || store_is_blank(folder))
        return cJSON_CreateObject();
    struct database *database = database_open_to_read(folder, error);
    cJSON *plan = database ? stored_plan(database) : NULL;
    if (database && database_finish(database, error))
        return plan;
    cJSON_Delete(plan);
    return NULL;
}

/* One of the two files that a plan can hold. */
struct held_file {
    const char *key, *text_key;
    size_t max_bytes;
};

static const struct held_file model_file = {"model", "model-text", MAX_MODEL_BYTES};
static const struct held_file dictionary_file = {"dictionary", "dictionary-text",
                                                 MAX_DICTIONARY_BYTES};

static void forget_file(cJSON *plan, const struct held_file *file)
{
    put(plan, file->key, NULL);
    put(plan, file->text_key, NULL);
}

/* Reads a file that is given, or that the plan knows only by its path. */
static bool hold_file(cJSON *plan, const cJSON *given, const struct held_file *file,
                      struct error *error)
{
    const char *typed = json_text(given, file->key);
    if (typed) {
        forget_file(plan, file);
        char *path = path_absolute(typed);
        put(plan, file->key, strcmp(typed, "none") != 0 ? path : NULL);
        free(path);
    }
    const char *path = json_text(plan, file->key);
    if (!path || json_text(plan, file->text_key))
        return true;
    char *text = file_read(path, file->max_bytes, NULL, error);
    put(plan, file->text_key, text);
    free(text);
    return json_text(plan, file->text_key) ||
           (!typed &&
            error_prefix(error, "the result needs the --%s that it was made with", file->key));
}

/* Writes the preset of the plan's dictionary file, if it has one. */
static bool find_dictionary_preset(const cJSON *plan, const char **preset, struct error *error)
{
    const char *text = json_text(plan, dictionary_file.text_key);
    struct dictionary_file file = {0};
    bool valid = !text || dictionary_file_read(text, &file, error) ||
                 error_prefix(error, "%s", json_text(plan, dictionary_file.key));
    *preset = text && valid ? preset_names[file.preset] : *preset;
    dictionary_file_free(&file);
    return valid;
}

/* A model works only with the detection settings that it was trained with. */
static bool follow_model(cJSON *plan, const char **preset, struct error *error)
{
    const char *text = json_text(plan, model_file.text_key);
    struct model_file *model = text ? model_file_read(text, error) : NULL;
    if (!model)
        return !text || error_prefix(error, "%s", json_text(plan, model_file.key));
    *preset = preset_names[model->preset];
    for (size_t i = 0; i < N_MODEL_SETTINGS; i++) {
        char *key = memory_format("detection.%s", model_setting_keys[i]);
        char *value = memory_format("%.10g", model->detection[i]);
        bool is_auto = model->detection[i] == 0 &&
                       section_setting(detection_section, model_setting_keys[i])->zero_word;
        put(plan, key, is_auto ? "auto" : value);
        free(value);
        free(key);
    }
    model_file_destroy(model);
    return true;
}

static bool take_files(cJSON *plan, const cJSON *given, const char **preset, struct error *error)
{
    return hold_file(plan, given, &dictionary_file, error) &&
           hold_file(plan, given, &model_file, error) &&
           find_dictionary_preset(plan, preset, error) && follow_model(plan, preset, error);
}

bool plan_amend(cJSON *plan, const cJSON *given, struct error *error)
{
    /* The given files are first read by themselves, since their preset decides what else stays. */
    cJSON *own = cJSON_CreateObject();
    const char *preset = NULL;
    bool valid = take_files(own, given, &preset, error);
    preset = json_text(given, "preset") ? json_text(given, "preset") : preset;
    if (preset && json_text(plan, "preset") && strcasecmp(preset, json_text(plan, "preset")) != 0) {
        forget_file(plan, &model_file);
        forget_file(plan, &dictionary_file);
        remove_keys(plan, "detection.");
    }
    const cJSON *item;
    cJSON_ArrayForEach (item, given)
        put(plan, item->string, item->valuestring);
    const struct held_file *files[] = {&model_file, &dictionary_file};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (json_text(given, files[i]->key))
            forget_file(plan, files[i]);
    cJSON_ArrayForEach (item, own)
        put(plan, item->string, item->valuestring);
    if (preset)
        put(plan, "preset", preset);
    cJSON_Delete(own);
    return valid && take_files(plan, NULL, &(const char *){NULL}, error);
}

struct paths plan_assignments(const cJSON *plan)
{
    struct paths assignments = {0};
    const cJSON *item;
    cJSON_ArrayForEach (item, plan)
        if (strchr(item->string, '.')) {
            RESERVE(assignments.items, assignments.capacity, assignments.n + 1);
            assignments.items[assignments.n++] =
                memory_format("%s=%s", item->string, item->valuestring);
        }
    return assignments;
}

/* What is at its default is left out, so that it follows the defaults of a later release. */
void plan_note_settings(cJSON *plan, const struct config *config, const struct cage_config *cage)
{
    struct config *defaults = config_create();
    defaults->detection = detection_overrides_of(&preset_detectors[cage->preset]);
    struct config own = *config;
    own.detection = detection_overrides_of(&cage->detector);
    for (const struct section *section = sections; section->name; section++)
        for (const struct setting *setting = section->settings;
             (section->shapes_results || section == detection_section) && setting->key; setting++) {
            char value[TEXT_BYTES], usual[TEXT_BYTES];
            setting_value(setting, (const char *)&own + section->offset, value, sizeof value);
            setting_value(setting, (const char *)defaults + section->offset, usual, sizeof usual);
            char *key = memory_format("%s.%s", section->name, setting->key);
            put(plan, key, strcmp(value, usual) != 0 ? value : NULL);
            free(key);
        }
    put(plan, "preset", preset_names[cage->preset]);
    config_destroy(defaults);
}

bool plan_reading_options(const cJSON *plan, struct reading_options *options, struct error *error)
{
    *options = (struct reading_options){0};
    for (size_t i = 0; i < COUNT_OF(reading_settings); i++) {
        const char *text = json_text(plan, reading_settings[i].key);
        struct error cause;
        if (text && !setting_parse(&reading_settings[i], text, options, &cause))
            return error_set(error, "--%.700s", cause.message);
    }
    return table_times_parse(json_text(plan, "table-times"), &options->table_times, error);
}

bool plan_cage(const cJSON *plan, const struct config *config, struct cage_config *cage,
               struct error *error)
{
    *cage = cage_config_default(DEFAULT_FILE_CAGE);
    const char *const keys[][2] = {
        {"preset", "preset"}, {"import", dictionary_file.key}, {"model", model_file.key}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *text = json_text(plan, keys[i][1]);
        if (text && !setting_parse(section_setting(cage_section, keys[i][0]), text, cage, error))
            return false;
    }
    cage->import_text = json_text(plan, dictionary_file.text_key);
    cage->model_text = json_text(plan, model_file.text_key);
    cage->has_dictionary_per_animal = preset_detectors[cage->preset].kind == CALL_SONG;
    return cage_config_resolve(cage, config, error) && import_check(cage, error);
}

static bool is_assigned(const char *key, const char *const *assignments, size_t n_assignments)
{
    for (size_t i = 0; i < n_assignments; i++)
        if (strncasecmp(assignments[i], key, strlen(key)) == 0 &&
            strchr("= ", assignments[i][strlen(key)]))
            return true;
    return false;
}

bool plan_check_alike(const cJSON *plan, const cJSON *other, const char *const *assignments,
                      size_t n_assignments, struct error *error)
{
    const char *text = json_text(plan, dictionary_file.text_key);
    const char *others = json_text(other, dictionary_file.text_key);
    if (!json_text(plan, dictionary_file.key) != !json_text(other, dictionary_file.key) ||
        (text && others && strcmp(text, others) != 0))
        return error_set(error, "they were not made with the same --dictionary");
    const cJSON *both[] = {plan, other};
    for (size_t i = 0; i < COUNT_OF(both); i++)
        for (const cJSON *item = both[i]->child; item; item = item->next) {
            const char *key = item->string, *value = json_text(plan, key);
            bool is_learnings =
                text_starts_with(key, "dictionary.") || text_starts_with(key, "map.");
            if ((is_learnings ? !is_assigned(key, assignments, n_assignments)
                              : text_starts_with(key, "rack.")) &&
                !cJSON_Compare(item, json_field(both[!i], key), true))
                return error_set(error, "it was made with %s%s%s%s", value ? key : "the default ",
                                 value ? " = " : key, value ? value : "",
                                 is_learnings ? "; --set chooses that for all" : "");
        }
    return true;
}

char *plan_describe(const cJSON *plan)
{
    sqlite3_str *words = sqlite3_str_new(NULL);
    const cJSON *item;
    cJSON_ArrayForEach (item, plan) {
        const char *key = item->string, *value = item->valuestring;
        if (strstr(key, "-text"))
            continue;
        if (strchr(key, '.'))
            sqlite3_str_appendf(words, " --set %s=%s", key, value);
        else
            sqlite3_str_appendf(words, strcmp(value, "yes") ? " --%s %s" : " --%s", key, value);
    }
    char *text = memory_text(sqlite3_str_length(words) ? sqlite3_str_value(words) : "");
    sqlite3_free(sqlite3_str_finish(words));
    return text;
}
