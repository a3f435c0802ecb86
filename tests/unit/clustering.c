#include "core/dictionary/cluster.h"
#include "core/dictionary/coding.h"
#include "core/dictionary/spectral.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/random.h"
#include "core/stats/agreement.h"
#include "tests/support/check.h"
#include "tests/support/matched_agreement.h"

#include <lapacke.h>
#include <stdlib.h>

enum {
    N_SUBSPACES = 5,
    SUBSPACE_DIMENSIONS = 4,
    N_INLIERS = 300,
    N_OUTLIERS = 15,
    N_POINTS = N_INLIERS + N_OUTLIERS,
};

/* Inlier i lies in subspace i % N_SUBSPACES, with either sign on every axis: so no mean says where
 * a subspace is. The outliers follow. */
static struct features union_of_subspaces(uint64_t seed)
{
    struct features features = features_create(SHAPING_WHISTLE_2, N_POINTS);
    size_t dimensions = features.dimensions;
    struct random random = {seed};
    float *bases = NEW_ARRAY(float, dimensions *N_SUBSPACES *SUBSPACE_DIMENSIONS);
    for (size_t i = 0; i < dimensions * N_SUBSPACES * SUBSPACE_DIMENSIONS; i++)
        bases[i] = (float)random_normal(&random);
    for (size_t point = 0; point < N_POINTS; point++) {
        float *vector = features_vector(&features, point);
        for (size_t axis = 0; axis < SUBSPACE_DIMENSIONS && point < N_INLIERS; axis++) {
            const float *basis =
                bases + (point % N_SUBSPACES * SUBSPACE_DIMENSIONS + axis) * dimensions;
            float weight = (float)random_normal(&random);
            for (size_t i = 0; i < dimensions; i++)
                vector[i] += weight * basis[i];
        }
        vector_normalise(vector, dimensions);
        for (size_t i = 0; i < dimensions; i++)
            vector[i] += (float)(0.01 * random_normal(&random));
        vector_normalise(vector, dimensions);
    }
    free(bases);
    return features;
}

/* The correlation of the call's residual with another call, from the vectors and not the Gram
 * matrix. */
static double residual_correlation(const struct features *features, size_t call,
                                   const struct code *code, size_t other)
{
    double sum = 0;
    for (size_t i = 0; i < features->dimensions; i++) {
        double residual = features_vector(features, call)[i];
        for (size_t term = 0; term < code->n_terms; term++)
            residual -= code->weights[term] * features_vector(features, code->calls[term])[i];
        sum += residual * features_vector(features, other)[i];
    }
    return sum;
}

static float weight_in(const struct code *code, size_t call)
{
    for (size_t term = 0; term < code->n_terms; term++)
        if (code->calls[term] == call)
            return code->weights[term];
    return 0;
}

TEST(the_lasso_meets_its_optimality_conditions)
{
    struct features features = union_of_subspaces(1);
    /* Half of them are made much alike, as real calls are, which is the hard case. */
    for (size_t point = 0; point < N_POINTS; point += 2) {
        features_vector(&features, point)[0] += 2;
        vector_normalise(features_vector(&features, point), features.dimensions);
    }
    struct gram gram = features_gram(&features);
    float scratch[N_POINTS];
    size_t n_terms = 0;
    for (size_t call = 0; call < N_POINTS; call += 13) {
        float lambda = call % 3 ? 0.3F : 0.05F;
        struct code code = {0};
        code_by_lasso(&gram, call, lambda, scratch, &code);
        n_terms += code.n_terms;
        assert_true(weight_in(&code, call) == 0);
        for (size_t other = 0; other < N_POINTS; other++) {
            double correlation = residual_correlation(&features, call, &code, other);
            if (weight_in(&code, other) != 0)
                assert_near(correlation, copysignf(lambda, weight_in(&code, other)),
                            1.1 * LASSO_TOLERANCE);
            else if (other != call)
                assert_near(correlation, 0, lambda + 1.1 * LASSO_TOLERANCE);
        }
    }
    assert_true(n_terms > 100);
    gram_free(&gram);
    features_free(&features);
}

TEST(pursuit_leaves_a_residual_orthogonal_to_its_terms)
{
    struct features features = union_of_subspaces(2);
    struct gram gram = features_gram(&features);
    float scratch[N_POINTS];
    struct code code = {0};
    code_by_pursuit(&gram, 0, SUBSPACE_DIMENSIONS, scratch, &code);
    assert_int_equal(code.n_terms, SUBSPACE_DIMENSIONS);
    assert_int_equal(code.calls[0] % N_SUBSPACES, 0);
    for (size_t term = 0; term < code.n_terms; term++)
        assert_near(residual_correlation(&features, 0, &code, code.calls[term]), 0, 1e-4);
    gram_free(&gram);
    features_free(&features);
}

TEST(a_union_of_subspaces_with_outliers_is_recovered)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        struct features features = union_of_subspaces(seed);
        struct clustering_settings settings = {seed % 2 ? METHOD_LASSO : METHOD_PURSUIT,
                                               N_SUBSPACES, 0.5, 0.3};
        struct clustering clustering = cluster_calls(&features, &settings, NULL);
        int truth[N_INLIERS];
        for (int point = 0; point < N_POINTS; point++) {
            assert_int_equal(clustering.types[point] < 0, point >= N_INLIERS);
            truth[point % N_INLIERS] = point % N_SUBSPACES;
        }
        assert_int_equal(clustering.n_types, N_SUBSPACES);
        assert_near(v_measure(truth, clustering.types, N_INLIERS), 1, 1e-9);
        clustering_free(&clustering);
        features_free(&features);
    }
}

