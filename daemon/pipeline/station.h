/* A signal thread: it keeps one source open, through any fault, and feeds the cages on its
 * channels. */
#pragma once
#include "daemon/pipeline/cage.h"
#include "daemon/source/source.h"

struct station;

struct source_request source_request_for(const struct config *config,
                                         const struct cage_config *cage);

/* Opens nothing until station_start. */
struct station *station_create(const struct source_request *request);
void station_start(struct station *station);
void station_ask_to_stop(struct station *station);
/* Waits for the thread. Its cages are left to the caller. */
void station_destroy(struct station *station);

/* Whether a cage with this source can join it as it is. */
bool station_serves(const struct station *station, const struct source_config *source);

/* Both leave the other cages undisturbed, unless the source must be reopened for more channels.
 * The cage is borrowed until it is detached. */
void station_attach(struct station *station, struct cage *cage);
void station_detach(struct station *station, struct cage *cage);

bool station_is_hung(const struct station *station);
