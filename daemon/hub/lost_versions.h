/* A hub that was restored from a backup has lost the dictionary versions that it made since. Their
 * labels are in its hosts' stores and in people's results, and must never name other types. So it
 * skips the numbers that its hosts and the broker still know of, and learns only once they had
 * their say. For the uplink's thread. */
#pragma once
#include "daemon/hub/hosts.h"
#include "daemon/mqtt/broker.h"

/* Does nothing unless it is of a dictionary that this store learns, and beyond its own versions. */
void lost_versions_skip(struct engine *engine, const struct version_in_use *version);

/* Asks the broker for the dictionaries that it retains of this hub. */
void lost_versions_subscribe(const struct engine *engine, struct broker *broker);
/* Returns whether the message was one of them. */
bool lost_versions_take(struct engine *engine, const char *topic, const char *text, size_t bytes);

/* Whether the hub may learn, after it has been connected for so long. */
bool lost_versions_are_known(const struct hosts *hosts, double connected_s);
