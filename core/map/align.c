#include "core/map/align.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <assert.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How far the centroid moves to the origin in a step: too little to see as motion. */
static const float centring_share = 0.002F;
/* Where the points leave the rotation undetermined, as on a line, this bias chooses none. */
static const double identity_bias = 1e-3;

static place centroid_of(const place *places, size_t n)
{
    place sum = {0};
    for (size_t i = 0; i < n; i++)
        sum += places[i];
    return sum / (float)n;
}

/* Horn's method (1987): the best rotation, as a unit quaternion, is the leading eigenvector of a
 * matrix of the sums s[a][b] of from[a] * to[b]. */
static void best_rotation(double s[3][3], double quaternion[4])
{
    if (s[2][2] == 0) { /* a 2-D map must stay in its plane, and not be flipped */
        double angle = atan2(s[0][1] - s[1][0], s[0][0] + s[1][1]);
        memcpy(quaternion, (double[]){cos(angle / 2), 0, 0, sin(angle / 2)}, 4 * sizeof(double));
        return;
    }
    double matrix[4][4] = {
        {s[0][0] + s[1][1] + s[2][2], s[1][2] - s[2][1], s[2][0] - s[0][2], s[0][1] - s[1][0]},
        {0, s[0][0] - s[1][1] - s[2][2], s[0][1] + s[1][0], s[2][0] + s[0][2]},
        {0, 0, s[1][1] - s[0][0] - s[2][2], s[1][2] + s[2][1]},
        {0, 0, 0, s[2][2] - s[0][0] - s[1][1]},
    };
    matrix[0][0] += identity_bias * (1 + matrix[0][0]);
    double eigenvalues[4];
    LAPACKE_dsyev(LAPACK_ROW_MAJOR, 'V', 'U', 4, &matrix[0][0], 4, eigenvalues);
    for (int i = 0; i < 4; i++)
        quaternion[i] = matrix[i][3];
}

static place cross(place a, place b)
{
    return (place){a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

static place rotate(place p, const double quaternion[4])
{
    place axis = {(float)quaternion[1], (float)quaternion[2], (float)quaternion[3]};
    place twice = 2 * cross(axis, p);
    return p + (float)quaternion[0] * twice + cross(axis, twice);
}

void align_places(const place *before, size_t n_before, place *places, place *velocities, size_t n)
{
    assert(n_before <= n);
    if (!n_before)
        return;
    place old_centroid = centroid_of(before, n_before);
    place new_centroid = centroid_of(places, n_before);
    double sums[3][3] = {0};
    for (size_t i = 0; i < n_before; i++) {
        place from = places[i] - new_centroid;
        place to = before[i] - old_centroid;
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 3; b++)
                sums[a][b] += from[a] * to[b];
    }
    double quaternion[4];
    best_rotation(sums, quaternion);
    for (size_t i = 0; i < n; i++) {
        places[i] =
            rotate(places[i] - new_centroid, quaternion) + (1 - centring_share) * old_centroid;
        velocities[i] = rotate(velocities[i], quaternion);
    }
}

void limit_motion(const place *before, size_t n, float max_radii, place *places, place *velocities)
{
    if (!n)
        return;
    float *moves = NEW_ARRAY(float, n);
    place centroid = centroid_of(places, n);
    float variance = 0;
    for (size_t i = 0; i < n; i++) {
        moves[i] = sqrtf(place_squared(places[i] - before[i]));
        variance += place_squared(places[i] - centroid) / (float)n;
    }
    float move = vector_quantile(moves, n, 0.5), max_move = max_radii * sqrtf(variance);
    free(moves);
    for (size_t i = 0; move > max_move && i < n; i++) {
        places[i] = before[i] + max_move / move * (places[i] - before[i]);
        velocities[i] *= max_move / move;
    }
}
