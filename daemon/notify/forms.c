#include "daemon/notify/forms.h"

#include "core/memory.h"
#include "proto/json.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_TITLE_BYTES = 200,
};

/* Returns what stands for the byte, or NULL if it stands for itself. Slack's three control
 * characters make mentions and links, and a backtick could end the block of code. */
static const char *replacement(enum notify_format format, char byte)
{
    if (iscntrl((unsigned char)byte) && byte != '\n')
        return " ";
    if (format != NOTIFY_SLACK)
        return NULL;
    return byte == '&'   ? "&amp;"
           : byte == '<' ? "&lt;"
           : byte == '>' ? "&gt;"
           : byte == '`' ? "'"
                         : NULL;
}

/* Escapes as many whole lines as fit, or else as many whole characters, and moves past them. The
 * text must be UTF-8. The caller frees the result. */
static char *take_escaped(enum notify_format format, const char **text, size_t max_bytes)
{
    char *escaped = NEW_ARRAY(char, max_bytes + 1);
    size_t length = 0, kept_length = 0;
    bool has_line = false;
    for (const char *next = *text; *next; next++) {
        const char *other = replacement(format, *next);
        size_t bytes = other ? strlen(other) : 1;
        if (length + bytes > max_bytes)
            break;
        memcpy(escaped + length, other ? other : next, bytes);
        length += bytes;
        bool ends_line = *next == '\n' || !next[1];
        bool ends_character = ((unsigned char)next[1] & 0xc0) != 0x80;
        has_line |= ends_line;
        if (has_line ? ends_line : ends_character) {
            kept_length = length - (*next == '\n');
            *text = next + 1;
        }
    }
    escaped[kept_length] = '\0';
    return escaped;
}

/* A title that is not plain ASCII, or that looks encoded, becomes a word of RFC 2047. */
static char *title_header(const char *title)
{
    bool is_plain = !strstr(title, "=?");
    char *encoded = NEW_ARRAY(char, 3 * strlen(title) + 1);
    char *end = encoded;
    for (const unsigned char *byte = (const unsigned char *)title; *byte; byte++) {
        is_plain &= *byte >= ' ' && *byte <= '~';
        end += snprintf(end, sizeof "=00", "=%02X", *byte);
    }
    char *header = is_plain ? memory_format("Title: %s", title)
                            : memory_format("Title: =?UTF-8?Q?%s?=", encoded);
    free(encoded);
    return header;
}

/* A block of code keeps a table's columns, and neither Slack nor Mattermost reads markup in it. */
static char *slack_body(const char *title, const char *text)
{
    char *block = memory_format("```\n%s\n%s\n```", title, text);
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "text", block);
    cJSON_AddFalseToObject(json, "unfurl_links");
    cJSON_AddFalseToObject(json, "unfurl_media");
    free(block);
    return json_finish(json);
}

/* The part's body holds its escaped text so far. */
static void finish_part(enum notify_format format, const char *title, struct post_part *part)
{
    if (format == NOTIFY_SLACK) {
        char *text = part->body;
        part->type_header = "Content-Type: application/json";
        part->body = slack_body(title, text);
        free(text);
    } else {
        part->type_header = "Content-Type: text/plain; charset=utf-8";
        part->title_header = title_header(title);
    }
}

static char *valid_copy(const char *text)
{
    char *copy = memory_text(text);
    utf8_repair(copy);
    return copy;
}

struct post_parts post_parts_of(enum notify_format format, const char *title, const char *text)
{
    struct post_parts parts = {0};
    char *valid_text = valid_copy(text);
    const char *rest = valid_text;
    do {
        RESERVE(parts.items, parts.capacity, parts.n + 1);
        parts.items[parts.n++] =
            (struct post_part){.body = take_escaped(format, &rest, MAX_PART_BYTES)};
    } while (*rest);
    free(valid_text);

    char *valid_title = valid_copy(title);
    char *heading = take_escaped(format, &(const char *){valid_title}, MAX_TITLE_BYTES);
    for (size_t i = 0; i < parts.n; i++) {
        char *numbered = parts.n > 1 ? memory_format("%s (%zu of %zu)", heading, i + 1, parts.n)
                                     : memory_text(heading);
        finish_part(format, numbered, &parts.items[i]);
        free(numbered);
    }
    free(heading);
    free(valid_title);
    return parts;
}

void post_parts_free(struct post_parts *parts)
{
    for (size_t i = 0; i < parts->n; i++) {
        free(parts->items[i].title_header);
        free(parts->items[i].body);
    }
    free(parts->items);
    *parts = (struct post_parts){0};
}
