#include "daemon/app/store_config.h"

#include "config/parse.h"
#include "daemon/analysis/plan.h"
#include "daemon/store/open.h"
#include "daemon/store/progress.h"
#include "daemon/store/recordings.h"

#include <stdlib.h>

/* A daemon's store has no plan, so its latest recording tells. NULL if there is none. */
static cJSON *stored_settings(struct database *database)
{
    if (!stored_is_live(database))
        return stored_plan(database);
    char *text = stored_latest_settings(database);
    cJSON *settings = text ? cJSON_Parse(text) : NULL;
    free(text);
    return settings;
}

/* Whether a run kept maps or learned types does not bind a later command that is asked for them. */
static bool is_inherited(const char *key)
{
    return (strncmp(key, "dictionary.", strlen("dictionary.")) == 0 ||
            strncmp(key, "map.", strlen("map.")) == 0) &&
           strcmp(strchr(key, '.'), ".enabled") != 0;
}

/* A setting that this release does not take is left out, or the store could never be read. */
static struct config *load_over(const cJSON *settings, struct config_sources sources,
                                enum config_search search, struct error *error)
{
    struct config *trial = config_create();
    struct paths inherited = {0};
    const cJSON *item;
    cJSON_ArrayForEach (item, settings) {
        if (!item->string || !cJSON_IsString(item) || !is_inherited(item->string))
            continue;
        char *assignment = memory_format("%s=%s", item->string, item->valuestring);
        if (config_assign(trial, assignment, &(struct error){""}))
            paths_append(&inherited, assignment);
        free(assignment);
    }
    config_destroy(trial);
    sources.inherited = inherited.items;
    sources.n_inherited = inherited.n;
    struct config *config = config_load(&sources, search, error);
    paths_free(&inherited);
    return config;
}

struct config *config_load_for_store(const struct config_sources *sources,
                                     enum config_search search, const char *folder,
                                     struct error *error)
{
    struct config *own = folder ? NULL : config_load(sources, search, error);
    if (!folder && !own)
        return NULL;
    struct database *database =
        database_open_to_read(folder ? folder : own->state_dir, &(struct error){""});
    cJSON *settings = database ? stored_settings(database) : NULL;
    database_close(database);
    config_destroy(own);

    struct config *config = load_over(settings, *sources, search, error);
    cJSON_Delete(settings);
    return config;
}
