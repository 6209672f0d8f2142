/* The kernels that multiply by int8 weights. */

enum {
    BLOCK = 192, /* rows quantised at once: few enough to stay in the second-level cache */
    CHUNK = 16,  /* panels of logits that `predict` holds at once, for the same reason */
};

/* Row r is close to lows[r] + steps[r] * bytes[r]. */
typedef struct {
    ptrdiff_t count, width;
    float lows[BLOCK], steps[BLOCK];
    uint8_t bytes[];
} Block;

INLINE Rows block_of(Rows rows, ptrdiff_t first) {
    return (Rows){rows.values + first * rows.stride, MIN(BLOCK, rows.count - first), rows.width, rows.stride};
}

INLINE Floats gained(const float *x, const float *gain, ptrdiff_t i) {
    return gain ? load(x + i) * load(gain + i) : load(x + i);
}

KERNEL void quantise(Rows x, Dense dense, Block *block) {
    block->count = x.count;
    block->width = x.width;
    for (ptrdiff_t r = 0; r < x.count; r++) {
        const float *row = x.values + r * x.stride;
        Floats squares = {0}, above = {0}, below = {0};
        for (ptrdiff_t i = 0; i < x.width; i += LANES) {
            Floats v = gained(row, dense.gain, i);
            squares += load(row + i) * load(row + i);
            above = larger(above, v);
            below = larger(below, -v);
        }
        float low = -largest_of(below), step = (largest_of(above) - low) / 255 + 1e-30f, inverse = 1 / step;
        for (ptrdiff_t i = 0; i < x.width; i += LANES) {
            Floats rounded = (gained(row, dense.gain, i) - low) * inverse + ROUNDER;
            narrow((Ints)rounded & 255, block->bytes + r * x.width + i);
        }
        float norm = dense.gain ? 1 / sqrtf(sum_of(squares) / x.width + dense.epsilon) : 1;
        block->lows[r] = low * norm;
        block->steps[r] = step * norm;
    }
}

INLINE void write_tile(const Block *block, ptrdiff_t first, int rows, const Panel *panel, Prefetch ahead, float *out,
                       ptrdiff_t stride, bool add) {
    Ints products[TILE][PANEL / LANES];
    multiply_tile(block->bytes + first * block->width, rows, block->width, panel->weights, ahead, products);
    for (int r = 0; r < rows; r++)
        for (int i = 0; i < PANEL; i += LANES) {
            float *to = out + (first + r) * stride + i;
            Floats v = __builtin_convertvector(products[r][i / LANES], Floats) * load(panel->scales + i);
            v = v * block->steps[first + r] + load(panel->sums + i) * block->lows[first + r];
            store(to, add ? load(to) + v : v);
        }
}

/* Each tile fetches its share of the next panel, so that weights arrive at an even pace. */
KERNEL void multiply(const Block *block, Dense dense, float *out, ptrdiff_t stride, bool add) {
    ptrdiff_t tiles = (block->count + TILE - 1) / TILE, step = (8 * PANEL + tiles - 1) / tiles;
    for (ptrdiff_t p = 0; p < dense.count; p++, out += PANEL) {
        const Panel *panel = (const Panel *)(dense.panels + p * dense.panel_bytes);
        Prefetch ahead = {(uintptr_t)panel + dense.panel_bytes, step};
        for (ptrdiff_t r = 0; r < block->count; r += TILE, ahead.address += step * block->width / 8) {
            /* With a constant row count, the compiler keeps a tile's sums in registers. */
            ptrdiff_t left = block->count - r;
            if (left >= TILE) write_tile(block, r, TILE, panel, ahead, out, stride, add);
            else if (left == 2) write_tile(block, r, 2, panel, ahead, out, stride, add);
            else write_tile(block, r, 1, panel, ahead, out, stride, add);
        }
    }
}
_Static_assert(TILE == 2 || TILE == 3, "`multiply` has a case for every smaller tile");

KERNEL bool linear(Rows x, Dense dense, Rows out, bool add) {
    Block *block = malloc(sizeof(Block) + BLOCK * x.width);
    if (!block) return false;
    for (ptrdiff_t first = 0; first < x.count; first += BLOCK) {
        quantise(block_of(x, first), dense, block);
        multiply(block, dense, block_of(out, first).values, out.stride, add);
    }
    free(block);
    return true;
}

/* One row's highest logits so far, best first, and the sum of exp(logit - logits[0]) over all of them. */
typedef struct {
    float *logits, total;
    int32_t *tokens;
    ptrdiff_t count;
} Ranking;

