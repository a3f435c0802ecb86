#include "daemon/server/queue.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

void queue_push(struct queue *queue, struct message *message)
{
    if (queue->first > queue->n) {
        memmove(queue->items, queue->items + queue->first, queue->n * sizeof(struct message *));
        queue->first = 0;
    }
    RESERVE(queue->items, queue->capacity, queue->first + queue->n + 1);
    queue->items[queue->first + queue->n++] = message;
    queue->bytes += message->bytes;
}

void queue_replace(struct queue *queue, struct message *message)
{
    for (size_t i = 0; i < queue->n; i++) {
        struct message *older = queue_at(queue, i);
        if (older->topic == message->topic && strcmp(older->cage, message->cage) == 0) {
            queue->items[queue->first + i] = message;
            queue->bytes += message->bytes - older->bytes;
            message_release(older);
            return;
        }
    }
    queue_push(queue, message);
}

struct message *queue_pop(struct queue *queue)
{
    if (!queue->n)
        return NULL;
    struct message *message = queue->items[queue->first++];
    queue->n--;
    queue->bytes -= message->bytes;
    return message;
}

void queue_drop_cage(struct queue *queue, const char *cage)
{
    struct queue kept = {0};
    for (size_t i = 0; i < queue->n; i++)
        if (strcmp(queue_at(queue, i)->cage, cage) != 0)
            queue_push(&kept, message_retain(queue_at(queue, i)));
    queue_clear(queue);
    *queue = kept;
}

void queue_clear(struct queue *queue)
{
    while (queue->n)
        message_release(queue_pop(queue));
    free(queue->items);
    *queue = (struct queue){0};
}
