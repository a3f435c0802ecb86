/* A full learn against one ssyrk, and how steady labels are: on the calls of the store given, or
 * else on the simulator. */
#include "core/dictionary/learn.h"
#include "core/numbers.h"
#include "core/stats/agreement.h"
#include "daemon/store/dictionaries.h"
#include "daemon/store/open.h"
#include "daemon/store/training_sets.h"
#include "daemon/system/clock.h"
#include "tests/support/heard.h"
#include "tests/support/matched_agreement.h"

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    FIRST_CALLS = 50,
    RELEARN_CALLS = 500,
    SAMPLE_CALLS = 8000,
};

static double cpu_s(void)
{
    return thread_cpu_s();
}

static int *labels_of(const struct training_set *training_set)
{
    int *labels = NEW_ARRAY(int, training_set->n);
    for (size_t i = 0; i < training_set->n; i++)
        labels[i] = training_set->calls[i]->match.label;
    return labels;
}

static double ssyrk_s(const struct training_set *training_set)
{
    struct features plain = training_set_features(training_set, SHAPING_PLAIN);
    float *gram = NEW_ROWS(plain.n * plain.n);
    double began_s = cpu_s();
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, (int)plain.n, PATCH_CELLS, 1,
                plain.vectors, PATCH_CELLS, 0, gram, (int)plain.n);
    double taken_s = cpu_s() - began_s;
    free(gram);
    features_free(&plain);
    return taken_s;
}

/* Returns the labels. */
static int *learn_at_once(struct training_set *training_set, const struct learning *learning)
{
    double began_s = cpu_s();
    struct dictionary *dictionary = dictionary_learn("bench", NULL, training_set, learning);
    double taken_s = cpu_s() - began_s;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("  %zu calls, %zu types: %.2f s, %.2f x one ssyrk; peak memory so far %.0f MB\n",
           training_set->n, dictionary->n_entries, taken_s, taken_s / ssyrk_s(training_set),
           (double)usage.ru_maxrss * 1024 / 1e6);
    dictionary_release(dictionary);
    return labels_of(training_set);
}

/* As the daemon would. Versions that follow a provisional one are left out of both figures. */
static void learn_as_they_come(const struct training_set *all, const struct learning *learning,
                               const int *final)
{
    struct memo memo = {0};
    struct learning own = *learning;
    own.memo = &memo;
    struct dictionary *dictionary = NULL;
    int *live = NEW_ARRAY(int, all->n);
    size_t first_settled = 0;
    double n_kept = 0, n_judged = 0;
    for (size_t n = 1; n <= all->n; n++) {
        if (dictionary)
            all->calls[n - 1]->match = dictionary_label(dictionary, &all->calls[n - 1]->patch);
        live[n - 1] = all->calls[n - 1]->match.label;
        first_settled = !dictionary || dictionary->provisional ? n : first_settled;
        if (n % RELEARN_CALLS != FIRST_CALLS)
            continue;
        struct training_set so_far = {all->calls, n, n};
        int *before = labels_of(&so_far);
        struct dictionary *next = dictionary_learn("bench", dictionary, &so_far, &own);
        for (size_t i = 0; n > first_settled && i < n; i++, n_judged++)
            n_kept += before[i] == all->calls[i]->match.label;
        free(before);
        dictionary_release(dictionary);
        dictionary = next;
    }
    printf("  keep their label at a relearn: %.3f; live labels agree with the full learn: %.3f\n",
           n_kept / n_judged,
           matched_agreement(live + first_settled, final + first_settled, all->n - first_settled));
    dictionary_release(dictionary);
    memo_forget(&memo);
    free(live);
}

