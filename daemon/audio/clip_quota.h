/* Keeps the clips of a store within audio.quota_mb. Use from the one thread that writes them. */
#pragma once
#include <stdbool.h>

struct clip_quota;

/* With `thins`, a thread of its own thins the clips to a fair sample whenever they near the quota,
 * and writing goes on meanwhile. Without, there is simply no room past the quota; result_clips.h
 * draws the sample afterwards. */
struct clip_quota *clip_quota_create(const char *store_folder, double quota_mb, bool thins);
/* Gives a thinning that is due a few seconds to finish. */
void clip_quota_destroy(struct clip_quota *quota);

/* One that thins lacks room only if thinning has failed to make any. */
bool clip_quota_has_room(struct clip_quota *quota, double clip_mb);
void clip_quota_note_written(struct clip_quota *quota, double clip_mb);
