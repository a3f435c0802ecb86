#include "daemon/pipeline/following.h"

#include <stdlib.h>
#include <string.h>

struct following *following_for(struct following *_Atomic *list, const struct cage_config *cage,
                                struct library *library, struct database *database)
{
    for (struct following *known = *list; known; known = known->next)
        if (strcmp(known->name, cage->dictionary) == 0 && (int)known->preset == cage->preset)
            return known;
    struct following *following = NEW(struct following);
    memcpy(following->name, cage->dictionary, sizeof following->name);
    following->preset = (enum preset)cage->preset;
    char *id =
        database_text(database, "SELECT dictionary FROM followed WHERE name = ? AND preset = ?",
                      VALUES(TEXT(cage->dictionary), TEXT(preset_names[cage->preset])));
    following->lexicon = id ? library_find(library, id, &(struct refusal){0}) : NULL;
    if (following->lexicon)
        lexicon_leave_to_hub(following->lexicon);
    free(id);
    following->next = *list;
    *list = following;
    return following;
}

void following_free_all(struct following *list)
{
    for (struct following *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

static bool take_file(struct following *following, const struct dictionary_file *file,
                      struct library *library, struct store *store, struct error *error)
{
    struct dictionary_identity identity = {.preset = following->preset, .imported = true};
    memcpy(identity.id, file->dictionary->id, sizeof identity.id);
    memcpy(identity.name, following->name, sizeof following->name);
    if (file->preset != following->preset)
        return error_set(error, "%s is for another preset", identity.id);
    struct lexicon *lexicon = library_get(library, &identity, error);
    if (!lexicon)
        return false;
    if (!lexicon_identity(lexicon)->imported || lexicon_identity(lexicon)->preset != file->preset)
        return error_set(error, "%s is the id of another dictionary here", identity.id);
    lexicon_leave_to_hub(lexicon);
    if (!lexicon_follow(lexicon, file, error))
        return false;
    if (atomic_exchange(&following->lexicon, lexicon) != lexicon) {
        struct record *record = record_create(NULL);
        record_add_following(record, &identity);
        store_save(store, record);
    }
    return true;
}

bool following_take(struct following *following, const char *text, struct library *library,
                    struct store *store, struct error *error)
{
    struct dictionary_file file;
    bool is_taken = dictionary_file_read(text, &file, error) &&
                    take_file(following, &file, library, store, error);
    dictionary_file_free(&file);
    return is_taken;
}
