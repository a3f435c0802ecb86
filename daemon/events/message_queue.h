/* Messages in order. Starts as all zeros, and holds one reference to each. */
#pragma once
#include "proto/message.h"

struct message_queue {
    struct message **items;
    size_t first, n, capacity;
    size_t bytes;
};

void message_queue_push(struct message_queue *queue, struct message *message);
/* Takes the place of a message with the same topic and cage, or else goes last. */
void message_queue_replace(struct message_queue *queue, struct message *message);
/* NULL if it is empty. */
struct message *message_queue_pop(struct message_queue *queue);
void message_queue_drop_cage(struct message_queue *queue, const char *cage);
void message_queue_clear(struct message_queue *queue);

static inline struct message *message_queue_at(const struct message_queue *queue, size_t index)
{
    return queue->items[queue->first + index];
}
