/* Decides when a cage's health is news. Use it from one thread at a time, with steady times.
 *
 * Time unwell fills a leaky bucket, and a full one is a fault, so a state that comes and goes is
 * told too. The fault is over once the cage has stayed well for a time, which doubles with each
 * relapse, so such a state is not told again and again. */
#pragma once
#include "core/health.h"
#include "daemon/notify/news.h"

struct faults;

/* `told` is what faults_told gave in an earlier run, or NULL. */
struct faults *faults_create(double fault_after_s, const char *told);
void faults_destroy(struct faults *faults);

/* The cage is in this state from now on. */
void faults_set_health(struct faults *faults, const char *cage, enum health health,
                       const char *detail, double now_s);

/* Gives each piece of news once, however late it is asked for. The first piece is held for some
 * seconds, so that cages that fail together make one post. */
struct news faults_take_news(struct faults *faults, double now_s, double wall_offset_s);

/* The faults that have been taken and are not over, as JSON. The caller frees it. */
char *faults_told(const struct faults *faults);
