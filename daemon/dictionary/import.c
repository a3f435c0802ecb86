#include "daemon/dictionary/import.h"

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
    if (!import_read(cage->import, file, error))
        return false;
    if ((int)file->preset != cage->preset)
        return error_set(error, "%.500s is a dictionary for the preset %s, and not %s",
                         cage->import, preset_names[file->preset], preset_names[cage->preset]);
    return import_check_grid(file->dictionary, error) || error_prefix(error, "%s", cage->import);
}

bool import_check(const struct cage_config *cage, struct error *error)
{
    struct dictionary_file file = {0};
    bool valid = !cage->import[0] || read_for_cage(cage, &file, error);
    dictionary_file_free(&file);
    return valid;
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
    live_dictionary_adopt(live, file->dictionary, NULL);
    live_dictionary_take_edits(live, file);
    return true;
}

struct live_dictionary *import_for_cage(struct dictionary_registry *registry,
                                        const struct cage_config *cage, struct error *error)
{
    struct dictionary_file file;
    struct live_dictionary *live = NULL;
    if (read_for_cage(cage, &file, error)) {
        struct dictionary_identity identity = {.preset = file.preset, .imported = true};
        memcpy(identity.id, file.dictionary->id, sizeof identity.id);
        memcpy(identity.name, file.dictionary->id, sizeof identity.name);
        live = dictionary_registry_get(registry, &identity, error);
    }
    bool is_imported = live && take_in(live, &file, error);
    dictionary_file_free(&file);
    return is_imported ? live : NULL;
}
