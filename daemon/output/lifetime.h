/* How the set of outputs makes and ends each one. Only the thread that applies calls these. */
#pragma once
#include "daemon/output/output.h"

enum output_logging {
    OUTPUT_QUIET,
    OUTPUT_LOGGED
};

/* Opens no device yet, and so is a pretended output. The caller has its one reference. Returns
 * NULL if its sound is unfit to play. */
struct output *output_create(const struct output_config *config, struct error *error);
struct output *output_share(struct output *output);

bool outputs_are_alike(const struct output *a, const struct output *b);

/* Takes over the other's latest firings, so that a reload does not lift the highest rate. */
void output_succeed(struct output *output, struct output *earlier);

/* Starts the thread that opens the device and keeps it open. */
void output_start(struct output *output, const char *sysfs, enum output_logging logging);

/* Tells whether a firing has yet to end. */
bool output_is_on(struct output *output);

/* Makes later firings fail, and has the device closed. It does not wait. */
void output_retire(struct output *output);

/* Tells whether it has yet to try its device for the first time or, once retired, to close it. */
bool output_is_changing(const struct output *output);

/* Waits for a retired output's thread, and gives up the reference from output_create. */
void output_finish(struct output *output);
