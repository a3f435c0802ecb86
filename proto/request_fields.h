/* Reads the fields of requests. A field that is absent is no fault. */
#pragma once
#include "proto/request.h"

/* These leave *value alone if it is. */
bool read_whole(const cJSON *json, const char *key, double min, double max, uint64_t *value,
                struct refusal *refusal);
bool read_number(const cJSON *json, const char *key, double min, double max, double *value,
                 struct refusal *refusal);
bool read_text(const cJSON *json, const char *key, char *value, size_t bytes,
               struct refusal *refusal);
bool read_time(const cJSON *json, const char *key, double *unix_s, struct refusal *refusal);
/* These make it NO_LABEL, and false. */
bool read_label(const cJSON *json, const char *key, int *label, struct refusal *refusal);
bool read_flag(const cJSON *json, const char *key, bool *value, struct refusal *refusal);

/* Reads from_s and to_s, which by default span any recording. */
bool read_span(const cJSON *json, struct interval *span, struct refusal *refusal);

/* Whole requests, in proofreading_requests.c. */
typedef bool request_reader_fn(const cJSON *json, struct request *request, struct refusal *refusal);
request_reader_fn read_stretch, read_correct, read_undo, read_grid, read_set_keys;
/* In request.c. */
request_reader_fn read_calls;
/* In cage_requests.c. */
request_reader_fn read_of_cages, read_mark, read_start_trial, read_of_trial;
/* In clock_requests.c. */
request_reader_fn read_clock_rows;
