/* The hub's numbers for the latest calls of another host's cage. A trigger's decision may come
 * before its call, after it or without it, and must have the same number, also across a restart. */
#pragma once
#include "daemon/store/hosts.h"
#include "daemon/store/store.h"

enum {
    NUMBERED_CALLS = 256,
};

/* It starts as all zeros. */
struct call_numbers {
    struct call_number ring[NUMBERED_CALLS];
    size_t newest;
};

/* Failures stick to the database. */
void call_numbers_load(struct call_numbers *numbers, struct database *database, const char *cage);

/* Returns the number that this call has been given, or NULL. `recording` is the hub's. */
struct call_number *call_numbers_find(struct call_numbers *numbers, uint64_t recording,
                                      uint64_t call_on_host);

/* Gives it a new one, in place of the oldest. The caller saves it with whatever has that number. */
struct call_number *call_numbers_add(struct call_numbers *numbers, struct store *store,
                                     uint64_t recording, uint64_t call_on_host);
