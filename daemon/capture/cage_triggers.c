#include "daemon/capture/cage_triggers.h"

#include "daemon/capture/decision_log.h"
#include "daemon/capture/recent_sounds.h"
#include "daemon/store/decisions.h"
#include "proto/events.h"

#include <stdio.h>
#include <stdlib.h>

static const double event_every_ms = 4;
/* A type that is less likely than this is not taken for a call's own. */
static const double min_kept_confidence = 0.5;
/* An output's allowance for its delay covers a firing that is this much later than its audio. */
static const double usual_delay_s = 0.01;
static const double undated_gap_s = 7 * 86400;

/* It holds a list on its way to the cage's thread, so that "no triggers" can be sent too. */
struct replacement {
    struct trigger_list *list;
};

struct cage_triggers {
    struct engine *engine;
    bool is_song;
    struct replacement *_Atomic replacement;
    atomic_bool is_subscribed;

    struct trigger_list *list; /* It may be NULL. */
    struct decision_log log;
    /* The list's types were last looked up in this dictionary, at this revision. */
    struct live_dictionary *dictionary;
    uint64_t revision;
    double clock_s; /* This was the triggers' clock at the latest sounding. */

    /* These are of the recording. The path is NULL between recordings. */
    const struct call_path *path;
    uint64_t recording;
    uint32_t rate_hz;
    double clock_origin_s; /* It is NaN if the triggers' clock is the recording's own time. */
    struct recent_sounds sounds;
    double playback_from_s, playback_until_s; /* These are of the latest audible firing. */
};

struct cage_triggers *cage_triggers_create(struct engine *engine, enum call_kind kind)
{
    struct cage_triggers *self = NEW(struct cage_triggers);
    self->engine = engine;
    self->is_song = kind == CALL_SONG;
    self->log.store = engine->store;
    return self;
}

static void destroy_replacement(struct replacement *replacement)
{
    if (replacement)
        trigger_list_destroy(replacement->list);
    free(replacement);
}

void cage_triggers_destroy(struct cage_triggers *triggers)
{
    if (!triggers)
        return;
    destroy_replacement(triggers->replacement);
    trigger_list_destroy(triggers->list);
    free(triggers);
}

void cage_triggers_replace(struct cage_triggers *triggers, struct trigger_list *list)
{
    struct replacement *replacement = NEW(struct replacement);
    replacement->list = list;
    destroy_replacement(atomic_exchange(&triggers->replacement, replacement));
}

void cage_triggers_set_subscribed(struct cage_triggers *triggers, bool is_subscribed)
{
    triggers->is_subscribed = is_subscribed;
}

void cage_triggers_begin_recording(struct cage_triggers *triggers, const struct call_path *path,
                                   uint64_t recording, uint32_t rate_hz, double start_time_s)
{
    triggers->path = path;
    triggers->recording = recording;
    triggers->rate_hz = rate_hz;
    triggers->clock_origin_s =
        start_time_s >= triggers->clock_s ? NAN : triggers->clock_s + undated_gap_s;
    triggers->sounds = (struct recent_sounds){0};
    triggers->playback_from_s = triggers->playback_until_s = -INFINITY;
    cage_triggers_tend(triggers);
}

void cage_triggers_end_recording(struct cage_triggers *triggers)
{
    decision_log_finish(&triggers->log, triggers->list);
    triggers->path = NULL;
}

static void take_replacement(struct cage_triggers *self)
{
    struct replacement *replacement = atomic_exchange(&self->replacement, NULL);
    struct trigger_list *older = self->list;
    self->list = replacement->list;
    if (self->list && older)
        trigger_list_take_over(self->list, older);
    replacement->list = older;
    destroy_replacement(replacement);
    self->revision = 0;
}

/* Returns the dictionary if its early types are needed, or else NULL. */
static struct live_dictionary *needed_dictionary(const struct cage_triggers *self)
{
    bool is_needed = self->is_subscribed || (self->list && self->list->needs_types);
    return is_needed && self->path ? call_path_dictionary(self->path) : NULL;
}

bool cage_triggers_tend(struct cage_triggers *triggers)
{
    if (triggers->replacement)
        take_replacement(triggers);
    struct live_dictionary *live = needed_dictionary(triggers);
    uint64_t revision = live ? early_revision(live) : 0;
    if (live && (live != triggers->dictionary || revision != triggers->revision)) {
        early_learner_ask(triggers->engine->early_learner, live, 0);
        if (triggers->list)
            trigger_list_find_types(triggers->list, live);
    }
    triggers->dictionary = live;
    triggers->revision = revision;
    decision_log_save(&triggers->log, triggers->list);
    return triggers->list || triggers->is_subscribed;
}

