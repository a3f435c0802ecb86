/* The set of outputs, which follows the configuration. */
#include "core/memory.h"
#include "daemon/output/lifetime.h"
#include "daemon/system/clock.h"

#include <stdlib.h>
#include <string.h>

static const double max_change_s = 0.5;
static const double look_s = 0.001;

struct output_list {
    struct output **items;
    size_t n, capacity;
};

struct outputs {
    bool are_pretended;
    struct output_list current;
    struct output_list retired; /* A device that hangs as it closes must not hold up a reload. */
};

static void add(struct output_list *list, struct output *output)
{
    list->items = memory_reserve(list->items, &list->capacity, list->n + 1, sizeof(void *));
    list->items[list->n++] = output;
}

static struct output *find(const struct output_list *list, const char *name)
{
    for (size_t i = 0; i < list->n; i++)
        if (strcmp(output_name(list->items[i]), name) == 0)
            return list->items[i];
    return NULL;
}

static void finish_all(struct output_list *list)
{
    for (size_t i = 0; i < list->n; i++)
        output_finish(list->items[i]);
    free(list->items);
}

static void await_changes(const struct output_list *list)
{
    double until_s = clock_steady_s(system_clock) + max_change_s;
    for (size_t i = 0; i < list->n; i++)
        while (output_is_changing(list->items[i]) && clock_steady_s(system_clock) < until_s)
            thread_sleep(look_s);
}

struct outputs *outputs_create(bool are_pretended)
{
    struct outputs *self = NEW(struct outputs);
    self->are_pretended = are_pretended;
    return self;
}

void outputs_destroy(struct outputs *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->current.n; i++)
        output_retire(self->current.items[i]);
    finish_all(&self->current);
    finish_all(&self->retired);
    free(self);
}

/* Lists the outputs of the configuration. One that has not changed is the one already in use. */
static bool list_wanted(const struct outputs *self, const struct config *config,
                        struct output_list *wanted, struct error *error)
{
    for (size_t i = 0; i < config->n_outputs; i++) {
        struct output *output = output_create(&config->outputs[i], error);
        if (!output) {
            finish_all(wanted);
            return error_prefix(error, "[output %s]", config->outputs[i].name.text);
        }
        add(wanted, output);
    }
    for (size_t i = 0; i < wanted->n; i++) {
        struct output *earlier = find(&self->current, output_name(wanted->items[i]));
        if (earlier && outputs_are_alike(earlier, wanted->items[i])) {
            output_finish(wanted->items[i]);
            wanted->items[i] = earlier;
        }
    }
    return true;
}

static void retire_unwanted(struct outputs *self, const struct output_list *wanted)
{
    struct output_list *retired = &self->retired;
    for (size_t i = retired->n; i--;)
        if (!output_is_changing(retired->items[i])) {
            output_finish(retired->items[i]);
            retired->items[i] = retired->items[--retired->n];
        }
    for (size_t i = 0; i < self->current.n; i++) {
        struct output *output = self->current.items[i];
        if (find(wanted, output_name(output)) != output) {
            output_retire(output);
            add(retired, output);
        }
    }
    await_changes(retired);
}

bool outputs_apply(struct outputs *self, const struct config *config, struct error *error)
{
    struct output_list wanted = {0};
    if (!list_wanted(self, config, &wanted, error))
        return false;
    retire_unwanted(self, &wanted);
    for (size_t i = 0; i < wanted.n; i++) {
        struct output *output = wanted.items[i];
        struct output *earlier = find(&self->current, output_name(output));
        if (earlier && earlier != output)
            output_succeed(output, earlier);
        if (earlier != output && !self->are_pretended)
            output_start(output, config->capture.sysfs, OUTPUT_LOGGED);
    }
    free(self->current.items);
    self->current = wanted;
    await_changes(&self->current);
    return true;
}

struct output *outputs_take(struct outputs *self, const char *name)
{
    struct output *output = find(&self->current, name);
    return output ? output_share(output) : NULL;
}
