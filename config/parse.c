#include "config/parse.h"

#include "config/settings.h"
#include "core/memory.h"
#include "core/text.h"

#include <ctype.h>
#include <ini.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_LINE_BYTES = 2 * TEXT_BYTES,
};

/* A section as it is named in a file. */
struct heading {
    const struct section *section;
    size_t cage; /* its index, in the cage section */
};

struct assignment {
    struct heading heading;
    const struct setting *setting;
    int line;
};

struct parser {
    struct config *config;
    const char *next, *end;
    int line;
    struct heading heading;
    struct assignment *assigned;
    size_t n_assigned, capacity;
    struct error *error;
    int failed_line;
};

static bool find_cage(struct config *config, const char *name, struct heading *heading,
                      struct error *error)
{
    if (!is_name(name))
        return error_set(error, "a cage needs a name of %s, as in [cage a1]", NAME_RULE);
    const struct cage_config *cage = config_cage(config, name);
    *heading =
        (struct heading){cage_section, cage ? (size_t)(cage - config->cages) : config->n_cages};
    if (cage)
        return true;
    if (config->n_cages == MAX_CAGES)
        return error_set(error, "more than %d cages", MAX_CAGES);
    size_t capacity = config->n_cages;
    RESERVE(config->cages, capacity, config->n_cages + 1);
    config->cages[config->n_cages++] = cage_config_default(name);
    return true;
}

static bool find_section(struct config *config, char *name, struct heading *heading,
                         struct error *error)
{
    name = text_trim(name);
    size_t length = strcspn(name, " \t.");
    if (length == 4 && strncasecmp(name, "cage", length) == 0)
        return find_cage(config, text_trim(name + length + (name[length] != '\0')), heading, error);

    struct suggestion suggestion = {.typed = name};
    for (const struct section *section = sections; section->name; section++) {
        *heading = (struct heading){.section = section};
        if (strcasecmp(section->name, name) == 0)
            return true;
        suggestion_consider(&suggestion, section->name);
    }
    if (suggestion.best)
        return error_set(error, "there is no section [%.60s]; did you mean [%s]?", name,
                         suggestion.best);
    return error_set(error, "there is no section [%.60s]; \"squeakd settings\" lists them", name);
}

static bool report_unknown_key(const struct section *section, const char *key, struct error *error)
{
    for (const struct section *other = sections; other->name; other++)
        if (section_setting(other, key))
            return error_set(error, "%s belongs in [%s%s]", key, other->name,
                             other == cage_section ? " NAME" : "");
    struct suggestion suggestion = {.typed = key};
    char keys[400] = "";
    /* The detection section follows the cage's, which takes its keys too. */
    for (const struct section *own = section; own <= section + (section == cage_section); own++)
        for (const struct setting *setting = own->settings; setting->key; setting++) {
            suggestion_consider(&suggestion, setting->key);
            snprintf(keys + strlen(keys), sizeof keys - strlen(keys), " %s", setting->key);
        }
    if (suggestion.best)
        return error_set(error, "there is no key \"%.60s\"; did you mean \"%s\"?", key,
                         suggestion.best);
    return error_set(error, "there is no key \"%.60s\"; the keys are%s", key, keys);
}

/* Returns the setting, or NULL. */
static const struct setting *assign(struct config *config, struct heading heading, const char *key,
                                    const char *value, struct error *error)
{
    struct cage_config *cage =
        heading.section == cage_section ? &config->cages[heading.cage] : NULL;
    void *base = cage ? (void *)cage : (char *)config + heading.section->offset;
    const struct setting *setting = section_setting(heading.section, key);
    if (!setting && cage) {
        setting = section_setting(detection_section, key);
        base = &cage->detection;
    }
    if (setting ? setting_parse(setting, value, base, error)
                : report_unknown_key(heading.section, key, error))
        return setting;
    error_prepend(error, "[%s%s%s]", heading.section->name, cage ? " " : "",
                  cage ? cage->name : "");
    return NULL;
}

/* inih leaves quotes, and a comment that starts with "#", in the value. */
static char *clean_value(char *value)
{
    char *closing = value[0] == '"' || value[0] == '\'' ? strchr(value + 1, value[0]) : NULL;
    for (char *mark = closing ? closing : value; *mark; mark++)
        if (isspace((unsigned char)mark[0]) && mark[1] == '#') {
            *mark = '\0';
            break;
        }
    value = text_trim(value);
    if (!closing || closing[1])
        return value;
    *closing = '\0';
    return value + 1;
}

