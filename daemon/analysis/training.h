/* A whole run of train: annotated audio in, and a model file out. */
#pragma once
#include "config/config.h"
#include "core/detect/training.h"
#include "daemon/analysis/table_times.h"
#include "daemon/system/progress.h"

struct training_plan {
    const struct config *config;
    const char *out_path;
    char *const *inputs; /* recordings with tables beside them, and folders of those */
    size_t n_inputs;
    const char *const *results; /* folders whose checked stretches to use */
    size_t n_results;
    const char *preset;    /* may be NULL */
    double time_expansion; /* 0 to follow the metadata */
    enum table_times table_times;
    struct progress *progress;
};

struct training_summary {
    size_t n_calls;
    double known_s;
    struct validation validation;
    size_t n_types;        /* 0 if it labels nothing */
    double type_agreement; /* cross-validated */
    bool has_network;      /* It is false if the default detector did better. */
    bool is_written;       /* It is false if the model has neither a network nor types. */
};

bool training_run(const struct training_plan *plan, struct training_summary *summary,
                  struct error *error);
