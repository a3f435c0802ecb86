/* The hours in which the room's lights are on. */
#pragma once
#include "core/error.h"

/* In minutes after local midnight. With a reversed cycle they go off before they come on. */
struct lights {
    int on_min, off_min;
};

/* Reads text such as "07:00-19:00". The error calls the text `name`. */
bool lights_parse(const char *text, const char *name, struct lights *lights, struct error *error);