static bool record_if_not_duplicate(struct parser *parser, const struct setting *setting)
{
    for (const struct assignment *earlier = parser->assigned;
         earlier && earlier < parser->assigned + parser->n_assigned; earlier++) {
        if (earlier->heading.section != parser->heading.section ||
            earlier->heading.cage != parser->heading.cage)
            continue;
        if (earlier->setting == setting)
            return error_set(parser->error, "%s was already set on line %d", setting->key,
                             earlier->line);
        if (earlier->setting->type == SETTING_SOURCE && setting->type == SETTING_SOURCE)
            return error_set(parser->error, "a cage has one source, and line %d already gives %s",
                             earlier->line, earlier->setting->key);
    }
    RESERVE(parser->assigned, parser->capacity, parser->n_assigned + 1);
    parser->assigned[parser->n_assigned++] =
        (struct assignment){.heading = parser->heading, .setting = setting, .line = parser->line};
    return true;
}

static int on_setting(void *user, const char *section, const char *key, const char *value)
{
    (void)section; /* inih cuts long names short, and never reports an empty section */
    struct parser *parser = user;
    char *key_copy = memory_text(key);
    char *copy = memory_text(value);
    const struct setting *setting = NULL;
    if (parser->heading.section)
        setting = assign(parser->config, parser->heading, text_trim(key_copy),
                         clean_value(text_trim(copy)), parser->error);
    else
        error_write(parser->error, "%.60s comes before any [section]", key);
    free(copy);
    free(key_copy);
    if (!setting || !record_if_not_duplicate(parser, setting))
        parser->failed_line = parser->line;
    return !parser->failed_line;
}

static bool enter_section(struct parser *parser, const char *line)
{
    char *name = memory_text(line + 1);
    name[strcspn(name, "]")] = '\0';
    bool found = find_section(parser->config, name, &parser->heading, parser->error);
    free(name);
    if (found && parser->heading.section == cage_section)
        parser->config->cages[parser->heading.cage].line = parser->line;
    return found;
}

/* Hands inih one line without its indentation, which it would take for a continuation. */
static char *read_line(char *line, int room, void *user)
{
    struct parser *parser = user;
    if (parser->failed_line || parser->next == parser->end)
        return NULL;
    parser->line++;
    const char *start = parser->next;
    while (start < parser->end && (*start == ' ' || *start == '\t'))
        start++;
    const char *stop = start;
    while (stop < parser->end && *stop != '\n' && *stop != '\r')
        stop++;
    parser->next = stop + (stop < parser->end);
    if (parser->next < parser->end && stop[0] == '\r' && stop[1] == '\n')
        parser->next++;

    int length = start < stop && (*start == ';' || *start == '#') ? 0 : (int)(stop - start);
    snprintf(line, (size_t)room, "%.*s", length, start);
    if (length + 2 > room)
        error_write(parser->error, "the line is longer than %d bytes", room - 2);
    else if (line[0] != '[' || !strchr(line, ']') || enter_section(parser, line))
        return line;
    parser->failed_line = parser->line;
    return NULL;
}

bool config_parse(struct config *config, const char *path, const char *text, size_t bytes,
                  struct error *error)
{
    if (memchr(text, '\0', bytes))
        return error_set(error, "%s: not plain text (UTF-16?); save it as UTF-8", path);
    struct parser parser = {.config = config, .next = text, .end = text + bytes, .error = error};
    /* Skips a UTF-8 byte order mark. */
    if (bytes >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        parser.next += 3;
#ifdef HAS_INI_MAX_LINE /* Debian's inih. With any other, read_line refuses lines of over 198      \
                           bytes. */
    ini_max_line = MAX_LINE_BYTES;
#endif
    int bad_line = ini_parse_stream(read_line, &parser, on_setting, &parser);
    free(parser.assigned);
    if (bad_line && bad_line != parser.failed_line)
        return error_set(error, "%s:%d: expected \"[section]\", \"key = value\" or \"; a comment\"",
                         path, bad_line);
    return !parser.failed_line || error_prefix(error, "%s:%d", path, parser.failed_line);
}

bool config_assign(struct config *config, const char *assignment, struct error *error)
{
    char *name = memory_text(assignment);
    char *value = strchr(name, '=');
    if (value)
        *value++ = '\0';
    char *key = strrchr(name, '.');
    if (key)
        *key++ = '\0';
    struct heading heading;
    bool assigned = key && value
                        ? find_section(config, name, &heading, error) &&
                              assign(config, heading, text_trim(key), text_trim(value), error)
                        : error_set(error, "expected section.key=value");
    free(name);
    /* The value may be a secret, such as a URL. An error about the value quotes it where it may. */
    return assigned || error_prefix(error, "--set %.*s",
                                    (int)fmin(80, (double)strcspn(assignment, "=")), assignment);
}
