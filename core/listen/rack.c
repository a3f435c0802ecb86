#include "core/listen/rack.h"

#include "core/memory.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_MICROPHONES = 1000,
};
static const double logged_extra_ms = 500; /* beyond the longest call */
/* Two microphones each measure who has a call louder, and may disagree a little. With these margins
 * both may keep a call, but they never both give it away. */
static const float usual_margin_db = 2.5F;
static const float tie_margin_db = -1.5F;

struct rack {
    bool is_one_source;
    atomic_size_t n;
    struct microphone *microphones[MAX_MICROPHONES];
    /* Each microphone's room and cage go by the index of their first microphone, which is quicker
     * to compare than a name. */
    size_t rooms[MAX_MICROPHONES], cages[MAX_MICROPHONES];
};

struct rack *rack_create(bool is_one_source)
{
    struct rack *rack = NEW(struct rack);
    rack->is_one_source = is_one_source;
    return rack;
}

void rack_destroy(struct rack *rack)
{
    for (size_t i = 0; rack && i < rack->n; i++) {
        peak_log_destroy(rack->microphones[i]->log);
        free(rack->microphones[i]);
    }
    free(rack);
}

static struct microphone *add_microphone(struct rack *rack, const char *room, const char *cage,
                                         int channel, const struct detector_config *config)
{
    size_t n = rack->n;
    size_t first_of_room = n;
    size_t first_of_cage = n;
    for (size_t i = n; i--;) {
        struct microphone *known = rack->microphones[i];
        first_of_room = strcmp(known->room, room) == 0 ? i : first_of_room;
        first_of_cage = strcmp(known->cage, cage) == 0 ? i : first_of_cage;
        if (first_of_room == i && first_of_cage == i && known->channel == channel &&
            known->max_duration_ms >= config->max_duration_ms)
            return known;
    }
    if (n == MAX_MICROPHONES)
        return NULL;
    struct microphone *microphone = rack->microphones[n] = NEW(struct microphone);
    snprintf(microphone->room, sizeof microphone->room, "%s", room);
    snprintf(microphone->cage, sizeof microphone->cage, "%s", cage);
    microphone->channel = channel;
    microphone->max_duration_ms = config->max_duration_ms;
    microphone->index = n;
    microphone->log = peak_log_create((size_t)((config->max_duration_ms + logged_extra_ms +
                                                (rack->is_one_source ? MAX_PROVING_MS : 0)) /
                                               config->hop_ms));
    rack->rooms[n] = first_of_room;
    rack->cages[n] = first_of_cage;
    rack->n++;
    return microphone;
}

void rack_add(struct rack *rack, const char *room, const char *cage, channel_set channels,
              const struct detector_config *config, const struct microphone **microphones)
{
    for (int channel = 0;
         config->kind == CALL_WHISTLE && (channel = channel_set_next(channels, channel));)
        microphones[channel] = add_microphone(rack, room, cage, channel, config);
}

bool rack_is_one_source(const struct rack *rack)
{
    return rack->is_one_source;
}

size_t rack_size(const struct rack *rack)
{
    return rack->n;
}

const struct microphone *rack_neighbour(const struct rack *rack, const struct microphone *own,
                                        size_t index)
{
    bool is_neighbour = rack->rooms[index] == rack->rooms[own->index] &&
                        rack->cages[index] != rack->cages[own->index];
    return is_neighbour ? rack->microphones[index] : NULL;
}

float rack_margin_db(const struct rack *rack, const struct microphone *own,
                     const struct microphone *neighbour)
{
    return rack->is_one_source && neighbour->index < own->index ? tie_margin_db : usual_margin_db;
}