/* The last 500 calls of a full sample are new. */
static void relearn(const struct training_set *all, const struct learning *learning)
{
    size_t n = size_min(all->n - RELEARN_CALLS, SAMPLE_CALLS);
    struct training_set before = {all->calls, n, n};
    struct training_set after = {all->calls + RELEARN_CALLS, n, n};
    struct learning own = *learning;
    struct memo memo = {0};
    own.memo = &memo;
    struct dictionary *first = dictionary_learn("bench", NULL, &before, &own);
    double began_s = cpu_s();
    struct dictionary *second = dictionary_learn("bench", first, &after, &own);
    double taken_s = cpu_s() - began_s;
    printf("  a relearn of %zu calls: %.2f s, %.2f x one ssyrk\n", n, taken_s,
           taken_s / ssyrk_s(&after));
    memo_forget(&memo);
    dictionary_release(first);
    dictionary_release(second);
}

static void bench_simulated(const char *title, double variation, size_t n_calls, bool also_live)
{
    puts(title);
    struct heard heard =
        hear_simulation((struct simulation){1, 0.4, .variation = variation}, (double)n_calls / 6);
    struct training_set training_set = {0};
    training_set_add_heard(&training_set, &heard, 0, n_calls);
    int *shapes = memory_copy(heard.shapes, n_calls, sizeof *shapes);
    heard_free(&heard);
    struct learning learning = {SHAPING_WHISTLE, {.lambda = 0.3}, false};
    int *labels = learn_at_once(&training_set, &learning);
    printf("  V-measure %.3f\n", v_measure(shapes, labels, n_calls));
    if (also_live)
        learn_as_they_come(&training_set, &learning, labels);
    else
        relearn(&training_set, &learning);
    free(labels);
    free(shapes);
    training_set_free(&training_set);
}

/* As a daemon would for weeks, with its usual sample. */
static void bench_settling(size_t n_calls)
{
    struct learning learning = {SHAPING_WHISTLE, {.lambda = 0.3}, false};
    struct training_set training_set = {0};
    struct dictionary *dictionary = NULL;
    size_t n_heard = 0;
    for (uint64_t seed = 1; n_heard < n_calls; seed++) {
        struct heard heard =
            hear_simulation((struct simulation){seed, 0.4, .variation = 2}, RELEARN_CALLS / 6.0);
        size_t n = size_min(heard.n, dictionary ? RELEARN_CALLS : FIRST_CALLS);
        training_set_add_heard(&training_set, &heard, 0, n);
        heard_free(&heard);
        n_heard += n;
        training_set_trim(&training_set, SAMPLE_CALLS, false);
        struct dictionary *next = dictionary_learn("bench", dictionary, &training_set, &learning);
        dictionary_release(dictionary);
        dictionary = next;
        if (dictionary->n_changes || n_heard >= n_calls)
            printf("after %zu calls: %zu types, %d labels so far\n", n_heard, dictionary->n_entries,
                   dictionary->next_label - 1);
    }
    dictionary_release(dictionary);
    training_set_free(&training_set);
}

static int bench_store(const char *folder)
{
    struct error error;
    struct database *database = database_open_to_read(folder, &error);
    size_t count = 0;
    struct dictionary_identity *identities = database ? stored_identities(database, &count) : NULL;
    if (!count) {
        fprintf(stderr, "%s holds no calls\n", folder);
        return 1;
    }
    struct training_set training_set = {0};
    stored_even_calls(database, stored_newest_pool(database, identities[0].id), 10000,
                      &training_set);
    struct learning learning = config_learning(&(struct dictionary_config){.lambda = 0.3},
                                               preset_detectors[identities[0].preset].kind);
    int *labels = learn_at_once(&training_set, &learning);
    learn_as_they_come(&training_set, &learning, labels);
    relearn(&training_set, &learning);
    free(labels);
    training_set_free(&training_set);
    free(identities);
    return !database_finish(database, &error);
}

int main(int argc, char **argv)
{
    openblas_set_num_threads(1);
    if (argc > 1 && strcmp(argv[1], "--settling") == 0) {
        bench_settling(140000);
        return 0;
    }
    if (argc > 1)
        return bench_store(argv[1]);
    bench_simulated("simulated, ten shapes", 1, 5000, true);
    bench_simulated("simulated, shapes on a continuum", 2, 5000, true);
    bench_simulated("simulated, for memory", 2, 10000, false);
    return 0;
}
