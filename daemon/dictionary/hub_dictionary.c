#include "daemon/dictionary/hub_dictionary.h"

#include <stdlib.h>
#include <string.h>

struct hub_dictionary *hub_dictionary_for(struct hub_dictionary *_Atomic *list,
                                          const struct cage_config *cage,
                                          struct dictionary_registry *registry,
                                          struct database *database)
{
    for (struct hub_dictionary *known = *list; known; known = known->next)
        if (strcmp(known->name, cage->dictionary) == 0 && (int)known->preset == cage->preset)
            return known;
    struct hub_dictionary *hub_dictionary = NEW(struct hub_dictionary);
    memcpy(hub_dictionary->name, cage->dictionary, sizeof hub_dictionary->name);
    hub_dictionary->preset = (enum preset)cage->preset;
    char *id =
        database_text(database, "SELECT dictionary FROM followed WHERE name = ? AND preset = ?",
                      VALUES(TEXT(cage->dictionary), TEXT(preset_names[cage->preset])));
    hub_dictionary->live = id ? dictionary_registry_find(registry, id, &(struct refusal){0}) : NULL;
    if (hub_dictionary->live)
        live_dictionary_leave_to_hub(hub_dictionary->live);
    free(id);
    hub_dictionary->next = *list;
    *list = hub_dictionary;
    return hub_dictionary;
}

void hub_dictionary_free_all(struct hub_dictionary *list)
{
    for (struct hub_dictionary *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

static bool take_file(struct hub_dictionary *hub_dictionary, const struct dictionary_file *file,
                      struct dictionary_registry *registry, struct store *store,
                      struct error *error)
{
    struct dictionary_identity identity = {.preset = hub_dictionary->preset, .imported = true};
    memcpy(identity.id, file->dictionary->id, sizeof identity.id);
    memcpy(identity.name, hub_dictionary->name, sizeof hub_dictionary->name);
    if (file->preset != hub_dictionary->preset)
        return error_set(error, "%s is for another preset", identity.id);
    struct live_dictionary *live = dictionary_registry_get(registry, &identity, error);
    if (!live)
        return false;
    if (!live_dictionary_identity(live)->imported ||
        live_dictionary_identity(live)->preset != file->preset)
        return error_set(error, "%s is the id of another dictionary here", identity.id);
    live_dictionary_leave_to_hub(live);
    if (!live_dictionary_follow(live, file, error))
        return false;
    if (atomic_exchange(&hub_dictionary->live, live) != live) {
        struct transaction *transaction = transaction_create(NULL);
        transaction_add_hub_dictionary(transaction, &identity);
        store_save(store, transaction);
    }
    return true;
}

bool hub_dictionary_take(struct hub_dictionary *hub_dictionary, const char *text,
                         struct dictionary_registry *registry, struct store *store,
                         struct error *error)
{
    struct dictionary_file file;
    bool is_taken = dictionary_file_read(text, &file, error) &&
                    take_file(hub_dictionary, &file, registry, store, error);
    dictionary_file_free(&file);
    return is_taken;
}