/* Files hold no playback. To decide on them as live, triggers ignore what it would have covered. */
static bool is_under_playback(const struct cage_triggers *self, double onset_s, double heard_s)
{
    return heard_s > self->playback_from_s &&
           onset_s < self->playback_until_s + PLAYBACK_MARGIN_MS / 1e3;
}

static bool follows_wanted_type(const struct cage_triggers *self, const struct cage_trigger *item,
                                const struct typed_sound *sound)
{
    const struct typed_sound *before = recent_sounds_before(
        &self->sounds, sound, self->playback_until_s + PLAYBACK_MARGIN_MS / 1e3);
    return before && type_is_wanted(&before->type, &item->after, item->trigger.rule.after,
                                    min_kept_confidence);
}

static struct firing *fire(struct cage_triggers *self, const struct cage_trigger *item,
                           struct moment heard)
{
    double heard_s = self->engine->marks_store_live
                         ? heard.time_s - clock_wall_offset_s(self->engine->clock)
                         : self->clock_s;
    struct firing *firing = output_fire(item->output, heard_s);
    enum delivery delivery = firing_delivery(firing, &(double){0});
    if (item->is_audible && (delivery == DELIVERY_PENDING || delivery == DELIVERY_DELIVERED ||
                             delivery == DELIVERY_PRETENDED)) {
        self->playback_from_s = heard.at_s;
        self->playback_until_s =
            fmax(self->playback_until_s, heard.at_s + output_audible_s(item->output));
    }
    return firing;
}

static void save_rule(const struct cage_triggers *self, struct cage_trigger *item)
{
    struct transaction *transaction = transaction_create();
    transaction_add_rule(transaction, item->rule_id, item->status.name, item->unsaved_settings);
    store_save(self->engine->store, transaction);
    free(item->unsaved_settings);
    item->unsaved_settings = NULL;
}

static struct decision decision_of(const struct cage_triggers *self,
                                   const struct cage_trigger *item, const struct typed_sound *sound,
                                   const struct sounding *sounding, struct ruling ruling,
                                   struct moment heard)
{
    struct decision decision = {.cage = self->path->cage,
                                .rule = item->rule_id,
                                .recording = self->recording,
                                .call = sound->call,
                                .onset_s = sound->onset_s,
                                .fired_s = heard.at_s,
                                .time_s = heard.time_s,
                                .outcome = ruling.outcome,
                                .pitch_hz = ruling.pitch_hz,
                                .level_dbfs = sounding->level_dbfs,
                                .min_hz = ruling.min_hz,
                                .max_hz = ruling.max_hz,
                                .label = sound->type.label,
                                .confidence = sound->type.confidence,
                                .delay_ms = NAN};
    memcpy(decision.trigger, item->status.name, sizeof decision.trigger);
    memcpy(decision.name, sound->type.name, sizeof decision.name);
    if (item->output)
        snprintf(decision.output, sizeof decision.output, "%s", output_name(item->output));
    return decision;
}

/* Every output is fired before anything is written down. */
static void decide(struct cage_triggers *self, const struct typed_sound *sound,
                   struct sounding sounding, struct moment heard)
{
    struct trigger_list *list = self->list;
    struct ruling rulings[MAX_CAGE_TRIGGERS];
    bool is_decided[MAX_CAGE_TRIGGERS];
    struct firing *firings[MAX_CAGE_TRIGGERS] = {0};
    size_t n = list->n;
    for (size_t i = 0; i < n; i++) {
        struct cage_trigger *item = &list->items[i];
        const struct rule *rule = &item->trigger.rule;
        sounding.has_type = !rule->type[0] || type_is_wanted(&sound->type, &item->type, rule->type,
                                                             rule->min_confidence);
        sounding.follows_type = !rule->after[0] || follows_wanted_type(self, item, sound);
        sounding.is_in_hours = cage_trigger_is_in_hours(item, heard.time_s);
        is_decided[i] = trigger_decide(&item->trigger, &sounding, &rulings[i]);
        if (is_decided[i] && rulings[i].outcome == TRIGGER_HIT && item->output)
            firings[i] = fire(self, item, heard);
    }
    for (size_t i = 0; i < n; i++) {
        struct cage_trigger *item = &list->items[i];
        if (!is_decided[i])
            continue;
        if (item->unsaved_settings)
            save_rule(self, item);
        struct decision decision = decision_of(self, item, sound, &sounding, rulings[i], heard);
        decision_log_add(&self->log, &decision, firings[i]);
        trigger_add_rendition(&item->trigger, sound->call, rulings[i].pitch_hz);
    }
    decision_log_save(&self->log, list);
}

