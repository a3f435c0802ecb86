#include "daemon/system/handoff.h"

#include "core/memory.h"

#include <assert.h>
#include <stdlib.h>

struct handoff_node {
    struct handoff_node *next;
    void *item;
};

void handoff_push(struct handoff *handoff, void *item)
{
    assert(item);
    struct handoff_node *node = NEW(struct handoff_node);
    *node = (struct handoff_node){.next = handoff->newest, .item = item};
    while (!atomic_compare_exchange_weak(&handoff->newest, &node->next, node))
        continue;
}

static struct handoff_node *reversed(struct handoff_node *list)
{
    struct handoff_node *result = NULL;
    for (struct handoff_node *next; list; list = next) {
        next = list->next;
        list->next = result;
        result = list;
    }
    return result;
}

void *handoff_pop(struct handoff *handoff)
{
    if (!handoff->oldest)
        handoff->oldest = reversed(atomic_exchange(&handoff->newest, NULL));
    struct handoff_node *node = handoff->oldest;
    if (!node)
        return NULL;
    void *item = node->item;
    handoff->oldest = node->next;
    free(node);
    return item;
}
