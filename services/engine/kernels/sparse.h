/* The product that follows a ReLU. About one unit in twenty is positive in a trained model, so only
   those units' weights are read. */

typedef struct {
    const SparseRow *row;
    float value;
} Unit;

/* Adds the units' weighted rows to `vectors` vectors of `out`, from column `first`. */
INLINE void add_units(const Unit *units, ptrdiff_t count, ptrdiff_t first, int vectors, float *out) {
    Floats sums[8];
    for (int v = 0; v < vectors; v++) sums[v] = load(out + first + v * LANES);
    for (ptrdiff_t u = 0; u < count; u++) {
        const int8_t *weights = units[u].row->weights + first;
        prefetch(weights, 128);
        for (int v = 0; v < vectors; v++) sums[v] += units[u].value * widen(weights + v * LANES);
    }
    for (int v = 0; v < vectors; v++) store(out + first + v * LANES, sums[v]);
}

KERNEL bool add_rectified(AddRectified op) {
    Unit *units = malloc(op.x.width * sizeof(Unit));
    if (!units) return false;
    for (ptrdiff_t r = 0; r < op.x.count; r++) {
        const float *row = row_of(op.x, r);
        ptrdiff_t count = 0, column = 0;
        for (ptrdiff_t first = 0; first < op.x.width; first += 64)
            for (uint64_t bits = above(row + first, MIN(64, op.x.width - first), 0); bits; bits &= bits - 1) {
                ptrdiff_t i = first + __builtin_ctzll(bits);
                const SparseRow *weights = record(op.sparse, i);
                prefetch(weights, 64);
                units[count++] = (Unit){weights, row[i] * weights->scale};
            }
        float *out = row_of(op.out, r);
        for (ptrdiff_t i = 0; op.bias && i < op.out.width; i += LANES) store(out + i, load(out + i) + load(op.bias + i));
        for (; column + 8 * LANES <= op.out.width; column += 8 * LANES) add_units(units, count, column, 8, out);
        for (; column < op.out.width; column += LANES) add_units(units, count, column, 1, out);
    }
    free(units);
    return true;
}
