/* Decides which HTTP requests are let in. */
#pragma once
#include "core/error.h"

enum {
    TOKEN_CHARACTERS = 32,
};

struct auth {
    char token[TOKEN_CHARACTERS + 1];
    char own_address[64];   /* as in a link */
    const char *other_host; /* borrowed; may be empty */
};

/* Reads the token from the folder, or makes one there, so that a link outlives a restart. */
bool auth_load_token(struct auth *auth, const char *folder, struct error *error);

/* Either header may be NULL. A foreign Host is what a rebound DNS name would send, and a foreign
 * Origin what another site's script would. */
bool auth_admits_site(const struct auth *auth, const char *host, const char *origin);

/* `token` may be NULL. */
bool auth_admits_token(const struct auth *auth, const char *token);