KERNEL void rank(Ranking *best, float *logits, ptrdiff_t count, ptrdiff_t first_token) {
    count = pad_to_lanes(logits, count);
    float peak = peak_of(logits, count), old_peak = best->logits[0];
    ptrdiff_t last = best->count - 1;
    for (ptrdiff_t i = 0; i < count && peak > best->logits[last]; i++) {
        if (logits[i] <= best->logits[last]) continue;
        ptrdiff_t place = last;
        for (; place && logits[i] > best->logits[place - 1]; place--) {
            best->logits[place] = best->logits[place - 1];
            best->tokens[place] = best->tokens[place - 1];
        }
        best->logits[place] = logits[i];
        best->tokens[place] = first_token + i;
    }
    if (peak > old_peak) best->total *= expf(old_peak - peak);
    if (peak < old_peak - 20) return; /* too little to change a float32 total */
    Floats total = {0};
    for (ptrdiff_t i = 0; i < count; i += LANES) total += exponential(load(logits + i) - best->logits[0]);
    best->total += sum_of(total);
}

/* The output layer, log-softmax and top-k in one pass, so that whole rows of logits never reach memory. */
KERNEL bool predict(Rows x, Dense dense, ptrdiff_t vocabulary_size, Rows scores, int32_t *tokens) {
    enum { WIDTH = CHUNK * PANEL, STRIDE = WIDTH + PANEL }; /* padded so that rows fall in different cache sets */
    Block *block = malloc(sizeof(Block) + BLOCK * x.width);
    float *logits = malloc(BLOCK * STRIDE * sizeof(float));
    bool allocated = block && logits;
    for (ptrdiff_t first = 0; allocated && first < x.count; first += BLOCK) {
        Ranking best[BLOCK];
        quantise(block_of(x, first), dense, block);
        for (ptrdiff_t r = 0; r < block->count; r++) {
            ptrdiff_t row = first + r;
            best[r] = (Ranking){scores.values + row * scores.stride, 0, tokens + row * scores.width, scores.width};
            for (ptrdiff_t i = 0; i < scores.width; i++) best[r].logits[i] = -INFINITY, best[r].tokens[i] = 0;
        }
        for (ptrdiff_t token = 0; token < vocabulary_size; token += WIDTH) {
            Dense chunk = dense;
            chunk.panels += token / PANEL * dense.panel_bytes;
            chunk.count = MIN(CHUNK, dense.count - token / PANEL);
            multiply(block, chunk, logits, STRIDE, false);
            for (ptrdiff_t r = 0; r < block->count; r++)
                rank(best + r, logits + r * STRIDE, MIN(WIDTH, vocabulary_size - token), token);
        }
        for (ptrdiff_t r = 0; r < block->count; r++) {
            float log_total = best[r].logits[0] + logf(best[r].total);
            for (ptrdiff_t i = 0; i < scores.width; i++) best[r].logits[i] -= log_total;
        }
    }
    free(block);
    free(logits);
    return allocated;
}

typedef struct {
    const SparseRow *row;
    float value;
} Unit;

/* Adds the units' weighted rows to `vectors` vectors of `out`, from column `first`. */
INLINE void add_units(Unit *units, ptrdiff_t count, ptrdiff_t first, int vectors, float *out) {
    Floats sums[8];
    for (int v = 0; v < vectors; v++) sums[v] = load(out + first + v * LANES);
    for (ptrdiff_t u = 0; u < count; u++) {
        const int8_t *weights = units[u].row->weights + first;
        __builtin_prefetch((const void *)((uintptr_t)weights + 128));
        for (int v = 0; v < vectors; v++) sums[v] += units[u].value * widen(weights + v * LANES);
    }
    for (int v = 0; v < vectors; v++) store(out + first + v * LANES, sums[v]);
}

/* About one unit in twenty is positive in a trained model, so only those units' weights are read. */
KERNEL bool add_rectified(Rows x, const char *sparse, Rows out) {
    Unit *units = malloc(x.width * sizeof(Unit));
    if (!units) return false;
    for (ptrdiff_t r = 0; r < x.count; r++) {
        const float *row = x.values + r * x.stride;
        ptrdiff_t count = 0, column = 0;
        for (ptrdiff_t first = 0; first < x.width; first += 64) {
            uint64_t positive = 0;
            for (int i = 0; i < MIN(64, x.width - first); i += LANES)
                positive |= (uint64_t)positive_lanes(load(row + first + i)) << i;
            for (; positive; positive &= positive - 1) {
                ptrdiff_t i = first + __builtin_ctzll(positive);
                const SparseRow *weights = (const SparseRow *)(sparse + i * (sizeof(SparseRow) + out.width));
                __builtin_prefetch((const void *)((uintptr_t)weights + 64));
                units[count++] = (Unit){weights, row[i] * weights->scale};
            }
        }
        float *to = out.values + r * out.stride;
        for (; column + 8 * LANES <= out.width; column += 8 * LANES) add_units(units, count, column, 8, to);
        for (; column < out.width; column += LANES) add_units(units, count, column, 1, to);
    }
    free(units);
    return true;
}
