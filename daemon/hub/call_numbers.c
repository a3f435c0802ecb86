#include "daemon/hub/call_numbers.h"

void call_numbers_load(struct call_numbers *numbers, struct database *database, const char *cage)
{
    stored_call_numbers(database, cage, numbers->ring, NUMBERED_CALLS);
    for (size_t slot = 0; slot < NUMBERED_CALLS; slot++)
        if (numbers->ring[slot].call > numbers->ring[numbers->newest].call)
            numbers->newest = slot;
}

struct call_number *call_numbers_find(struct call_numbers *numbers, uint64_t recording,
                                      uint64_t call_on_host)
{
    for (struct call_number *own = numbers->ring; own < numbers->ring + NUMBERED_CALLS; own++)
        if (own->call_on_host == call_on_host && own->recording == recording)
            return own;
    return NULL;
}

struct call_number *call_numbers_add(struct call_numbers *numbers, struct store *store,
                                     uint64_t recording, uint64_t call_on_host)
{
    size_t slot = numbers->newest = (numbers->newest + 1) % NUMBERED_CALLS;
    numbers->ring[slot] = (struct call_number){.slot = slot,
                                               .recording = recording,
                                               .call_on_host = call_on_host,
                                               .call = store_new_call(store)};
    return &numbers->ring[slot];
}
