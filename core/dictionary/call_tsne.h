/* A t-SNE of whole calls with their subspace similarity as the affinity, as Wang et al. (ICASSP
 * 2020) show a clustering. */
#pragma once
#include "core/dictionary/cluster.h"
#include "core/map/place.h"

/* A tau of 0 is chosen from the data. This one leaves out only a call that overlaps no other. */
#define TAU_OF_NO_OUTLIERS 1e-30

/* `call` counts in the features. The position is only valid during the visit. */
typedef void call_place_fn(void *user, size_t call, const place position);

/* Lays out calls as these settings cluster them, and visits each in order. The baselines, which
 * have no codes, go by the similarity alone. With a tau, its outliers are left out. With
 * a size, the t-SNE is of the spectral embedding in that many dimensions, as the paper's is. */
void call_tsne_lay_out(const struct features *features, const struct clustering_settings *settings,
                       call_place_fn *visit, void *user);
