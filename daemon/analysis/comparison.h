/* Runs squeakd's clustering, the paper's methods and its baselines on the calls of a store. All
 * cluster the same inliers, and each outlier then joins the most similar centroid. */
#pragma once
#include "config/config.h"

struct method_result {
    const char *title;
    size_t n_types;
    double outlier_share; /* the same for every method */
    /* Between the centroids of the inliers, and between those of all calls. NaN for one type. */
    double inlier_distance, overall_distance;
    double v_measure; /* of all calls; NaN without annotations */
    double taken_s;
};

struct comparison_plan {
    const struct dictionary_config *settings;
    const char *folder;
    const char *dictionary, *tsne_path; /* may be NULL */
    char *const *tables;                /* of annotations; with none, those beside the recordings */
    size_t n_tables;
    /* Told each method's result as soon as there is one, with its number from 0. */
    void (*show)(size_t number, const struct method_result *result);
};

bool comparison_run(const struct comparison_plan *plan, struct error *error);
