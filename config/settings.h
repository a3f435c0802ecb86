/* The table of all settings, which drives parsing, validation, help and the docs. */
#pragma once
#include "config/config.h"

enum setting_type {
    SETTING_FLAG,     /* bool */
    SETTING_WHOLE,    /* int */
    SETTING_NUMBER,   /* double */
    SETTING_CHOICE,   /* int: an index into `choices` */
    SETTING_NAME,     /* char[], of letters, digits, "-" and "_" */
    SETTING_TEXT,     /* char[TEXT_BYTES] */
    SETTING_CHANNELS, /* channel_set */
    SETTING_SOURCE,   /* struct source_config: its kind and name */
};

struct setting {
    const char *key;
    enum setting_type type;
    size_t offset;
    const char *initial; /* NULL: empty, zero, or NaN for a number */
    const char *help;
    double min, max;
    const char *zero_word; /* stands for 0, which the range need not include */
    const char *const *choices;
    enum source_kind source;
};

struct section {
    const char *name;
    size_t offset;                  /* in struct config */
    const struct setting *settings; /* ends with a NULL key */
    bool shapes_results;            /* it affects results, so it is stored with each recording */
    bool is_named; /* There can be many, as [cage NAME], and the offset is not used. */
};

/* Ends with a NULL name. */
extern const struct section sections[];
/* The offsets of cage_section count in a struct cage_config. A cage also takes the settings of
 * detection_section. */
extern const struct section *const cage_section;
extern const struct section *const detection_section, *const shapes_section;
/* Theirs count in a struct trigger_config and a struct output_config. */
extern const struct section *const trigger_section, *const output_section;
extern const struct setting trigger_settings[], output_settings[];

/* Puts a named section, and its line if the file and that are known, before the error. It returns
 * false. */
bool config_blame(struct error *error, const char *path, int line, const struct section *section,
                  const char *name);

/* In any letter case; NULL if there is none. */
const struct setting *section_setting(const struct section *section, const char *key);

/* `base` is the struct that the setting's offset counts in. */
bool setting_parse(const struct setting *setting, const char *text, void *base,
                   struct error *error);
void section_set_defaults(const struct section *section, void *base);

/* Both write text for people: what is allowed, and the value as it would be typed. */
void setting_allowed(const struct setting *setting, char *text, size_t bytes);
void setting_value(const struct setting *setting, const void *base, char *text, size_t bytes);

/* Whether it follows NAME_RULE. */
bool is_name(const char *text);
/* Whether it is one name, or two joined by a dot, and fits in `bytes` with its NUL. */
bool is_dotted_name(const char *text, size_t bytes);
#define NAME_RULE "up to 32 letters, digits, \"-\" and \"_\", starting with a letter or digit"

/* The first section that differs, other than detection and the named ones; or NULL. */
const struct section *config_first_difference(const struct config *a, const struct config *b);
