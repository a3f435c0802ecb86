/* What a trigger has decided about one call. */
#pragma once
#include "proto/message.h"

enum delivery {
    DELIVERY_NONE, /* There was nothing to deliver. */
    DELIVERY_PENDING,
    DELIVERY_DELIVERED,
    DELIVERY_FAILED,
    DELIVERY_TOO_OFTEN, /* The output was still on, or had reached its highest rate. */
    DELIVERY_TOO_LATE,
    DELIVERY_PRETENDED, /* A rule that is tried on files would have delivered it. */
    N_DELIVERIES,
};

extern const char *const trigger_outcome_names[N_TRIGGER_OUTCOMES];
/* The first is NULL. */
extern const char *const delivery_names[N_DELIVERIES];

/* A number that is not known is NaN, a label 0, and a text empty. */
struct decision {
    struct cage_id cage;
    char trigger[NAME_BYTES];
    uint64_t rule; /* It is a hash of the trigger's settings, and less than 2^48. */
    uint64_t recording, call;
    double onset_s; /* It is the onset as it was known then. */
    double fired_s; /* So much of the recording had been heard. */
    double time_s;  /* It is the time of that moment. */
    enum trigger_outcome outcome;

    double pitch_hz, level_dbfs;
    double min_hz, max_hz; /* These limits were in force, percentiles included. */
    int label;
    char name[TYPE_NAME_BYTES];
    double confidence;

    char output[NAME_BYTES];
    enum delivery delivery;
    double delay_ms; /* It runs from time_s until the output began. */
    bool is_retracted;
};

/* Adds the fields of a trigger event. */
void json_add_decision(cJSON *object, const struct decision *decision);

/* Adds those and the outcome, for a decision that need not have fired. */
void json_add_decision_row(cJSON *object, const struct decision *decision);
