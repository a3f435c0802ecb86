#include "daemon/events/message_queue.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

void message_queue_push(struct message_queue *queue, struct message *message)
{
    if (queue->first > queue->n) {
        memmove(queue->items, queue->items + queue->first, queue->n * sizeof(struct message *));
        queue->first = 0;
    }
    RESERVE(queue->items, queue->capacity, queue->first + queue->n + 1);
    queue->items[queue->first + queue->n++] = message;
    queue->bytes += message->bytes;
}

void message_queue_replace(struct message_queue *queue, struct message *message)
{
    for (size_t i = 0; i < queue->n; i++) {
        struct message *older = message_queue_at(queue, i);
        if (older->topic == message->topic && strcmp(older->cage.name, message->cage.name) == 0) {
            queue->items[queue->first + i] = message;
            queue->bytes += message->bytes - older->bytes;
            message_release(older);
            return;
        }
    }
    message_queue_push(queue, message);
}

struct message *message_queue_pop(struct message_queue *queue)
{
    if (!queue->n)
        return NULL;
    struct message *message = queue->items[queue->first++];
    queue->n--;
    queue->bytes -= message->bytes;
    return message;
}

void message_queue_drop_cage(struct message_queue *queue, const char *cage)
{
    struct message_queue kept = {0};
    for (size_t i = 0; i < queue->n; i++)
        if (strcmp(message_queue_at(queue, i)->cage.name, cage) != 0)
            message_queue_push(&kept, message_retain(message_queue_at(queue, i)));
    message_queue_clear(queue);
    *queue = kept;
}

void message_queue_clear(struct message_queue *queue)
{
    while (queue->n)
        message_release(message_queue_pop(queue));
    free(queue->items);
    *queue = (struct message_queue){0};
}
