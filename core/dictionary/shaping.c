#include "core/dictionary/shaping.h"

#include "core/dictionary/earlier_shapings.h"
#include "core/dictionary/paper_patch.h"
#include "core/dictionary/song_shaping.h"
#include "core/dictionary/whistle_shaping.h"
#include "core/numbers.h"

enum {
    SONG_CELLS = SHAPED_COLUMNS * GRID_ROWS,
    LINE_CELLS = SHAPED_COLUMNS * EARLIER_WHISTLE_ROWS,
};

static struct traits shape_plain(const struct patch *patch, float *vector)
{
    paper_patch_prepare(patch, vector);
    return (struct traits){0};
}

const struct shaping_kind shapings[N_SHAPINGS] = {
    [SHAPING_WHISTLE] = {"whistle", 3, 1, N_WHISTLE_TRAITS, shape_whistle},
    [SHAPING_SONG] = {"song", 3, SONG_CELLS, 1, shape_song, .squares_cosine = true},
    [SHAPING_PLAIN] = {"plain", 2, PATCH_CELLS, 0, shape_plain},
    [SHAPING_WHISTLE_1] = {"whistle", 1, LINE_CELLS, 2, shape_whistle_1},
    [SHAPING_SONG_1] = {"song", 1, SONG_CELLS, 1, shape_song_1},
    [SHAPING_PLAIN_1] = {"plain", 1, PATCH_CELLS, 0, shape_plain_1},
    [SHAPING_WHISTLE_2] = {"whistle", 2, LINE_CELLS, N_WHISTLE_2_TRAITS, shape_whistle_2},
    [SHAPING_SONG_2] = {"song", 2, SONG_CELLS, 1, shape_song_2},
};

struct traits shape_patch(enum shaping shaping, const struct patch *patch, float *vector)
{
    struct traits traits = shapings[shaping].shape(patch, vector);
    /* An empty patch still needs unit length. It gets a corner cell, which calls hardly use. */
    if (vector_normalise(vector, shapings[shaping].dimensions) == 0)
        vector[0] = 1;
    return traits;
}

/* A unit vector of one dimension tells nothing. */
static size_t telling_dimensions(enum shaping shaping)
{
    return shapings[shaping].dimensions > 1 ? shapings[shaping].dimensions : 0;
}

size_t shaping_embedding_size(enum shaping shaping)
{
    return telling_dimensions(shaping) + shapings[shaping].n_traits;
}

void shaping_embed(enum shaping shaping, const struct patch *patch, float *embedding)
{
    struct traits traits = shape_patch(shaping, patch, embedding);
    size_t n = telling_dimensions(shaping);
    for (size_t i = 0; shapings[shaping].squares_cosine && i < n; i++)
        embedding[i] *= (float)M_SQRT2;
    memcpy(embedding + n, traits.values, shapings[shaping].n_traits * sizeof *embedding);
    for (size_t i = 0; patch->grid_version != GRID_VERSION && i < shaping_embedding_size(shaping);
         i++)
        embedding[i] = NAN;
}
