#include "daemon/analysis/file_cages.h"

#include "config/settings.h"
#include "core/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct named_cage {
    char *name;
    struct cage *cage; /* It is NULL until a file of this run is in it. */
};

struct file_cages {
    struct engine *engine;
    const struct cage_config *config;
    struct vocabulary lower_names; /* It gives the index of each item. The first is the default. */
    struct named_cage *items;
    size_t capacity;
};

/* A name that is typed again in another letter case is the same cage. */
static struct named_cage *find_or_add(struct file_cages *cages, const char *name)
{
    char lower[CAGE_BYTES] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    size_t n_known = cages->lower_names.n;
    size_t index = (size_t)vocabulary_index(&cages->lower_names, lower);
    RESERVE(cages->items, cages->capacity, cages->lower_names.n);
    if (index == n_known)
        cages->items[index] = (struct named_cage){memory_text(name)};
    return &cages->items[index];
}

/* Turns "Rack 2 / B" into "Rack-2-B". Where more than spaces and the usual separators is lost, a
 * hash of the text keeps different cages apart. */
static void make_name(const char *text, char name[NAME_BYTES])
{
    enum {
        HASH_BYTES = 9
    };
    size_t length = 0;
    bool is_whole = true;
    for (const char *next = text; *next; next++) {
        bool is_kept = isalnum((unsigned char)*next) || (length && *next == '_');
        is_whole &= length + 1 < NAME_BYTES && (is_kept || strchr(" -./:#", *next));
        if (length + 1 < NAME_BYTES && (is_kept || (length && name[length - 1] != '-')))
            name[length++] = (char)(is_kept ? *next : '-');
    }
    length -= length && name[length - 1] == '-';
    name[length] = '\0';
    if (is_whole && length)
        return;
    length = length < NAME_BYTES - 1 - HASH_BYTES ? length : NAME_BYTES - 1 - HASH_BYTES;
    snprintf(name + length, NAME_BYTES - length, "%s%08x", length ? "-" : "",
             (uint32_t)text_hash(0, text));
}

static struct named_cage *named_by(struct file_cages *cages, const char *metadata)
{
    cJSON *keys = cJSON_Parse(metadata);
    const char *text = json_text(keys, "cage");
    char name[NAME_BYTES] = "";
    if (text && !is_name(text))
        make_name(text, name);
    struct named_cage *named = text ? find_or_add(cages, name[0] ? name : text) : NULL;
    cJSON_Delete(keys);
    return named;
}

const char *file_cages_name_for(struct file_cages *cages, const char *metadata)
{
    const struct named_cage *named = named_by(cages, metadata);
    return named ? named->name : NULL;
}

const struct cage *file_cages_for(struct file_cages *cages, const char *metadata,
                                  struct error *error)
{
    struct named_cage *named = named_by(cages, metadata);
    named = named ? named : &cages->items[0];
    if (!named->cage) {
        struct cage_config config = *cages->config;
        snprintf(config.name, sizeof config.name, "%s", named->name);
        named->cage = cage_open(cages->engine, &config, NULL, error);
    }
    return named->cage;
}

const struct cage *file_cages_default(const struct file_cages *cages)
{
    return cages->items[0].cage;
}

struct file_cages *file_cages_of_names(const struct stored_recordings *earlier)
{
    struct file_cages *cages = NEW(struct file_cages);
    find_or_add(cages, DEFAULT_FILE_CAGE);
    for (size_t i = 0; i < earlier->n; i++)
        find_or_add(cages, earlier->items[i].cage.name);
    return cages;
}

struct file_cages *file_cages_open(struct engine *engine, const struct cage_config *config,
                                   const struct stored_recordings *earlier, struct error *error)
{
    struct file_cages *cages = file_cages_of_names(earlier);
    cages->engine = engine;
    cages->config = config;
    if (file_cages_for(cages, NULL, error))
        return cages;
    file_cages_close(cages);
    return NULL;
}

void file_cages_close(struct file_cages *cages)
{
    for (size_t i = 0; i < cages->lower_names.n; i++) {
        cage_close(cages->items[i].cage);
        free(cages->items[i].name);
    }
    vocabulary_free(&cages->lower_names);
    free(cages->items);
    free(cages);
}
