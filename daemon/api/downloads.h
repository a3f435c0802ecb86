/* The files that HTTP offers, each of which a command writes when it is asked for. */
#pragma once
#include "proto/request.h"

#define TRAINED_MODEL_FILE "dashboard.model"

struct download_kind {
    const char *route;
    const char *command, *format; /* The format is NULL unless the route fixes it. */
    const char *out;              /* This is the command's --out, in a new folder. */
    const char *file;             /* This is what is sent, in that folder too. */
    const char *media_type;
    const char *options; /* These are its own, each between spaces. None takes a path. */
};

/* Returns NULL if the route is no download. */
const struct download_kind *download_kind_at(const char *route);

/* Returns what a request for it has as its `download`, as yet without options. */
cJSON *download_begin(const struct download_kind *kind);
/* Adds an option of the command. A flag needs no value, and an empty value is passed over. */
bool download_add_option(cJSON *download, const char *name, const char *value, struct error *error);
