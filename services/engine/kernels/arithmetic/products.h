/* Products with dense int8 weights. */

enum { BLOCK = 192 }; /* rows quantised at once: few enough to stay in the second-level cache */

/* Row r is close to lows[r] + steps[r] * bytes[r]. */
typedef struct {
    ptrdiff_t count, width;
    bool is_coarse; /* whether a row takes 128 levels, and not 256 */
    float lows[BLOCK], steps[BLOCK];
    _Alignas(64) uint8_t bytes[];
} Block;

INLINE Block *new_block(Rows x, bool is_coarse) {
    Block *block = aligned_alloc(64, sizeof(Block) + (MIN(BLOCK, x.count) * x.width | 63) + 1);
    if (block) block->count = 0, block->width = x.width, block->is_coarse = is_coarse;
    return block;
}

INLINE Rows block_of(Rows rows, ptrdiff_t first) {
    return (Rows){row_of(rows, first), MIN(BLOCK, rows.count - first), rows.width, rows.stride};
}

INLINE Floats gained(const float *x, const float *gain, ptrdiff_t i) {
    return gain ? load(x + i) * load(gain + i) : load(x + i);
}

INLINE float step_for(const Block *block, float range) {
    return range * (block->is_coarse ? 1.f / 127 : 1.f / 255) + 1e-30f;
}

/* Makes `row` the block's next. */
KERNEL void quantise_row(const float *row, Norm norm, Block *block) {
    ptrdiff_t r = block->count++, width = block->width;
    Floats squares = {0}, highs = {0}, negated_lows = {0};
    for (ptrdiff_t i = 0; i < width; i += LANES) {
        Floats v = gained(row, norm.gain, i);
        if (norm.gain) squares += load(row + i) * load(row + i);
        highs = larger(highs, v);
        negated_lows = larger(negated_lows, -v);
    }
    float low = -largest_of(negated_lows), step = step_for(block, largest_of(highs) - low), inverse = 1 / step;
    uint8_t *bytes = block->bytes + r * width;
    for (ptrdiff_t i = 0; i < width; i += LANES) {
        Floats rounded = (gained(row, norm.gain, i) - low) * inverse + ROUNDER;
        narrow((Ints)rounded & 255, bytes + i);
    }
    float factor = norm.gain ? 1 / sqrtf(sum_of(squares) / width + norm.epsilon) : 1;
    block->lows[r] = (low + BYTE_OFFSET * step) * factor;
    block->steps[r] = step * factor;
}

/* The same for the row's positive part. */
KERNEL void quantise_rectified(const float *row, Block *block) {
    ptrdiff_t r = block->count++, width = block->width;
    Floats even = {0}, odd = {0}; /* two, so that neither waits for the other */
    for (ptrdiff_t i = 0; i < width; i += 2 * LANES)
        even = larger(even, load(row + i)), odd = larger(odd, load(row + i + LANES));
    float step = step_for(block, largest_of(larger(even, odd))), inverse = 1 / step;
    uint8_t *bytes = block->bytes + r * width;
    for (ptrdiff_t i = 0; i < width; i += LANES)
        narrow((Ints)(larger(all(0), load(row + i)) * inverse + ROUNDER) & 255, bytes + i);
    block->lows[r] = BYTE_OFFSET * step, block->steps[r] = step;
}

INLINE void write_tile(const Block *block, ptrdiff_t first, int rows, const Panel *panel, Prefetch ahead, float *out,
                       ptrdiff_t stride, bool add) {
    Ints products[TILE][PANEL / LANES];
    const uint8_t *bytes = block->bytes + first * block->width;
    if (block->is_coarse) multiply_tile(bytes, rows, block->width, panel->weights, ahead, true, products);
    else multiply_tile(bytes, rows, block->width, panel->weights, ahead, false, products);
    for (int r = 0; r < rows; r++)
        for (int i = 0; i < PANEL; i += LANES) {
            float *to = out + (first + r) * stride + i;
            Floats v = __builtin_convertvector(products[r][i / LANES], Floats) * load(panel->scales + i);
            Floats base = load(panel->sums + i) * block->lows[first + r] + load(panel->biases + i);
            v = v * block->steps[first + r] + base;
            store(to, add ? load(to) + v : v);
        }
}

/* Each tile fetches its share of the next panel, so that weights arrive at an even pace. */
KERNEL void multiply(const Block *block, Packed dense, float *out, ptrdiff_t stride, bool add) {
    ptrdiff_t tiles = (block->count + TILE - 1) / TILE, step = (8 * PANEL + tiles - 1) / tiles;
    for (ptrdiff_t p = 0; p < dense.count; p++, out += PANEL) {
        const Panel *panel = record(dense, p);
        Prefetch ahead = {(uintptr_t)panel + dense.size, step};
        for (ptrdiff_t r = 0; r < block->count; r += TILE, ahead.address += step * block->width / 8) {
            /* With a constant row count, the compiler keeps a tile's sums in registers. */
            ptrdiff_t left = block->count - r;
            if (left >= TILE) write_tile(block, r, TILE, panel, ahead, out, stride, add);
            else if (TILE > 3 && left == 3) write_tile(block, r, 3, panel, ahead, out, stride, add);
            else if (TILE > 2 && left == 2) write_tile(block, r, 2, panel, ahead, out, stride, add);
            else write_tile(block, r, 1, panel, ahead, out, stride, add);
        }
    }
}
_Static_assert(TILE <= 4, "`multiply` has a case for every smaller tile");

KERNEL bool linear(Linear op) {
    Block *block = new_block(op.x, op.is_coarse);
    if (!block) return false;
    for (ptrdiff_t first = 0; first < op.x.count; first += BLOCK) {
        Rows x = block_of(op.x, first);
        block->count = 0;
        for (ptrdiff_t r = 0; r < x.count; r++)
            if (op.rectifies) quantise_rectified(row_of(x, r), block);
            else quantise_row(row_of(x, r), op.norm, block);
        multiply(block, op.dense, row_of(op.out, first), op.out.stride, op.adds);
    }
    free(block);
    return true;
}
