/* The product that follows a ReLU. In a trained model, between one unit in twenty and one in three is positive, so
   only those units' weights are read. They are taken GROUP at a time, and each group has a scale of its own, so
   that a very large unit costs few others their precision. */

/* One row's positive units, padded with zeros to whole groups. Unit u is close to steps[u / GROUP] * levels[u]. */
typedef struct {
    ptrdiff_t count;
    const int8_t **weights;
    float *values, *steps;
    uint8_t *levels;
} Units;

INLINE void find_units(const float *row, Packed sparse, Units *units) {
    ptrdiff_t count = 0;
    for (ptrdiff_t first = 0; first < sparse.count; first += 64)
        for (uint64_t bits = above(row + first, MIN(64, sparse.count - first), 0); bits; bits &= bits - 1) {
            ptrdiff_t i = first + __builtin_ctzll(bits);
            const SparseRow *unit = record(sparse, i);
            units->weights[count] = unit->weights, units->values[count++] = row[i] * unit->scale;
        }
    units->count = count;
    for (ptrdiff_t u = count; count && u < count + 2 * GROUP; u++)
        units->weights[u] = units->weights[0], units->values[u] = 0;
}

/* A group's levels add up to 254, and rounding can add 4. Times a weight of 127, that still fits 16 bits. */
INLINE void quantise_units(Units *units) {
    for (ptrdiff_t first = 0; first < units->count; first += GROUP) {
        Floats sums = {0};
        for (int i = 0; i < GROUP; i += LANES) sums += load(units->values + first + i);
        float step = units->steps[first / GROUP] = sum_of(sums) * (1.f / 254) + 1e-30f;
        for (int i = 0; i < GROUP; i += LANES) {
            Floats rounded = load(units->values + first + i) * (1 / step) + ROUNDER;
            narrow(((Ints)rounded & 255) + BYTE_OFFSET, units->levels + first + i);
        }
    }
}

/* What `add_group` leaves: the columns from `first` on. Compilers vectorise this loop well. */
INLINE void add_group_from(ptrdiff_t first, Group group, float *restrict out, ptrdiff_t width) {
    for (ptrdiff_t i = first; i < width; i++) {
        int16_t sum = 0;
#pragma GCC unroll 8
        for (int u = 0; u < GROUP; u++) sum += group.levels[u] * group.weights[u][i];
        out[i] += sum * group.step;
    }
}

KERNEL bool add_rectified(AddRectified op) {
    ptrdiff_t room = op.x.width + 2 * GROUP, width = op.out.width;
    Units units = {0, malloc(room * sizeof(int8_t *)), malloc(room * sizeof(float)), malloc(room), malloc(room)};
    bool allocated = units.weights && units.values && units.steps && units.levels;
    for (ptrdiff_t r = 0; allocated && r < op.x.count; r++) {
        float *out = row_of(op.out, r);
        find_units(row_of(op.x, r), op.sparse, &units);
        quantise_units(&units);
        for (ptrdiff_t i = 0; op.bias && i < width; i += LANES) store(out + i, load(out + i) + load(op.bias + i));
        for (ptrdiff_t u = 0; u < units.count; u += GROUP) {
            Group group = {units.weights + u, units.levels + u, units.steps[u / GROUP]};
            add_group_from(add_group(group, out, width), group, out, width);
        }
    }
    free(units.weights), free(units.values), free(units.steps), free(units.levels);
    return allocated;
}
