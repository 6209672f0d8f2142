/* The kernels that write and read keys and values.

   Attention waits on memory, so they are kept as bfloat16, which has float32's range and needs no
   special instruction. A vector of words holds two vectors of numbers, in its low and high halves. */

INLINE Floats low_halves(const uint32_t *words) { return (Floats)((Words)load(words) << 16); }

INLINE Floats high_halves(const uint32_t *words) { return (Floats)((Words)load(words) & 0xffff0000); }

KERNEL void store_keys_values(StoreKeysValues op) {
    for (ptrdiff_t r = 0; r < op.x.count; r++) {
        const float *row = row_of(op.x, r);
        uint32_t *node = op.memory.words + op.nodes[r] * op.memory.width;
        for (ptrdiff_t i = 0; i < op.x.width; i += 2 * LANES) {
            Words low = (Words)load(row + i) + 0x8000, high = (Words)load(row + i + LANES) + 0x8000;
            store(node + i / 2, (Floats)((low >> 16) | (high & 0xffff0000)));
        }
    }
}

/* `x` has room for whole vectors. What lies beyond `count` is masked, since scalar stores would stall the loads. */
INLINE void softmax(float *x, ptrdiff_t count) {
    ptrdiff_t last = (count - 1) / LANES * LANES;
    Ints is_padding = {0};
    for (int lane = 0; lane < LANES; lane++) is_padding[lane] = lane;
    is_padding = is_padding >= (int32_t)(count - last);
    store(x + last, (Floats)(((Ints)load(x + last) & ~is_padding) | ((Ints)all(-INFINITY) & is_padding)));
    float peak = peak_of(x, count);
    Floats total = {0};
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        store(x + i, exponential(load(x + i) - peak));
        total += load(x + i);
    }
    float inverse = 1 / sum_of(total);
    for (ptrdiff_t i = 0; i < count; i += LANES) store(x + i, load(x + i) * inverse);
}

/* The products of a query's columns `first` to `first + size` with those of LANES keys. */
INLINE Floats dots(const float *query, const uint32_t *const keys[LANES], ptrdiff_t first, ptrdiff_t size) {
    Floats sums[LANES] = {0};
    for (ptrdiff_t i = 0; i < size; i += 2 * LANES)
        for (int k = 0; k < LANES; k++) {
            sums[k] += load(query + first + i) * low_halves(keys[k] + first / 2 + i / 2);
            sums[k] += load(query + first + i + LANES) * high_halves(keys[k] + first / 2 + i / 2);
        }
    return sums_of(sums);
}

/* Mixes the nodes' values into `pairs` pairs of vectors of `out`, from column `first`. `weights` are the heads'. */
INLINE void mix(Rows weights, const int32_t *nodes, Memory memory, ptrdiff_t head_size, ptrdiff_t first, int pairs,
                float *out) {
    Floats sums[8] = {0};
    const float *head = row_of(weights, first / head_size);
    for (ptrdiff_t j = 0; j < weights.width; j++)
        for (int p = 0; p < pairs; p++) {
            const uint32_t *words = memory.words + nodes[j] * memory.width + (memory.width + first) / 2 + p * LANES;
            float weight = head[p * 2 * LANES / head_size * weights.stride + j];
            sums[2 * p] += weight * low_halves(words);
            sums[2 * p + 1] += weight * high_halves(words);
        }
    for (int v = 0; v < 2 * pairs; v++) store(out + first + v * LANES, sums[v]);
}

/* Fills a row of `scores` for each head. */
INLINE void score_keys(const Attend *op, ptrdiff_t r, ptrdiff_t head_size, const int32_t *nodes, Rows scores) {
    Memory memory = op->memory;
    /* Rows that share their nodes are neighbours, and only the first finds them out of the cache. */
    bool is_cold = !r || op->spans.starts[r] != op->spans.starts[r - 1];
    for (ptrdiff_t j = 0; j < scores.width; j += LANES) {
        const uint32_t *keys[LANES];
        for (int k = 0; k < LANES; k++) keys[k] = memory.words + nodes[MIN(j + k, scores.width - 1)] * memory.width;
        for (ptrdiff_t h = 0; h < op->heads; h++) {
            for (int k = 0; is_cold && k < LANES; k++)
                for (ptrdiff_t i = 0; i < head_size; i += 32) prefetch(keys[k], 2 * (memory.width + h * head_size + i));
            store(row_of(scores, h) + j, dots(row_of(op->queries, r), keys, h * head_size, head_size));
        }
    }
}

INLINE void add_bias(const float *bias, ptrdiff_t reach, ptrdiff_t position, float *scores, ptrdiff_t length) {
    for (ptrdiff_t j = 0; j < length; j++) scores[j] += bias[reach + MAX(-reach, MIN(reach, j - position))];
}

/* `weights` has a row for each head, with room for any span. */
INLINE void attend_row(const Attend *op, ptrdiff_t r, ptrdiff_t head_size, Rows weights) {
    const int32_t *nodes = op->spans.items + op->spans.starts[r];
    ptrdiff_t length = weights.width = op->spans.lengths[r], reach = op->reach, width = op->out.width;
    score_keys(op, r, head_size, nodes, weights);
    for (ptrdiff_t h = 0; h < op->heads; h++) {
        float *head = row_of(weights, h);
        if (op->bias) add_bias(op->bias + h * (2 * reach + 1), reach, op->spans.positions[r], head, length);
        softmax(head, length);
        if (op->weights.values)
            memcpy(row_of(op->weights, r) + h * (op->weights.width / op->heads), head, length * sizeof(float));
    }
    /* As many sums at once as fit the registers, provided that they cover whole heads or lie within one. */
    float *out = row_of(op->out, r);
    if (width % (8 * LANES) == 0 && (head_size % (8 * LANES) == 0 || 8 * LANES % head_size == 0))
        for (ptrdiff_t i = 0; i < width; i += 8 * LANES) mix(weights, nodes, op->memory, head_size, i, 4, out);
    else if (head_size % (6 * LANES) == 0)
        for (ptrdiff_t i = 0; i < width; i += 6 * LANES) mix(weights, nodes, op->memory, head_size, i, 3, out);
    else
        for (ptrdiff_t i = 0; i < width; i += 2 * LANES) mix(weights, nodes, op->memory, head_size, i, 1, out);
}

KERNEL bool attend(Attend op) {
    ptrdiff_t head_size = op.queries.width / op.heads, stride = (longest_of(op.spans, op.queries.count) | 15) + 1;
    Rows weights = {aligned_alloc(64, op.heads * stride * sizeof(float)), op.heads, 0, stride};
    if (!weights.values) return false;
    for (ptrdiff_t r = 0; r < op.queries.count; r++) {
        /* Nearly every model's heads have one of these sizes, and a constant lets the loops unroll. */
        if (head_size == 32) attend_row(&op, r, 32, weights);
        else if (head_size == 48) attend_row(&op, r, 48, weights);
        else if (head_size == 64) attend_row(&op, r, 64, weights);
        else attend_row(&op, r, head_size, weights);
    }
    free(weights.values);
    return true;
}
