/* What a trigger acts through: a sound, or a serial port's line or byte. An output stays open while
 * it is configured, and is opened again by itself after a fault. */
#pragma once
#include "config/config.h"
#include "daemon/source/source.h"
#include "proto/decision.h"

struct outputs;
struct output;

/* Pretended outputs open no device, and serve for trying rules on files. */
struct outputs *outputs_create(bool are_pretended);
/* Turns every output off. Each must have been released. It accepts NULL. */
void outputs_destroy(struct outputs *outputs);

/* Makes the outputs those of the configuration. One that is unchanged is not disturbed. One that is
 * changed or removed lets go of its device at once, and fails any later firing. This fails, and
 * changes nothing, only for a fault that cannot pass, such as a sound file that cannot be read.
 * It waits up to a second for the devices, so that a healthy output is well when it returns. */
bool outputs_apply(struct outputs *outputs, const struct config *config, struct error *error);

/* Tells whether an output could be opened now, without firing it, and describes it in `remark`.
 * Unless the failure is HEALTH_REFUSED, a daemon would wait for the device. */
bool output_check(const struct output_config *config, const char *sysfs, struct error *remark,
                  struct source_failure *failure);

/* Returns the output with a reference, or NULL. Only the thread that applies may call it. */
struct output *outputs_take(struct outputs *outputs, const char *name);
/* Any thread may call this, and it never waits for a device. It accepts NULL. */
void output_release(struct output *output);

/* The rest may be called on a cage's thread. None of it blocks, and several cages may share one. */

const char *output_name(const struct output *output);

/* Returns false, and writes the cause, while the output cannot deliver. */
bool output_is_well(struct output *output, struct error *cause);

/* Returns how long after a firing a microphone may still hear it: its delay, length and echo. This
 * depends only on the settings and the sound, so that files are decided as live audio is. */
double output_audible_s(const struct output *output);

/* Returns when the latest firing that was accepted was made, on the system's steady clock, or minus
 * infinity. It is set before the output begins, so that cages can stop listening in time. */
double output_last_fired_s(const struct output *output);

struct firing;

/* Fires the output, unless it is faulty, still on, over its highest rate, or too late. `heard_s` is
 * when the audio that was decided on reached the microphone, on the system's steady clock. For a
 * pretended output it is on any clock, and is taken as the present. */
struct firing *output_fire(struct output *output, double heard_s);

/* Returns DELIVERY_PENDING at first, and something else within a second. Once the output is
 * delivered, it writes the time from `heard_s` until the output began. */
enum delivery firing_delivery(const struct firing *firing, double *delay_ms);
void firing_release(struct firing *firing);
