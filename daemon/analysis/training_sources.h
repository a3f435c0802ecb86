/* Gathers what a model learns from: annotated files, and the checked stretches of results. */
#pragma once
#include "daemon/analysis/training.h"
#include "daemon/analysis/training_data.h"

struct training {
    const struct training_plan *plan;
    struct cage_config cage;
    struct training_data data;
    bool has_several_birds; /* One of the results has, whether they were checked or not. */
};

/* The cage takes the settings of the results. */
bool training_add_results(struct training *training, struct error *error);
bool training_add_annotated_files(struct training *training, struct error *error);