static void publish(const struct cage_triggers *self, struct typed_sound *sound,
                    const struct sounding *sounding)
{
    /* Soundings come at whole columns, which may fall just short of a whole millisecond. */
    sound->next_event_ms = sounding->at_ms + event_every_ms - 0.25;
    event_sink_publish(self->engine->sink,
                       event_sounding(&self->path->cage, sounding, sound->end_s, sound->type.label,
                                      sound->type.name, sound->type.confidence));
}

void cage_triggers_take_sounding(struct cage_triggers *triggers,
                                 const struct squeak_finding *finding, struct moment reached)
{
    double onset_s = (double)finding->onset_frame / triggers->rate_hz;
    struct moment heard = moment_at(reached, (double)finding->offset_frame / triggers->rate_hz);
    if (is_under_playback(triggers, onset_s, heard.at_s))
        return;
    struct typed_sound *sound =
        recent_sounds_note(&triggers->sounds, finding->id, onset_s, heard.at_s);
    if (finding->start && triggers->dictionary)
        sound->type = early_likely_type(triggers->dictionary, finding->start);
    triggers->clock_s =
        isnan(triggers->clock_origin_s) ? heard.time_s : triggers->clock_origin_s + heard.at_s;
    struct sounding sounding = {.call = finding->id,
                                .at_ms = 1e3 * (heard.at_s - onset_s),
                                .clock_s = triggers->clock_s,
                                .pitch_hz = finding->pitch_hz,
                                .is_song = triggers->is_song,
                                .level_dbfs = finding->level_dbfs};
    if (triggers->list)
        decide(triggers, sound, sounding, heard);
    if (triggers->is_subscribed && sounding.at_ms >= sound->next_event_ms)
        publish(triggers, sound, &sounding);
}

void cage_triggers_take_retract(struct cage_triggers *triggers, uint64_t call)
{
    recent_sounds_retract(&triggers->sounds, call);
    decision_log_answer(&triggers->log, call, false);
    for (size_t i = 0; triggers->list && i < triggers->list->n; i++)
        trigger_forget_rendition(&triggers->list->items[i].trigger, call);
}

void cage_triggers_take_call(struct cage_triggers *triggers, const struct call_row *call)
{
    decision_log_answer(&triggers->log, call->id, true);
    if (!triggers->dictionary)
        return;
    recent_sounds_note_call(&triggers->sounds, call);
    early_learner_ask(triggers->engine->early_learner, triggers->dictionary,
                      !call->measures.cut_short);
}

int cage_triggers_early_label(struct cage_triggers *triggers, uint64_t call)
{
    const struct typed_sound *sound = recent_sounds_find(&triggers->sounds, call);
    return sound && sound->type.confidence >= min_kept_confidence ? sound->type.learned_label
                                                                  : NO_LABEL;
}

double cage_triggers_playback_until_s(const struct cage_triggers *triggers, struct moment reached)
{
    const struct trigger_list *list = triggers->list;
    if (!list || !list->n_heard_outputs)
        return triggers->playback_until_s;
    double end_s = -INFINITY;
    for (size_t i = 0; i < list->n_heard_outputs; i++)
        end_s = fmax(end_s, output_last_fired_s(list->heard_outputs[i]) +
                                output_audible_s(list->heard_outputs[i]));
    /* The clock decides only if another cage has fired the output, or this one was late. */
    double by_clock_s =
        reached.at_s + end_s + clock_wall_offset_s(triggers->engine->clock) - reached.time_s;
    return by_clock_s > triggers->playback_until_s + usual_delay_s ? by_clock_s
                                                                   : triggers->playback_until_s;
}

size_t cage_triggers_describe(struct cage_triggers *triggers,
                              struct trigger_status statuses[MAX_CAGE_TRIGGERS])
{
    size_t n = triggers->list ? triggers->list->n : 0;
    for (size_t i = 0; i < n; i++) {
        cage_trigger_find_state(&triggers->list->items[i], clock_wall_s(triggers->engine->clock));
        statuses[i] = triggers->list->items[i].status;
    }
    return n;
}
