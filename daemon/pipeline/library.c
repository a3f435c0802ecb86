#include "daemon/pipeline/library.h"

#include "core/text.h"
#include "daemon/system/files.h"
#include "proto/dictionary_file.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DICTIONARIES = 4096,
};

struct library {
    struct store *store;
    pthread_mutex_t making_lock, lock;
    struct lexicon **lexicons;
    size_t n, capacity;
};

struct lexicon *library_at(struct library *library, size_t index)
{
    pthread_mutex_lock(&library->lock);
    struct lexicon *lexicon = index < library->n ? library->lexicons[index] : NULL;
    pthread_mutex_unlock(&library->lock);
    return lexicon;
}

static struct lexicon *add(struct library *library, struct database *database,
                           const struct dictionary_identity *identity)
{
    struct lexicon *lexicon = lexicon_open(library->store, database, identity);
    pthread_mutex_lock(&library->lock);
    RESERVE(library->lexicons, library->capacity, library->n + 1);
    library->lexicons[library->n++] = lexicon;
    pthread_mutex_unlock(&library->lock);
    return lexicon;
}

struct library *library_open(struct store *store, struct error *error)
{
    struct database *database = database_open(store_folder(store), DATABASE_READ, error);
    if (!database)
        return NULL;
    struct library *library = NEW(struct library);
    library->store = store;
    pthread_mutex_init(&library->making_lock, NULL);
    pthread_mutex_init(&library->lock, NULL);
    size_t count;
    struct dictionary_identity *identities = stored_identities(database, &count);
    for (size_t i = 0; i < count; i++)
        add(library, database, &identities[i]);
    free(identities);
    if (!database_finish(database, error)) {
        library_destroy(library);
        return NULL;
    }
    return library;
}

void library_destroy(struct library *library)
{
    if (!library)
        return;
    for (size_t i = 0; i < library->n; i++)
        lexicon_destroy(library->lexicons[i]);
    pthread_mutex_destroy(&library->making_lock);
    pthread_mutex_destroy(&library->lock);
    free(library->lexicons);
    free(library);
}

static struct lexicon *find_or_make(struct library *library,
                                    const struct dictionary_identity *identity, struct error *error)
{
    struct lexicon *lexicon;
    for (size_t i = 0; (lexicon = library_at(library, i)); i++)
        if (strcmp(lexicon_identity(lexicon)->id, identity->id) == 0)
            return lexicon;
    if (library_at(library, MOST_DICTIONARIES - 1)) {
        error_write(error, "a store can have %d dictionaries", MOST_DICTIONARIES);
        return NULL;
    }
    struct database *database = database_open(store_folder(library->store), DATABASE_READ, error);
    if (!database)
        return NULL;
    struct record *record = record_create(NULL);
    record_add_identity(record, identity);
    store_save(library->store, record);
    lexicon = add(library, database, identity);
    return database_finish(database, error) ? lexicon : NULL;
}

struct lexicon *library_get(struct library *library, const struct dictionary_identity *identity,
                            struct error *error)
{
    pthread_mutex_lock(&library->making_lock);
    struct lexicon *lexicon = find_or_make(library, identity, error);
    pthread_mutex_unlock(&library->making_lock);
    return lexicon;
}

static bool read_import(const struct cage_config *cage, struct dictionary_file *file,
                        struct error *error)
{
    *file = (struct dictionary_file){0};
    char *text = file_read(cage->import, MOST_DICTIONARY_BYTES, NULL, error);
    bool valid = text && (dictionary_file_read(text, file, error) ||
                          error_prefix(error, "%s", cage->import));
    free(text);
    return valid &&
           ((int)file->preset == cage->preset ||
            error_set(error, "%.500s is a dictionary for the preset %s, and not %s", cage->import,
                      preset_names[file->preset], preset_names[cage->preset]));
}

bool library_check_import(const struct cage_config *cage, struct error *error)
{
    struct dictionary_file file = {0};
    bool valid = !cage->import[0] || read_import(cage, &file, error);
    dictionary_file_free(&file);
    return valid;
}

/* A version that is here already is left alone, with the edits made since. */
static bool take_in(struct lexicon *lexicon, const struct dictionary_file *file,
                    struct error *error)
{
    struct dictionary *known = lexicon_newest(lexicon);
    int known_version = known ? known->version : 0;
    bool covers_known = !known || file->dictionary->next_label >= known->next_label;
    dictionary_release(known);
    if (file->dictionary->version == known_version)
        return true;
    if (file->dictionary->version < known_version || !covers_known)
        return error_set(error, "this store already has version %d of %s, and the file has %d",
                         known_version, file->dictionary->id, file->dictionary->version);
    lexicon_adopt(lexicon, file->dictionary, NULL);
    /* A merge that has been made already is refused, which does no harm. */
    for (size_t i = 0; i < file->n_edits; i++)
        lexicon_edit(lexicon, file->edits[i], NULL, &(struct refusal){0});
    return true;
}

static struct lexicon *import(struct library *library, const struct cage_config *cage,
                              struct error *error)
{
    struct dictionary_file file;
    struct lexicon *lexicon = NULL;
    if (read_import(cage, &file, error)) {
        struct dictionary_identity identity = {.preset = file.preset, .imported = true};
        memcpy(identity.id, file.dictionary->id, sizeof identity.id);
        memcpy(identity.name, file.dictionary->id, sizeof identity.name);
        lexicon = library_get(library, &identity, error);
    }
    bool imported = lexicon && take_in(lexicon, &file, error);
    dictionary_file_free(&file);
    return imported ? lexicon : NULL;
}

struct lexicon *library_for_cage(struct library *library, const struct cage_config *cage,
                                 struct error *error)
{
    if (cage->import[0])
        return import(library, cage, error);
    /* The store's id makes it unique across hosts, and the preset keeps grids apart. */
    struct dictionary_identity identity = {.preset = (enum preset)cage->preset};
    uint64_t hash = text_hash(text_hash(0, store_id(library->store)), preset_names[cage->preset]);
    snprintf(identity.name, sizeof identity.name, "%s", cage->dictionary);
    snprintf(identity.id, sizeof identity.id, "%s-%08x", cage->dictionary,
             (uint32_t)text_hash(hash, cage->dictionary));
    return library_get(library, &identity, error);
}

struct lexicon *library_find(struct library *library, const char *wanted, struct refusal *refusal)
{
    struct lexicon *found = NULL;
    size_t n_found = 0;
    char ids[400] = "";
    struct lexicon *lexicon;
    for (size_t i = 0; (lexicon = library_at(library, i)); i++) {
        const struct dictionary_identity *identity = lexicon_identity(lexicon);
        snprintf(ids + strlen(ids), sizeof ids - strlen(ids), " %s", identity->id);
        if (identity_is_named(identity, wanted)) {
            found = lexicon;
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
