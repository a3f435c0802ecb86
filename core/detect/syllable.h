/* Tells a bird's syllable from cage noise, such as wings, pecks and hops, by a logistic regression
 * on eight features. None depends on the gain. Their weights are in tuning.c. */
#pragma once
#include "core/spectrum/spectrogram.h"

/* What each of the latest columns adds to the features. */
struct syllable_features;

struct syllable_features *syllable_features_create(const struct spectrogram *spectrogram);
void syllable_features_destroy(struct syllable_features *features);

/* Call this for consecutive columns. `snr` is indexed by spectrogram bin, or NULL in a silence. */
void syllable_features_add(struct syllable_features *features, uint64_t column, const float *snr,
                           float level_db);

struct syllable_context {
    float bird_db; /* the mean level of the bird's latest syllables, or 0 if there are none */
    bool is_in_bout;
    double min_duration_ms; /* from struct detector_config */
};

/* Returns the log odds that the sound is a syllable: above 0, that is likelier than cage noise. */
float syllable_log_odds(const struct syllable_features *features, struct span sound,
                        struct syllable_context context, const struct syllable_tuning *weights);