TEST(the_eigenvalues_of_a_graph_in_parts_match_a_dense_solver)
{
    enum {
        K = 12
    };
    struct features features = union_of_subspaces(3);
    features.n = N_INLIERS;
    struct gram gram = features_gram(&features);
    struct graph graph = graph_of(&gram, CODER_LASSO, 0.3F);
    float eigenvalues[K];
    free(spectral_embed(&graph, K, eigenvalues));

    memset(gram.cells, 0, gram.n * gram.n * sizeof(float));
    for (size_t node = 0; node < graph.n; node++)
        for (const struct edge *edge = graph.edges + graph.starts[node];
             edge < graph.edges + graph.starts[node + 1]; edge++)
            gram_row(&gram, node)[edge->to] +=
                edge->weight / sqrtf(graph_degree(&graph, node) * graph_degree(&graph, edge->to));
    float dense[N_INLIERS];
    assert_int_equal(
        LAPACKE_ssyev(LAPACK_ROW_MAJOR, 'N', 'U', N_INLIERS, gram.cells, N_INLIERS, dense), 0);
    assert_near(eigenvalues[N_SUBSPACES - 1], 1, 1e-4);
    for (size_t rank = 0; rank < K; rank++)
        assert_near(eigenvalues[rank], dense[N_INLIERS - 1 - rank], 2e-4);
    graph_free(&graph);
    gram_free(&gram);
    features_free(&features);
}

TEST(the_similarity_stays_positive_semidefinite)
{
    struct features features = union_of_subspaces(4);
    struct random random = {1};
    for (size_t i = 0; i < N_POINTS; i++)
        features.traits[i] =
            (struct traits){{(float)random_normal(&random), (float)random_normal(&random),
                             (float)random_normal(&random)}};
    struct gram gram = features_gram(&features);
    float eigenvalues[N_POINTS];
    LAPACKE_ssyev(LAPACK_ROW_MAJOR, 'N', 'U', N_POINTS, gram.cells, N_POINTS, eigenvalues);
    assert_between(eigenvalues[0], 0, 1);
    gram_free(&gram);
    features_free(&features);
}

TEST(measures_of_agreement_match_cases_worked_by_hand)
{
    const int truth[] = {0, 0, 1, 1};
    assert_near(v_measure(truth, (int[]){5, 5, 2, 2}, 4), 1, 1e-12);
    assert_near(v_measure(truth, (int[]){0, 1, 0, 1}, 4), 0, 1e-12);
    assert_near(v_measure(truth, (int[]){0, 0, 1, 2}, 4), 0.8, 1e-12);
    assert_near(matched_agreement(truth, (int[]){7, 7, 7, 3}, 4), 0.75, 1e-12);

    struct features centroids = features_create(SHAPING_WHISTLE_2, 3);
    features_vector(&centroids, 0)[0] = features_vector(&centroids, 1)[1] = 1;
    features_vector(&centroids, 2)[0] = 0.6F;
    features_vector(&centroids, 2)[1] = 0.8F;
    assert_near(centroid_distance(&centroids), 3 / (1 + 1 / 0.4 + 1 / 0.2), 1e-6);
    features_free(&centroids);
}

TEST(a_memo_gives_the_same_similarities_and_codes_as_working_afresh)
{
    struct features all = union_of_subspaces(3);
    struct memo memo = {0};
    struct random random = {4};
    for (int round = 0; round < 6; round++) {
        struct features some = features_create(all.shaping, N_POINTS);
        uint64_t *ids = NEW_ARRAY(uint64_t, N_POINTS);
        some.n = 0;
        for (size_t point = 0; point < N_POINTS; point++) {
            if (random_between(&random, 0, 1) < (round == 3 ? 0.7 : 0.1))
                continue;
            memcpy(features_vector(&some, some.n), features_vector(&all, point),
                   all.dimensions * sizeof(float));
            some.traits[some.n].values[0] = (float)(point % 3) / 4;
            ids[some.n++] = 1000 - point;
        }
        struct gram fresh = features_gram(&some);
        struct gram gram = memo_take_gram(&memo, &some, ids);
        for (size_t i = 0; i < some.n * some.n; i++)
            assert_near(gram.cells[i], fresh.cells[i], 1e-5);
        struct graph wanted = graph_of(&fresh, CODER_LASSO, 0.3F);
        struct graph graph = memo_make_graph(&memo, gram, ids, CODER_LASSO, 0.3F);
        double difference = 0, total = 0;
        for (size_t node = 0; node < some.n; node++) {
            difference += fabsf(graph_degree(&graph, node) - graph_degree(&wanted, node));
            total += graph_degree(&wanted, node);
        }
        assert_between(difference / total, 0, 0.05);
        graph_free(&graph);
        graph_free(&wanted);
        gram_free(&fresh);
        features_free(&some);
    }
    memo_forget(&memo);
    features_free(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lasso_meets_its_optimality_conditions),
        cmocka_unit_test(a_memo_gives_the_same_similarities_and_codes_as_working_afresh),
        cmocka_unit_test(pursuit_leaves_a_residual_orthogonal_to_its_terms),
        cmocka_unit_test(a_union_of_subspaces_with_outliers_is_recovered),
        cmocka_unit_test(the_eigenvalues_of_a_graph_in_parts_match_a_dense_solver),
        cmocka_unit_test(the_similarity_stays_positive_semidefinite),
        cmocka_unit_test(measures_of_agreement_match_cases_worked_by_hand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
