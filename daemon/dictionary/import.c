#include "daemon/dictionary/import.h"

#include "daemon/dictionary/early.h"
#include "daemon/dictionary/edits.h"
#include "daemon/system/files.h"

#include <stdlib.h>
#include <string.h>

bool import_read(const char *path, struct dictionary_file *file, struct error *error)
{
    *file = (struct dictionary_file){0};
    char *text = file_read(path, MAX_DICTIONARY_BYTES, NULL, error);
    bool valid =
        text && (dictionary_file_read(text, file, error) || error_prefix(error, "%s", path));
    free(text);
    return valid;
}

bool import_check_grid(const struct dictionary *dictionary, struct error *error)
{
    return dictionary->grid_version == GRID_VERSION ||
           error_set(error,
                     "%s was learned on patches that were drawn in another way (version %d, and "
                     "this squeakd draws %d), so it cannot label new calls",
                     dictionary->id, dictionary->grid_version, GRID_VERSION);
}

static bool read_for_cage(const struct cage_config *cage, struct dictionary_file *file,
                          struct error *error)
{
    if (cage->import_text ? !dictionary_file_read(cage->import_text, file, error)
                          : !import_read(cage->import, file, error))
        return false;
    if ((int)file->preset != cage->preset)
        return error_set(error, "%.500s is a dictionary for the preset %s, and not %s",
                         cage->import, preset_names[file->preset], preset_names[cage->preset]);
    return import_check_grid(file->dictionary, error) || error_prefix(error, "%s", cage->import);
}

/* A version that is here already is left alone, with the edits made since. */
static bool take_in(struct live_dictionary *live, const struct dictionary_file *file,
                    struct error *error)
{
    struct dictionary *known = live_dictionary_newest(live);
    int known_version = known ? known->version : 0;
    bool covers_known = !known || file->dictionary->next_label >= known->next_label;
    dictionary_release(known);
    if (file->dictionary->version == known_version)
        return true;
    if (file->dictionary->version < known_version || !covers_known)
        return error_set(error, "this store already has version %d of %s, and the file has %d",
                         known_version, file->dictionary->id, file->dictionary->version);
    live_dictionary_adopt(live, file->dictionary);
    live_dictionary_take_edits(live, IMPORT_ACTION, file->edits, file->n_edits);
    return true;
}

struct model_file *import_read_model(struct cage_config *cage, struct error *error)
{
    char *text = cage->model_text ? memory_text(cage->model_text)
                                  : file_read(cage->model, MAX_MODEL_BYTES, NULL, error);
    if (!text)
        return NULL;
    struct model_file *file = model_file_read(text, error);
    free(text);
    if (file && model_file_fits(file, cage, error) &&
        (!file->types.dictionary || import_check_grid(file->types.dictionary, error))) {
        memcpy(cage->model_checksum, file->checksum, sizeof file->checksum);
        cage->model_only_labels = file->model.kind == MODEL_DEFAULT;
        return file;
    }
    error_prepend(error, "%.500s", cage->model);
    model_file_destroy(file);
    return NULL;
}

bool import_check(struct cage_config *cage, struct error *error)
{
    struct dictionary_file file = {0};
    struct model_file *model = NULL;
    bool valid = (!cage->import[0] || read_for_cage(cage, &file, error)) &&
                 (!cage->model[0] || (model = import_read_model(cage, error)));
    model_file_destroy(model);
    dictionary_file_free(&file);
    return valid;
}

struct live_dictionary *import_file(struct dictionary_registry *registry,
                                    const struct dictionary_file *file, struct error *error)
{
    struct dictionary_identity identity = {.preset = file->preset, .imported = true};
    memcpy(identity.id, file->dictionary->id, sizeof identity.id);
    memcpy(identity.name, file->dictionary->id, sizeof identity.name);
    struct live_dictionary *live = dictionary_registry_get(registry, &identity, error);
    if (!live || !take_in(live, file, error))
        return NULL;
    early_import(live, file->early);
    return live;
}

struct live_dictionary *import_for_cage(struct dictionary_registry *registry,
                                        const struct cage_config *cage, struct error *error)
{
    struct dictionary_file file;
    struct live_dictionary *live =
        read_for_cage(cage, &file, error) ? import_file(registry, &file, error) : NULL;
    dictionary_file_free(&file);
    return live;
}
