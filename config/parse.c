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
    size_t index; /* It tells apart the sections that have names. */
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

/* Returns the struct in which the offsets of the heading's settings count. */
static void *base_of(struct config *config, struct heading heading)
{
    return heading.section == cage_section      ? (void *)&config->cages[heading.index]
           : heading.section == trigger_section ? (void *)&config->triggers[heading.index]
           : heading.section == output_section  ? (void *)&config->outputs[heading.index]
                                                : (char *)config + heading.section->offset;
}

static char *name_of(struct config *config, struct heading heading)
{
    void *base = base_of(config, heading);
    return heading.section == cage_section ? ((struct cage_config *)base)->name
                                           : ((struct section_name *)base)->text;
}

/* Adds a named section with its defaults, at the heading's index. */
static void add_named(struct config *config, struct heading heading, const char *name)
{
    size_t capacity = heading.index;
    if (heading.section == cage_section) {
        RESERVE(config->cages, capacity, ++config->n_cages);
        config->cages[heading.index] = cage_config_default(name);
        return;
    }
    if (heading.section == trigger_section) {
        RESERVE(config->triggers, capacity, ++config->n_triggers);
        config->triggers[heading.index] = (struct trigger_config){0};
    } else {
        RESERVE(config->outputs, capacity, ++config->n_outputs);
        config->outputs[heading.index] = (struct output_config){0};
    }
    snprintf(name_of(config, heading), NAME_BYTES, "%s", name);
    section_set_defaults(heading.section, base_of(config, heading));
}

static bool find_named(struct config *config, const struct section *section, const char *name,
                       struct heading *heading, struct error *error)
{
    if (!is_name(name))
        return error_set(error, "%s %s needs a name of %s, as in [%s a1]",
                         section == output_section ? "an" : "a", section->name, NAME_RULE,
                         section->name);
    size_t count = section == cage_section      ? config->n_cages
                   : section == trigger_section ? config->n_triggers
                                                : config->n_outputs;
    size_t max = section == cage_section      ? MAX_CAGES
                 : section == trigger_section ? MAX_TRIGGERS
                                              : MAX_OUTPUTS;
    for (*heading = (struct heading){section}; heading->index < count; heading->index++)
        if (strcmp(name_of(config, *heading), name) == 0)
            return true;
    if (count == max)
        return error_set(error, "more than %zu %ss", max, section->name);
    add_named(config, *heading, name);
    return true;
}

static bool find_section(struct config *config, char *name, struct heading *heading,
                         struct error *error)
{
    name = text_trim(name);
    size_t length = strcspn(name, " \t.");
    for (const struct section *section = sections; section->name; section++)
        if (section->is_named && length == strlen(section->name) &&
            strncasecmp(name, section->name, length) == 0)
            return find_named(config, section, text_trim(name + length + (name[length] != '\0')),
                              heading, error);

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
                             other->is_named ? " NAME" : "");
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
    void *base = base_of(config, heading);
    const struct setting *setting = section_setting(heading.section, key);
    if (!setting && heading.section == cage_section) {
        setting = section_setting(detection_section, key);
        base = &config->cages[heading.index].detection;
    }
    if (setting ? setting_parse(setting, value, base, error)
                : report_unknown_key(heading.section, key, error))
        return setting;
    if (heading.section->is_named)
        config_blame(error, NULL, 0, heading.section, name_of(config, heading));
    else
        error_prepend(error, "[%s]", heading.section->name);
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
            earlier->heading.index != parser->heading.index)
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
        parser->config->cages[parser->heading.index].line = parser->line;
    else if (found && parser->heading.section->is_named)
        ((struct section_name *)base_of(parser->config, parser->heading))->line = parser->line;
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
