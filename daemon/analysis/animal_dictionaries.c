#include "daemon/analysis/animal_dictionaries.h"

#include "config/settings.h"
#include "core/text.h"
#include "daemon/analysis/sheet.h"
#include "daemon/store/recordings.h"

#include <stdio.h>
#include <stdlib.h>

static struct live_dictionary *make_dictionary(const struct cage *cage, const char *animal,
                                               struct error *error)
{
    const struct cage_config *config = cage_config(cage);
    struct dictionary_registry *registry = cage_call_path(cage)->engine->registry;
    char name[NAME_BYTES];
    if (is_name(animal))
        snprintf(name, sizeof name, "%s", animal);
    else
        snprintf(name, sizeof name, "animal-%08x", (uint32_t)text_hash(0, animal));
    struct dictionary_identity identity = dictionary_registry_own_identity(
        registry, animal[0] ? name : config->dictionary, (enum preset)config->preset);
    /* Its id needs a plain name, but users ask for it by the animal's own. */
    if (animal[0] && strlen(animal) < sizeof identity.name)
        snprintf(identity.name, sizeof identity.name, "%s", animal);
    struct live_dictionary *known =
        dictionary_registry_find(registry, identity.name, &(struct refusal){0});
    return known && !live_dictionary_identity(known)->imported
               ? known
               : dictionary_registry_get(registry, &identity, error);
}

static struct live_dictionary *find_dictionary(const struct cage *cage, const char *animal,
                                               struct error *error)
{
    const struct engine *engine = cage_call_path(cage)->engine;
    struct database *database = store_read(engine->store, error);
    if (!database)
        return NULL;
    char *id = stored_dictionary_of_animal(database, animal);
    struct live_dictionary *live =
        id ? dictionary_registry_find(engine->registry, id, &(struct refusal){0}) : NULL;
    free(id);
    return !database_finish(database, error) ? NULL
           : live                            ? live
                                             : make_dictionary(cage, animal, error);
}

bool animal_dictionaries_choose(struct animal_dictionaries *self, const struct cage *cage,
                                const char *metadata, struct call_path *path, struct error *error)
{
    if (!path->has_dictionary_per_animal)
        return true;
    char *animal = sheet_animal_of(metadata);
    size_t n_known = self->animals.n;
    size_t index = (size_t)vocabulary_index(&self->animals, animal);
    RESERVE(self->dictionaries, self->capacity, self->animals.n);
    if (index == n_known)
        self->dictionaries[index] = find_dictionary(cage, animal, error);
    free(animal);
    if (self->dictionaries[index])
        call_path_use_dictionary(path, self->dictionaries[index]);
    return self->dictionaries[index];
}

void animal_dictionaries_free(struct animal_dictionaries *self)
{
    vocabulary_free(&self->animals);
    free(self->dictionaries);
}
