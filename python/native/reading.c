#include "daemon/app/store_config.h"
#include "daemon/engine/current_store.h"
#include "daemon/proofreading/call_clips.h"
#include "daemon/store/calls.h"
#include "daemon/store/calls_table.h"
#include "daemon/store/open.h"
#include "daemon/store/patches.h"
#include "daemon/store/progress.h"
#include "daemon/system/cores.h"
#include "python/native/native.h"

#include <inttypes.h>
#include <stdlib.h>

struct database *native_open(const char *folder, struct error *error)
{
    struct config *config =
        config_load_for_store(&(struct config_sources){0}, CONFIG_IF_GIVEN, folder, error);
    struct database *database = config ? store_open_current(folder, config, error) : NULL;
    config_destroy(config);
    if (!database ||
        (stored_check_finished(database, folder, error) && !database_check(database, error)))
        return database;
    database_close(database);
    return NULL;
}

struct database *native_reopen(const struct database *database, const char *folder)
{
    char *path = memory_format("%s/" STORE_FILE, folder);
    bool is_own_file = strcmp(path, database_path(database)) == 0;
    free(path);
    return is_own_file ? database_open_to_read(folder, &(struct error){""}) : NULL;
}

void native_close(struct database *database)
{
    database_close(database);
}

const char *native_calls_columns(void)
{
    return CALLS_TABLE_COLUMNS("time");
}

const char *native_version(void)
{
    return SQUEAKD_VERSION;
}

size_t native_cores(void)
{
    return cores_given();
}

static bool finish_reading(struct database *database, const int64_t *calls, size_t n_read, size_t n,
                           struct error *error)
{
    return !database_check(database, error) &&
           (n_read == n || error_set(error, "calls: there is no call %" PRId64, calls[n_read]));
}

bool native_patches(struct database *database, const int64_t *calls, size_t n, uint8_t *cells,
                    struct error *error)
{
    size_t i = 0;
    for (struct patch patch; i < n && stored_patch(database, (uint64_t)calls[i], &patch); i++)
        memcpy(cells + i * PATCH_CELLS, patch.cells, PATCH_CELLS);
    return finish_reading(database, calls, i, n, error);
}

static enum shaping shaping_of(const char *preset)
{
    enum call_kind kind = CALL_WHISTLE;
    for (size_t i = 0; i < N_PRESETS; i++)
        kind = strcmp(preset, preset_names[i]) == 0 ? preset_detectors[i].kind : kind;
    return config_learning(&(struct dictionary_config){0}, kind).shaping;
}

size_t native_embedding_size(const char *preset)
{
    return shaping_embedding_size(shaping_of(preset));
}

bool native_embedding(struct database *database, const char *preset, const int64_t *calls, size_t n,
                      float *vectors, struct error *error)
{
    enum shaping shaping = shaping_of(preset);
    size_t size = shaping_embedding_size(shaping), i = 0;
    for (struct patch patch; i < n && stored_patch(database, (uint64_t)calls[i], &patch); i++)
        shaping_embed(shaping, &patch, vectors + i * size);
    return finish_reading(database, calls, i, n, error);
}

struct contours {
    float *points;
    size_t n_points, capacity;
    double *step_ms;
    int64_t *length;
};

static void add_contour(void *user, const struct stored_call *call)
{
    struct contours *contours = user;
    const struct call_row *row = &call->row;
    RESERVE(contours->points, contours->capacity, contours->n_points + row->n_contour + 1);
    for (size_t i = 0; i < row->n_contour; i++)
        contours->points[contours->n_points++] = row->contour_hz[i];
    *contours->step_ms++ = row->contour_step_ms;
    *contours->length++ = (int64_t)row->n_contour;
}

float *native_contours(struct database *database, const int64_t *calls, size_t n, double *steps_ms,
                       int64_t *lengths, struct error *error)
{
    struct contours contours = {NEW(float), 0, 1, steps_ms, lengths};
    size_t i = 0;
    while (i < n && stored_call(database, (uint64_t)calls[i], add_contour, &contours))
        i++;
    if (finish_reading(database, calls, i, n, error))
        return contours.points;
    free(contours.points);
    return NULL;
}

bool native_clips(struct database *database, const char *folder, const int64_t *calls, size_t n,
                  void (*take)(const char *wav, size_t bytes), struct error *error)
{
    struct call_clips clips = {database};
    for (size_t i = 0; i < n; i++) {
        size_t bytes = 0;
        char *wav = call_clips_read(&clips, (uint64_t)calls[i], folder, 0, &bytes);
        take(wav, wav ? bytes : 0);
        free(wav);
    }
    call_clips_close(&clips);
    return !database_check(database, error);
}

char *native_socket_path(const char *config_path, struct error *error)
{
    struct config *config =
        config_load(&(struct config_sources){config_path}, CONFIG_FOR_CLIENT, error);
    char *path = config ? memory_text(config->socket) : NULL;
    config_destroy(config);
    return path;
}

void native_free(void *memory)
{
    free(memory);
}
