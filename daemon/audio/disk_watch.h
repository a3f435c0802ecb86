/* Keeps a daemon's disk outlook current, on a thread of its own, so that asking never waits. */
#pragma once
#include "daemon/audio/disk_outlook.h"
#include "daemon/system/clock.h"

struct disk_watch;

struct disk_watch *disk_watch_start(const char *store_folder, const struct audio_config *config,
                                    const struct clock *clock);
/* Accepts NULL. */
void disk_watch_stop(struct disk_watch *watch);

/* Any thread. All is unknown for NULL, and until the first look. */
struct disk_outlook disk_watch_latest(const struct disk_watch *watch);
