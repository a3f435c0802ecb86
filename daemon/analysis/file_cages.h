/* The cages of a run of analyze. A file is in the cage that its key `cage` names, or else in the
 * one that stands for all other files. They all have the same settings. */
#pragma once
#include "daemon/capture/cage.h"
#include "daemon/store/stretches.h"

#define DEFAULT_FILE_CAGE "files"

struct file_cages;

/* The cages of the earlier recordings keep their spelling. Returns NULL on failure. */
struct file_cages *file_cages_open(struct engine *engine, const struct cage_config *config,
                                   const struct stored_recordings *earlier, struct error *error);
/* These give only names. */
struct file_cages *file_cages_of_names(const struct stored_recordings *earlier);
void file_cages_close(struct file_cages *cages);

/* Returns the cage of a file that has no such key. */
const struct cage *file_cages_default(const struct file_cages *cages);

/* `metadata` is JSON. The name is NULL if that has no `cage`, and lasts as long as the cages. */
const char *file_cages_name_for(struct file_cages *cages, const char *metadata);
/* Returns NULL on failure. */
const struct cage *file_cages_for(struct file_cages *cages, const char *metadata,
                                  struct error *error);
