/* The groups of a report as the cells of a design, and the weights that put a question to them. */
#pragma once
#include "core/stats/contrast.h"
#include "daemon/study/study.h"

enum {
    ALONG = MAX_GROUP_KEYS, /* The key of --along comes after those of --by. */
    N_DESIGN_KEYS,
    ANY_VALUE = -1,
};

struct design_cell {
    int values[N_DESIGN_KEYS]; /* Each is its place among its key's values, from 0. */
    double level;              /* It is the number that the value of --along stands for. */
};

struct design {
    struct design_cell *cells;
    size_t n_cells, n_units;
    int n_values[N_DESIGN_KEYS]; /* It is 0 for a key that was not given. */
    bool has_blocks;
};

enum question_kind {
    QUESTION_OVERALL,     /* It averages over the levels and the other keys' values. */
    QUESTION_LEVEL,       /* It does so at one level. */
    QUESTION_WITHIN,      /* It does so for one value of the second key. */
    QUESTION_TREND,       /* It compares the slopes along the levels. */
    QUESTION_BEND,        /* It compares how far the middle lies above the ends. */
    QUESTION_INTERACTION, /* It compares the differences at two values of the second key. */
    N_QUESTION_KINDS,
};

/* Compares two values of a key. A trend with ANY_VALUE for both is that of all the animals. */
struct question {
    enum question_kind kind;
    int key, value, reference;
    int at; /* It is the level, or the second key's value, or ANY_VALUE. */
};

/* One measure's values. Each is the mean of a unit's animals in a cell. */
struct design_values {
    struct observation *observations;
    size_t n;
};

struct comparison {
    struct design_values used;
    double *weights; /* There is one for each cell. */
    bool is_paired;
    bool *is_left_out; /* These animals are on both sides, though most are not. */
};

/* Chooses the values that answer the question, and weighs their cells. Returns false if there are
 * none. Either way, free the comparison afterwards. */
bool design_compare(const struct design *design, struct question question,
                    struct design_values values, struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* Returns 0 for a cell of the question's value, 1 for one of its reference, and otherwise -1. */
int design_side(const struct design *design, struct question question, size_t cell);
