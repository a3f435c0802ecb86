/* The folder of clips, one WAV file for each call.
 *
 * Users may have files of their own in that folder. So each clip is signed in its header, and no
 * other file is read, moved, overwritten or deleted. Clips of the releases that did not sign them
 * are known by their calls in the store. */
#pragma once

#include "daemon/audio/audio_chunk.h"
#include "daemon/store/database.h"

/* Where a call's clip belongs within a store's folder. The caller frees it. */
char *clip_name(uint64_t call);

/* Tells the clips of any store from other files. Starts as all zeros. */
struct clip_finder {
    char *store_folder; /* of the latest clip */
    struct database *database;
};

bool clip_finder_finds(struct clip_finder *finder, const char *path);
void clip_finder_free(struct clip_finder *finder);
/* The clip as a plain WAV file, which the caller frees; or NULL. See stored_has_unsigned_clip. */
char *clip_read(const char *store_folder, uint64_t call, bool may_be_unsigned, size_t *bytes);
/* Returns the same for a clip that has not been written. */
char *clip_as_wav(const struct audio_chunk *chunk, size_t *bytes);
/* Of a plain WAV file of so many bytes. */
size_t clip_frames(size_t bytes);

/* Before writing: fails if a user's file has the clip's path. */
bool clip_has_room(const char *store_folder, uint64_t call, struct error *error);
bool clip_write(const char *store_folder, const struct audio_chunk *chunk, struct error *error);

double clip_size_mb(size_t n_frames);
/* Of all clips, from a sample of them, and so quick however many there are. The database
 * may be NULL. */
double clips_estimate_mb(const char *store_folder, struct database *database);
double clips_size_mb(const char *store_folder);
/* Whether clips of this size are about as many as the quota holds. Thinned ones stay a little under
 * it, and their size may be an estimate. */
static inline bool clips_fill_quota(double clips_mb, const struct audio_config *config)
{
    return clips_mb >= 0.8 * config->quota_mb;
}

/* Until `visit` returns false. A small file of a user's that has a clip's name is listed too. The
 * database may be NULL. */
void clips_list(const char *store_folder, struct database *database,
                bool (*visit)(void *user, uint64_t call, double size_mb), void *user);
/* Leaves a file that is not a clip, and fails. `freed_mb` is what no longer counts against the
 * quota, as such a file does not. Another thread may be writing clips meanwhile. */
bool clip_delete(const char *store_folder, struct database *database, uint64_t call,
                 double *freed_mb);
void clips_remove_after(const char *store_folder, struct database *database, uint64_t call);
/* Gives another store all the clips, under numbers that are higher by so many calls. They are
 * linked, or on another disk copied. Returns how many it could not give, and writes why. */
size_t clips_share(const char *store_folder, const char *to_folder, uint64_t calls_before,
                   double reserve_mb, struct error *error);
/* A clip whose new path a user's file has is deleted, with a warning. */
bool clips_move(const char *store_folder, const char *to_folder, struct error *error);
