#include "config/settings.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Even indices mean no, and odd ones yes. */
static const char *const flag_words[] = {"no", "yes", "off", "on", "false", "true", "0", "1", NULL};

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '-' || text[length] == '_')
        length++;
    return isalnum((unsigned char)text[0]) ? length : 0;
}

bool is_name(const char *text)
{
    size_t length = name_length(text);
    return length && !text[length] && length < NAME_BYTES;
}

bool is_dotted_name(const char *text, size_t bytes)
{
    const char *rest = text + name_length(text);
    if (rest > text && *rest == '.' && name_length(rest + 1))
        rest += 1 + name_length(rest + 1);
    return rest > text && !*rest && (size_t)(rest - text) < bytes;
}

static int find_word(const char *const *words, const char *text)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(words[i], text) == 0)
            return i;
    return -1;
}

static bool parse_number(const struct setting *setting, const char *text, double *number)
{
    *number = 0;
    if (setting->zero_word && strcasecmp(text, setting->zero_word) == 0)
        return true;
    char *end;
    /* A program that uses libsqueak may have a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    bool is_whole = *number == floor(*number);
    return end != text && !*end && *number >= setting->min && *number <= setting->max &&
           (setting->type != SETTING_WHOLE || is_whole);
}

static bool parse_text(const char *text, char *field)
{
    if (!text[0] || strlen(text) >= TEXT_BYTES)
        return false;
    memcpy(field, text, strlen(text) + 1);
    return true;
}

static bool parse_value(const struct setting *setting, const char *text, void *field)
{
    double number;
    int index;
    switch (setting->type) {
    case SETTING_FLAG:
        index = find_word(flag_words, text);
        *(bool *)field = index % 2 == 1;
        return index >= 0;
    case SETTING_WHOLE:
        if (!parse_number(setting, text, &number))
            return false;
        *(int *)field = (int)number;
        return true;
    case SETTING_NUMBER:
        return parse_number(setting, text, field);
    case SETTING_CHOICE:
        index = find_word(setting->choices, text);
        if (index >= 0)
            *(int *)field = index;
        return index >= 0;
    case SETTING_CHANNELS:
        return channel_set_parse(text, field);
    case SETTING_NAME:
        return is_name(text) && parse_text(text, field);
    case SETTING_TEXT:
        return parse_text(text, field);
    case SETTING_SOURCE:
        ((struct source_config *)field)->kind = setting->source;
        return (setting->source != SOURCE_SIMULATOR || !text[strspn(text, "0123456789")]) &&
               parse_text(text, ((struct source_config *)field)->name);
    }
    return false;
}

/* "5.000" is five in some countries, and five thousand in others. */
static bool has_ambiguous_separator(const struct setting *setting, const char *text)
{
    size_t n_digits = strspn(text, "0123456789");
    return setting->max >= 1000 && text[0] != '0' && n_digits >= 1 && n_digits <= 3 &&
           (text[n_digits] == '.' || text[n_digits] == ',') && strlen(text) == n_digits + 4;
}

bool setting_parse(const struct setting *setting, const char *text, void *base, struct error *error)
{
    if (has_ambiguous_separator(setting, text))
        return error_set(error,
                         "%s is \"%s\", which is ambiguous; write thousands without a separator",
                         setting->key, text);
    if (parse_value(setting, text, (char *)base + setting->offset))
        return true;
    char allowed[200];
    setting_allowed(setting, allowed, sizeof allowed);
    if (setting->type == SETTING_TEXT && text[0]) /* It is too long, and may be a secret. */
        return error_set(error, "%s must be %s", setting->key, allowed);
    return error_set(error, "%s is \"%.80s\", but must be %s", setting->key, text, allowed);
}

const struct setting *section_setting(const struct section *section, const char *key)
{
    for (const struct setting *setting = section->settings; setting->key; setting++)
        if (strcasecmp(setting->key, key) == 0)
            return setting;
    return NULL;
}

void section_set_defaults(const struct section *section, void *base)
{
    for (const struct setting *setting = section->settings; setting->key; setting++) {
        void *field = (char *)base + setting->offset;
        if (setting->initial)
            parse_value(setting, setting->initial, field);
        else if (setting->type == SETTING_NUMBER)
            *(double *)field = NAN;
    }
}

static void list_choices(const char *const *choices, char *text, size_t bytes)
{
    for (size_t i = 0, used = 0; choices[i] && used < bytes; i++) {
        const char *separator = choices[i + 1] ? ", " : " or ";
        used += (size_t)snprintf(text + used, bytes - used, "%s%s", i ? separator : "", choices[i]);
    }
}

void setting_allowed(const struct setting *setting, char *text, size_t bytes)
{
    switch (setting->type) {
    case SETTING_FLAG:
        snprintf(text, bytes, "yes or no");
        break;
    case SETTING_WHOLE:
    case SETTING_NUMBER:
        snprintf(text, bytes, "%s%sa %snumber from %.10g to %.10g",
                 setting->zero_word ? setting->zero_word : "", setting->zero_word ? " or " : "",
                 setting->type == SETTING_WHOLE ? "whole " : "", setting->min, setting->max);
        break;
    case SETTING_CHOICE:
        list_choices(setting->choices, text, bytes);
        break;
    case SETTING_CHANNELS:
        snprintf(text, bytes, "one or more numbers from 1 to %d, with commas between",
                 MAX_CHANNELS);
        break;
    case SETTING_NAME:
        snprintf(text, bytes, "%s", NAME_RULE);
        break;
    case SETTING_TEXT:
    case SETTING_SOURCE:
        snprintf(text, bytes, "%s",
                 setting->source == SOURCE_SIMULATOR ? "a whole number"
                                                     : "text of 1 to 1023 bytes");
        break;
    }
}

void setting_value(const struct setting *setting, const void *base, char *text, size_t bytes)
{
    const void *field = (const char *)base + setting->offset;
    const struct source_config *source = field;
    const char *word = "";
    double number = NAN;
    switch (setting->type) {
    case SETTING_FLAG:
        word = flag_words[*(const bool *)field];
        break;
    case SETTING_WHOLE:
        number = *(const int *)field;
        break;
    case SETTING_NUMBER:
        number = *(const double *)field;
        break;
    case SETTING_CHOICE:
        word = setting->choices[*(const int *)field];
        break;
    case SETTING_CHANNELS:
        channel_set_format(*(const channel_set *)field, text, bytes);
        return;
    case SETTING_NAME:
    case SETTING_TEXT:
        word = field;
        break;
    case SETTING_SOURCE:
        word = source->kind == setting->source ? source->name : "";
        break;
    }
    if (number == 0 && setting->zero_word)
        snprintf(text, bytes, "%s", setting->zero_word);
    else if (isnan(number))
        snprintf(text, bytes, "%s", word);
    else
        snprintf(text, bytes, "%.10g", number);
}

const struct section *config_first_difference(const struct config *a, const struct config *b)
{
    for (const struct section *section = detection_section + 1; section->name; section++)
        for (const struct setting *setting = section->settings; setting->key && !section->is_named;
             setting++) {
            char first[TEXT_BYTES];
            char second[TEXT_BYTES];
            setting_value(setting, (const char *)a + section->offset, first, sizeof first);
            setting_value(setting, (const char *)b + section->offset, second, sizeof second);
            if (strcmp(first, second) != 0)
                return section;
        }
    return NULL;
}
