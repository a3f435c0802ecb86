/* The microphones that may hear each other's animals. One thread at a time adds them, and any may
 * look through them meanwhile. */
#pragma once
#include "core/channel_set.h"
#include "core/listen/peak_log.h"

enum {
    RACK_NAME_BYTES = 80,
    MAX_PROVING_MS = 600, /* In one source, the search waits this long for a proof. */
};

/* A microphone never changes, and lasts as long as its rack. */
struct microphone {
    char cage[RACK_NAME_BYTES], room[RACK_NAME_BYTES];
    int channel;
    double max_duration_ms;
    size_t index; /* in the rack */
    struct peak_log *log;
};

struct rack;

/* If all the microphones are channels of one source, a call that two hear equally belongs to the
 * one that was added first. Otherwise both keep it, as when one file is played into two. */
struct rack *rack_create(bool is_one_source);
/* Accepts NULL. */
void rack_destroy(struct rack *rack);

/* Adds a microphone for each of a cage's channels, and writes it to `microphones` by its channel. A
 * cage that has been added before gets the same ones again. Song is not compared, since it has no
 * one contour, and so gets none; nor are there any once the rack has a thousand. */
void rack_add(struct rack *rack, const char *room, const char *cage, channel_set channels,
              const struct detector_config *config, const struct microphone **microphones);

bool rack_is_one_source(const struct rack *rack);
size_t rack_size(const struct rack *rack);
/* Returns the microphone with this index if it is in another cage of the room, or else NULL. */
const struct microphone *rack_neighbour(const struct rack *rack, const struct microphone *own,
                                        size_t index);

/* Returns how much louder a sound must be at the neighbour to belong there. It may be negative. */
float rack_margin_db(const struct rack *rack, const struct microphone *own,
                     const struct microphone *neighbour);
