#include "core/dictionary/paper_patch.h"

#include "core/numbers.h"

enum {
    SIDE = PATCH_COLUMNS,
};
_Static_assert((int)GRID_ROWS == (int)SIDE, "rows and columns are resized by the same code");

/* The authors start from MUPET's fourth-order gammatone filters, each half as wide as the step to
 * the next. Their skirts make a loud line wider. Here each row stands for one filter. */
static const double filter_width_rows = 1.019 * 0.5;
/* Cells below this multiple of the picture's mean are cleared. */
static const double cutoff_times_mean = 1.5;
/* A row or column with no more than this in all is dropped. The authors' limit is 10, in natural
 * logarithms of power. */
static const double min_line_sum_db = 10 * 10 / M_LN10;
/* Rounding alone leaves far less than this in a picture that is the same all over. */
static const double min_contrast_db = 1e-6;

/* In doubles, or rounding would put some cells on either side of the cutoff by processor. */
struct square {
    double db[SIDE][SIDE]; /* by column, unless it has been transposed */
};

/* Which of the rows, or of the columns, are kept. */
struct kept_lines {
    size_t n, indices[SIDE];
};

static void apply_filterbank(const struct patch *patch, struct square *square)
{
    double gains[2 * SIDE - 1];
    double total_gain = 0;
    for (size_t i = 0; i < 2 * SIDE - 1; i++) {
        double distance = ((double)i - (SIDE - 1)) / filter_width_rows;
        gains[i] = 1 / ((1 + distance * distance) * (1 + distance * distance));
        total_gain += gains[i];
    }
    for (size_t column = 0; column < SIDE; column++) {
        double excess[SIDE] = {0}; /* power beyond the background's, which is 1 */
        for (size_t from = 0; from < SIDE; from++) {
            if (!patch->cells[column][from])
                continue;
            double power = db_to_power(PATCH_STEP_DB * (double)patch->cells[column][from]) - 1;
            for (size_t row = 0; row < SIDE; row++)
                excess[row] += power * gains[SIDE - 1 + row - from];
        }
        for (size_t row = 0; row < SIDE; row++)
            square->db[column][row] = power_to_db(1 + excess[row] / total_gain);
    }
}

/* The cubic convolution kernel (Keys, 1981), as in MATLAB's imresize. */
static double cubic(double distance)
{
    double x = fabs(distance);
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((-0.5 * x + 2.5) * x - 4) * x + 2;
}

/* Stretches the kept lines of the first index to fill the square, and transposes it. Lines are
 * mirrored beyond the edges, as in imresize. */
static void stretch_and_transpose(struct square *square, const struct kept_lines *kept)
{
    struct square result = {0};
    int n = (int)kept->n;
    for (size_t out = 0; out < SIDE; out++) {
        double centre = ((double)out + 0.5) * n / SIDE - 0.5;
        int first = (int)floor(centre) - 1;
        for (int tap = first; tap < first + 4; tap++) {
            int folded = (tap + 2 * n) % (2 * n);
            const double *line =
                square->db[kept->indices[folded < n ? folded : 2 * n - 1 - folded]];
            double weight = cubic(tap - centre);
            for (size_t i = 0; i < SIDE; i++)
                result.db[i][out] += weight * line[i];
        }
    }
    *square = result;
}

/* Where no row or no column is left the authors' code fails. Here the picture stays as it is. */
static void crop(struct square *square, const struct kept_lines *columns,
                 const struct kept_lines *rows)
{
    if (!columns->n || !rows->n)
        return;
    stretch_and_transpose(square, columns);
    stretch_and_transpose(square, rows);
}

static struct kept_lines lines_above(const double *totals, double min)
{
    struct kept_lines kept = {0};
    for (size_t i = 0; i < SIDE; i++)
        if (totals[i] > min)
            kept.indices[kept.n++] = i;
    return kept;
}

/* Drops the silence at either end, and each row with no more than the mean energy. So the gap that
 * a jump in pitch leaves is closed too. */
static void crop_to_strong_rows(struct square *square)
{
    double row_energies[SIDE] = {0};
    double energy = 0;
    size_t first = SIDE;
    size_t end = 0;
    for (size_t column = 0; column < SIDE; column++)
        for (size_t row = 0; row < SIDE; row++) {
            double db = square->db[column][row];
            row_energies[row] += db * db;
            energy += db * db;
            first = db > 0 ? size_min(first, column) : first;
            end = db > 0 ? column + 1 : end;
        }
    struct kept_lines columns = {0};
    for (size_t column = first; column < end; column++)
        columns.indices[columns.n++] = column;
    struct kept_lines rows = lines_above(row_energies, energy / SIDE);
    crop(square, &columns, &rows);
}

static void drop_faint_lines(struct square *square)
{
    double column_sums[SIDE] = {0};
    double row_sums[SIDE] = {0};
    for (size_t column = 0; column < SIDE; column++)
        for (size_t row = 0; row < SIDE; row++) {
            column_sums[column] += square->db[column][row];
            row_sums[row] += square->db[column][row];
        }
    struct kept_lines columns = lines_above(column_sums, min_line_sum_db);
    struct kept_lines rows = lines_above(row_sums, min_line_sum_db);
    crop(square, &columns, &rows);
}

/* A picture that is the same all over keeps its level, or it would be taken for an empty one. */
static void subtract_lowest(struct square *square)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (size_t column = 0; column < SIDE; column++)
        for (size_t row = 0; row < SIDE; row++) {
            lowest = fmin(lowest, square->db[column][row]);
            highest = fmax(highest, square->db[column][row]);
        }
    if (highest - lowest < min_contrast_db)
        return;
    for (size_t column = 0; column < SIDE; column++)
        for (size_t row = 0; row < SIDE; row++)
            square->db[column][row] -= lowest;
}

/* A flat call can fill the square so evenly that no cell reaches the cutoff. It is then kept whole,
 * since an empty picture has no cosine. */
static void clear_faint_cells(struct square *square)
{
    double sum = 0;
    double highest = 0;
    for (size_t column = 0; column < SIDE; column++)
        for (size_t row = 0; row < SIDE; row++) {
            sum += square->db[column][row];
            highest = fmax(highest, square->db[column][row]);
        }
    double cutoff = cutoff_times_mean * sum / PATCH_CELLS;
    cutoff = cutoff <= highest ? fmax(cutoff, 0) : 0;
    for (size_t column = 0; column < SIDE; column++)
        for (size_t row = 0; row < SIDE; row++)
            if (square->db[column][row] < cutoff)
                square->db[column][row] = 0;
}

void paper_patch_prepare(const struct patch *patch, float *vector)
{
    struct square square;
    apply_filterbank(patch, &square);
    crop_to_strong_rows(&square);
    subtract_lowest(&square);
    clear_faint_cells(&square);
    drop_faint_lines(&square);
    clear_faint_cells(&square);
    for (size_t column = 0; column < SIDE; column++)
        for (size_t row = 0; row < SIDE; row++)
            vector[column * SIDE + row] = (float)square.db[column][row];
}
