/* Messages in order. Starts as all zeros, and holds one reference to each. */
#pragma once
#include "proto/message.h"

struct queue {
    struct message **items;
    size_t first, n, capacity;
    size_t bytes;
};

void queue_push(struct queue *queue, struct message *message);
/* Takes the place of a message with the same topic and cage, or else goes last. */
void queue_replace(struct queue *queue, struct message *message);
/* NULL if it is empty. */
struct message *queue_pop(struct queue *queue);
void queue_drop_cage(struct queue *queue, const char *cage);
void queue_clear(struct queue *queue);

static inline struct message *queue_at(const struct queue *queue, size_t index)
{
    return queue->items[queue->first + index];
}
