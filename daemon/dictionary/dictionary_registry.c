#include "daemon/dictionary/dictionary_registry.h"

#include "core/text.h"
#include "daemon/store/open.h"
#include "daemon/system/files.h"
#include "proto/dictionary_file.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DICTIONARIES = 4096,
};

struct dictionary_registry {
    struct store *store;
    pthread_mutex_t making_lock, lock;
    struct live_dictionary **dictionaries;
    size_t n, capacity;
};

struct live_dictionary *dictionary_registry_at(struct dictionary_registry *registry, size_t index)
{
    pthread_mutex_lock(&registry->lock);
    struct live_dictionary *live = index < registry->n ? registry->dictionaries[index] : NULL;
    pthread_mutex_unlock(&registry->lock);
    return live;
}

static struct live_dictionary *add(struct dictionary_registry *registry, struct database *database,
                                   const struct dictionary_identity *identity)
{
    struct live_dictionary *live = live_dictionary_open(registry->store, database, identity);
    pthread_mutex_lock(&registry->lock);
    RESERVE(registry->dictionaries, registry->capacity, registry->n + 1);
    registry->dictionaries[registry->n++] = live;
    pthread_mutex_unlock(&registry->lock);
    return live;
}

struct dictionary_registry *dictionary_registry_open(struct store *store, struct error *error)
{
    struct database *database = database_open_to_read(store_folder(store), error);
    if (!database)
        return NULL;
    struct dictionary_registry *registry = NEW(struct dictionary_registry);
    registry->store = store;
    pthread_mutex_init(&registry->making_lock, NULL);
    pthread_mutex_init(&registry->lock, NULL);
    size_t count;
    struct dictionary_identity *identities = stored_identities(database, &count);
    for (size_t i = 0; i < count; i++)
        add(registry, database, &identities[i]);
    free(identities);
    if (!database_finish(database, error)) {
        dictionary_registry_destroy(registry);
        return NULL;
    }
    return registry;
}

void dictionary_registry_destroy(struct dictionary_registry *registry)
{
    if (!registry)
        return;
    for (size_t i = 0; i < registry->n; i++)
        live_dictionary_destroy(registry->dictionaries[i]);
    pthread_mutex_destroy(&registry->making_lock);
    pthread_mutex_destroy(&registry->lock);
    free(registry->dictionaries);
    free(registry);
}

static struct live_dictionary *find_or_make(struct dictionary_registry *registry,
                                            const struct dictionary_identity *identity,
                                            struct error *error)
{
    struct live_dictionary *live;
    for (size_t i = 0; (live = dictionary_registry_at(registry, i)); i++)
        if (strcmp(live_dictionary_identity(live)->id, identity->id) == 0)
            return live;
    if (dictionary_registry_at(registry, MAX_DICTIONARIES - 1)) {
        error_write(error, "a store can have %d dictionaries", MAX_DICTIONARIES);
        return NULL;
    }
    struct database *database = database_open_to_read(store_folder(registry->store), error);
    if (!database)
        return NULL;
    struct transaction *transaction = transaction_create(NULL);
    transaction_add_identity(transaction, identity);
    store_save(registry->store, transaction);
    live = add(registry, database, identity);
    return database_finish(database, error) ? live : NULL;
}

struct live_dictionary *dictionary_registry_get(struct dictionary_registry *registry,
                                                const struct dictionary_identity *identity,
                                                struct error *error)
{
    pthread_mutex_lock(&registry->making_lock);
    struct live_dictionary *live = find_or_make(registry, identity, error);
    pthread_mutex_unlock(&registry->making_lock);
    return live;
}

static bool read_import(const struct cage_config *cage, struct dictionary_file *file,
                        struct error *error)
{
    *file = (struct dictionary_file){0};
    char *text = file_read(cage->import, MAX_DICTIONARY_BYTES, NULL, error);
    bool valid = text && (dictionary_file_read(text, file, error) ||
                          error_prefix(error, "%s", cage->import));
    free(text);
    return valid &&
           ((int)file->preset == cage->preset ||
            error_set(error, "%.500s is a dictionary for the preset %s, and not %s", cage->import,
                      preset_names[file->preset], preset_names[cage->preset]));
}

bool dictionary_registry_check_import(const struct cage_config *cage, struct error *error)
{
    struct dictionary_file file = {0};
    bool valid = !cage->import[0] || read_import(cage, &file, error);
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
    /* A merge that has been made already is refused, which does no harm. */
    for (size_t i = 0; i < file->n_edits; i++)
        live_dictionary_edit(live, file->edits[i], NULL, &(struct refusal){0});
    return true;
}

static struct live_dictionary *import(struct dictionary_registry *registry,
                                      const struct cage_config *cage, struct error *error)
{
    struct dictionary_file file;
    struct live_dictionary *live = NULL;
    if (read_import(cage, &file, error)) {
        struct dictionary_identity identity = {.preset = file.preset, .imported = true};
        memcpy(identity.id, file.dictionary->id, sizeof identity.id);
        memcpy(identity.name, file.dictionary->id, sizeof identity.name);
        live = dictionary_registry_get(registry, &identity, error);
    }
    bool imported = live && take_in(live, &file, error);
    dictionary_file_free(&file);
    return imported ? live : NULL;
}

struct live_dictionary *dictionary_registry_for_cage(struct dictionary_registry *registry,
                                                     const struct cage_config *cage,
                                                     struct error *error)
{
    if (cage->import[0])
        return import(registry, cage, error);
    /* The store's id makes it unique across hosts, and the preset keeps grids apart. */
    struct dictionary_identity identity = {.preset = (enum preset)cage->preset};
    uint64_t hash = text_hash(text_hash(0, store_id(registry->store)), preset_names[cage->preset]);
    snprintf(identity.name, sizeof identity.name, "%s", cage->dictionary);
    snprintf(identity.id, sizeof identity.id, "%s-%08x", cage->dictionary,
             (uint32_t)text_hash(hash, cage->dictionary));
    return dictionary_registry_get(registry, &identity, error);
}

struct live_dictionary *dictionary_registry_find(struct dictionary_registry *registry,
                                                 const char *wanted, struct refusal *refusal)
{
    struct live_dictionary *found = NULL;
    size_t n_found = 0;
    char ids[400] = "";
    struct live_dictionary *live;
    for (size_t i = 0; (live = dictionary_registry_at(registry, i)); i++) {
        const struct dictionary_identity *identity = live_dictionary_identity(live);
        snprintf(ids + strlen(ids), sizeof ids - strlen(ids), " %s", identity->id);
        if (identity_is_named(identity, wanted)) {
            found = live;
            n_found++;
        }
    }
    if (n_found == 1)
        return found;
    (void)refuse(refusal, "unknown_dictionary", "%s; the dictionaries are:%s",
                 n_found ? "say which dictionary" : "there is no such dictionary",
                 ids[0] ? ids : " none");
    return NULL;
}
