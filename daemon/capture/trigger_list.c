#include "daemon/capture/trigger_list.h"

#include "core/text.h"
#include "daemon/store/decisions.h"
#include "proto/provenance.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void take_up_past(struct trigger *trigger, const struct trigger_config *config,
                         const char *stored_cage, struct database *database)
{
    struct trigger_past past = stored_trigger_past(database, stored_cage, config);
    trigger->n_fired = past.n_fired;
    trigger->last_fired_s = past.last_fired_time_s;
    trigger_add_past(trigger, past.pitches_hz, past.n_pitches);
    free(past.pitches_hz);
}

static struct cage_trigger trigger_of(const struct config *config, const struct trigger_config *own,
                                      struct outputs *outputs)
{
    const struct output_config *output = config_output(config, own->output);
    struct cage_trigger trigger = {
        .trigger = {own->rule, .stream = text_hash(0, own->name.text)},
        .type.state = own->type[0] ? WANTED_IS_UNLEARNED : WANTED_IS_LEARNED,
        .after.state = own->after[0] ? WANTED_IS_UNLEARNED : WANTED_IS_LEARNED,
        .output = output ? outputs_take(outputs, own->output) : NULL,
        .is_audible = output && config_cage_hears_output(config, own->cage, output),
        .unsaved_settings = provenance_json_of_trigger(own, output)};
    memcpy(trigger.status.name, own->name.text, sizeof trigger.status.name);
    trigger.rule_id = text_hash(trigger.trigger.stream, trigger.unsaved_settings) >> 16;
    if (own->hours[0])
        lights_parse(own->hours, "", &trigger.hours, &(struct error){0});
    return trigger;
}

struct trigger_list *trigger_list_create(const struct config *config, const char *cage,
                                         const char *stored_cage, struct outputs *outputs,
                                         struct database *database)
{
    struct trigger_list *list = NEW(struct trigger_list);
    for (size_t i = 0; i < config->n_triggers; i++) {
        const struct trigger_config *own = &config->triggers[i];
        if (strcmp(own->cage, cage) != 0)
            continue;
        list->items[list->n] = trigger_of(config, own, outputs);
        take_up_past(&list->items[list->n++].trigger, own, stored_cage, database);
        list->needs_types |= own->type[0] || own->after[0];
    }
    for (size_t i = 0; i < config->n_outputs; i++)
        if (config_cage_hears_output(config, cage, &config->outputs[i]))
            list->heard_outputs[list->n_heard_outputs++] =
                outputs_take(outputs, config->outputs[i].name.text);
    /* A call that playback cuts short keeps its early type. */
    list->needs_types |= list->n_heard_outputs > 0;
    if (list->n || list->n_heard_outputs)
        return list;
    free(list);
    return NULL;
}

void trigger_list_destroy(struct trigger_list *list)
{
    if (!list)
        return;
    for (struct cage_trigger *item = list->items; item < list->items + list->n; item++) {
        trigger_free(&item->trigger);
        output_release(item->output);
        free(item->unsaved_settings);
    }
    for (size_t i = 0; i < list->n_heard_outputs; i++)
        output_release(list->heard_outputs[i]);
    free(list);
}

void trigger_list_take_over(struct trigger_list *list, struct trigger_list *older)
{
    for (struct cage_trigger *item = list->items; item < list->items + list->n; item++)
        for (struct cage_trigger *old = older->items; old < older->items + older->n; old++)
            if (strcmp(item->status.name, old->status.name) == 0) {
                trigger_take_over(&item->trigger, &old->trigger);
                item->status = old->status;
            }
}

void trigger_list_find_types(struct trigger_list *list, struct live_dictionary *live)
{
    for (struct cage_trigger *item = list->items; live && item < list->items + list->n; item++) {
        const struct rule *rule = &item->trigger.rule;
        if (rule->type[0])
            item->type = early_find_type(live, rule->type);
        if (rule->after[0])
            item->after = early_find_type(live, rule->after);
    }
}

bool type_is_wanted(const struct likely_type *type, const struct wanted_type *wanted,
                    const char *text, double min_confidence)
{
    return wanted->state == WANTED_IS_LEARNED && type->confidence >= min_confidence &&
           (wanted->label ? type->label == wanted->label : strcmp(type->name, text) == 0);
}

bool cage_trigger_is_in_hours(const struct cage_trigger *trigger, double time_s)
{
    struct lights hours = trigger->hours;
    if (hours.on_min == hours.off_min)
        return true;
    struct tm local;
    localtime_r(&(time_t){(time_t)time_s}, &local);
    int minute = 60 * local.tm_hour + local.tm_min;
    return hours.on_min < hours.off_min ? minute >= hours.on_min && minute < hours.off_min
                                        : minute >= hours.on_min || minute < hours.off_min;
}

/* Returns whether the type keeps the trigger from firing, and then writes why. */
static bool is_held_by_type(const struct wanted_type *wanted, const char *text,
                            struct trigger_status *status)
{
    if (wanted->state == WANTED_IS_LEARNED)
        return false;
    status->state =
        wanted->state == WANTED_IS_UNLEARNED ? TRIGGER_STATE_LEARNING : TRIGGER_STATE_TYPE_MISSING;
    snprintf(status->detail, sizeof status->detail,
             wanted->state == WANTED_IS_UNLEARNED ? "the start of type \"%s\" is not learned yet"
             : wanted->state == WANTED_HAS_ENDED
                 ? "type \"%s\" has ended; \"squeakd dictionary\" lists those there are now"
                 : "no type has the name or label \"%s\"",
             text);
    return true;
}

void cage_trigger_find_state(struct cage_trigger *trigger, double time_s)
{
    struct trigger_status *status = &trigger->status;
    const struct rule *rule = &trigger->trigger.rule;
    struct error cause;
    status->detail[0] = '\0';
    if (trigger->output && !output_is_well(trigger->output, &cause)) {
        status->state = TRIGGER_STATE_OUTPUT_FAILED;
        snprintf(status->detail, sizeof status->detail, "%.255s", cause.message);
    } else if (!is_held_by_type(&trigger->type, rule->type, status) &&
               !is_held_by_type(&trigger->after, rule->after, status)) {
        status->state = trigger_needs_renditions(&trigger->trigger) ? TRIGGER_STATE_BASELINE
                        : cage_trigger_is_in_hours(trigger, time_s) ? TRIGGER_STATE_ON
                                                                    : TRIGGER_STATE_OFF_HOURS;
    }
}
