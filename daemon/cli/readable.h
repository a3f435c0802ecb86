/* Events as lines for people, on standard output. */
#pragma once
#include "proto/json.h"

void print_readable(const char *event);
/* At once, even into a pipe. */
void print_line(const char *text);

/* A field's text, or `otherwise`. */
const char *text_or(const cJSON *object, const char *key, const char *otherwise);
