#include "config/triggers.h"

#include "config/settings.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
#define AT(field) offsetof(struct trigger_config, field)
const struct setting trigger_settings[] = {
    {"cage", SETTING_NAME, AT(cage), .help = "The cage whose calls it acts on. No other key is needed."},
    {"min_hz", SETTING_NUMBER, AT(rule.min_hz), .help = "The pitch must be at least this.", .min = 100, .max = 500000},
    {"max_hz", SETTING_NUMBER, AT(rule.max_hz), .help = "The pitch must be at most this.", .min = 100, .max = 500000},
    {"min_percentile", SETTING_NUMBER, AT(rule.min_percentile), .help = "The pitch must be above that of this percentage of the latest renditions. It needs at_ms.", .min = 1, .max = 99},
    {"max_percentile", SETTING_NUMBER, AT(rule.max_percentile), .help = "The pitch must be below this percentile of them.", .min = 1, .max = 99},
    {"renditions", SETTING_WHOLE, AT(rule.n_renditions), "200", "How many of the latest renditions a percentile is of.", .min = 20, .max = 10000},
    {"min_dbfs", SETTING_NUMBER, AT(rule.min_dbfs), .help = "The level must be at least this.", .min = -150, .max = 0},
    {"type", SETTING_TEXT, AT(type), .help = "The call must seem to be of the type with this name or label."},
    {"after", SETTING_TEXT, AT(after), .help = "The call before it, in the same bout, must have been of this type."},
    {"min_confidence", SETTING_NUMBER, AT(rule.min_confidence), .help = "How likely the type must be. By default 0.5 with at_ms, and 0.95 without.", .min = 0.5, .max = 1},
    {"at_ms", SETTING_NUMBER, AT(rule.at_ms), .help = "Decide once, this long after the onset. By default it fires as soon as the rest holds.", .min = 0, .max = 10000},
    {"refractory_ms", SETTING_NUMBER, AT(rule.refractory_ms), "0", "After firing, it does not fire for this long. It never fires twice in one call.", .min = 0, .max = 86400000},
    {"catch_share", SETTING_NUMBER, AT(rule.catch_share), "0", "This share of its firings, drawn at random, are catch trials and have no output.", .min = 0, .max = 1},
    {"seed", SETTING_WHOLE, AT(rule.seed), "1", "Decides which firings those are.", .min = 0, .max = 1e9},
    {"hours", SETTING_TEXT, AT(hours), .help = "It fires only at these local times, such as 07:00-19:00. By default always."},
    {"output", SETTING_NAME, AT(output), .help = "The name of an [output]. Without one, a firing is only an event."},
    {0},
};
/* clang-format on */

const struct trigger_config *config_trigger(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->n_triggers; i++)
        if (strcmp(config->triggers[i].name.text, name) == 0)
            return &config->triggers[i];
    return NULL;
}

static bool take_type(const char *key, const char *typed, char name[TYPE_NAME_BYTES],
                      struct error *error)
{
    return snprintf(name, TYPE_NAME_BYTES, "%s", typed) < TYPE_NAME_BYTES ||
           error_set(error, "%s is too long for a type's name, which has at most %d bytes", key,
                     TYPE_NAME_BYTES - 1);
}

static bool check_rule(struct rule *rule, struct error *error)
{
    if (rule->min_hz >= rule->max_hz)
        return error_set(error, "min_hz (%g) must be less than max_hz (%g)", rule->min_hz,
                         rule->max_hz);
    if (rule->min_percentile >= rule->max_percentile)
        return error_set(error, "min_percentile (%g) must be less than max_percentile (%g)",
                         rule->min_percentile, rule->max_percentile);
    if (isnan(rule->at_ms) && !(isnan(rule->min_percentile) && isnan(rule->max_percentile)))
        return error_set(error, "a percentile needs at_ms, the moment whose pitch is compared");
    /* A rule that may fire at any moment has many chances to be wrong. */
    if (isnan(rule->min_confidence))
        rule->min_confidence = isnan(rule->at_ms) ? 0.95 : 0.5;
    return true;
}

static bool finish_trigger(const struct config *config, struct trigger_config *trigger,
                           struct error *error)
{
    if (!trigger->cage[0])
        return error_set(error, "it needs a cage, as in \"cage = a1\"");
    if (trigger->output[0] && !config_output(config, trigger->output))
        return error_set(error, "there is no section [output %s]", trigger->output);
    size_t n_earlier = 0;
    for (const struct trigger_config *other = config->triggers; other < trigger; other++)
        n_earlier += strcmp(other->cage, trigger->cage) == 0;
    if (n_earlier >= MAX_CAGE_TRIGGERS)
        return error_set(error, "cage %s has more than %d triggers", trigger->cage,
                         MAX_CAGE_TRIGGERS);
    return take_type("type", trigger->type, trigger->rule.type, error) &&
           take_type("after", trigger->after, trigger->rule.after, error) &&
           (!trigger->hours[0] ||
            lights_parse(trigger->hours, "hours", &(struct lights){0}, error)) &&
           check_rule(&trigger->rule, error);
}

bool config_finish_triggers(struct config *config, const char *path, struct error *error)
{
    for (size_t i = 0; i < config->n_triggers; i++) {
        const struct section_name *name = &config->triggers[i].name;
        if (!finish_trigger(config, &config->triggers[i], error))
            return config_blame(error, path, name->line, trigger_section, name->text);
    }
    return true;
}

bool trigger_fits_cage(const struct trigger_config *trigger, const struct cage_config *cage,
                       const struct config *config, struct error *error)
{
    const struct rule *rule = &trigger->rule;
    const struct detector_config *detector = &cage->detector;
    if (rule->at_ms >= detector->max_duration_ms)
        return error_set(error, "at_ms is %g, but no call lasts over max_duration_ms (%g)",
                         rule->at_ms, detector->max_duration_ms);
    /* A bird's fundamental may lie below the band, which then holds only its harmonics. */
    if (detector->kind == CALL_WHISTLE && rule->max_hz <= detector->low_hz)
        return error_set(error, "max_hz is %g, but preset %s hears nothing below %g Hz",
                         rule->max_hz, preset_names[cage->preset], detector->low_hz);
    double high_hz = detector->high_hz ? detector->high_hz : cage->source.rate_hz / 2.0;
    if (high_hz && rule->min_hz >= high_hz)
        return error_set(error, "min_hz is %g, but preset %s hears nothing above %g Hz here",
                         rule->min_hz, preset_names[cage->preset], high_hz);
    if ((rule->type[0] || rule->after[0]) && !config->dictionary.enabled && !cage->import[0] &&
        !cage->model[0])
        return error_set(error, "it asks for a type, but [dictionary] is not enabled");
    return true;
}

static bool check_cage_of(const struct config *config, const struct trigger_config *trigger,
                          struct error *error)
{
    const struct cage_config *cage = config_cage(config, trigger->cage);
    if (!cage)
        return error_set(error, "there is no section [cage %s]", trigger->cage);
    if (cage->source.kind == SOURCE_FOLDER && trigger->output[0])
        return error_set(error, "it can have no output, since the calls in a folder's files are "
                                "long over when they are heard");
    return trigger_fits_cage(trigger, cage, config, error);
}

bool config_check_trigger_cages(const struct config *config, struct error *error)
{
    for (size_t i = 0; i < config->n_triggers; i++)
        if (!check_cage_of(config, &config->triggers[i], error))
            return config_blame(error, NULL, 0, trigger_section, config->triggers[i].name.text);
    return true;
}
