/* The sizes of the names and texts that users type, each with its final NUL. */
#pragma once

enum {
    NAME_BYTES = 33,
    CAGE_BYTES = 75, /* On a hub it has its host, and perhaps its store, before it. */
    TEXT_BYTES = 1024,
};
