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

INLINE void softmax(float *x, ptrdiff_t count) {
    count = pad(x, count, LANES);
    float peak = peak_of(x, count);
    Floats total = {0};
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        store(x + i, exponential(load(x + i) - peak));
        total += load(x + i);
    }
    float inverse = 1 / sum_of(total);
    for (ptrdiff_t i = 0; i < count; i += LANES) store(x + i, load(x + i) * inverse);
}

INLINE float dot(const float *query, const uint32_t *key, ptrdiff_t size) {
    Floats low = {0}, high = {0};
    for (ptrdiff_t i = 0; i < size; i += 2 * LANES) {
        low += load(query + i) * low_halves(key + i / 2);
        high += load(query + i + LANES) * high_halves(key + i / 2);
    }
    return sum_of(low + high);
}

/* Mixes the nodes' values into `pairs` pairs of vectors of `out`. `values` points into node 0. */
INLINE void mix(const float *weights, const int32_t *nodes, ptrdiff_t length, Memory values, int pairs, float *out) {
    Floats sums[8] = {0};
    for (ptrdiff_t j = 0; j < length; j++)
        for (int p = 0; p < pairs; p++) {
            const uint32_t *words = values.words + nodes[j] * values.width + p * LANES;
            sums[2 * p] += weights[j] * low_halves(words);
            sums[2 * p + 1] += weights[j] * high_halves(words);
        }
    for (int v = 0; v < 2 * pairs; v++) store(out + v * LANES, sums[v]);
}

/* `weights` has room for every head's scores, `stride` apart. */
INLINE void attend_row(const Attend *op, ptrdiff_t r, ptrdiff_t head_size, float *weights, ptrdiff_t stride) {
    const float *query = row_of(op->queries, r);
    const int32_t *nodes = op->spans.items + op->spans.starts[r];
    ptrdiff_t length = op->spans.lengths[r], reach = op->reach;
    Memory memory = op->memory;
    for (ptrdiff_t j = 0; j < length; j++) {
        const uint32_t *keys = memory.words + nodes[j] * memory.width;
        const uint32_t *later = memory.words + nodes[MIN(j + 2, length - 1)] * memory.width;
        ptrdiff_t distance = MAX(-reach, MIN(reach, j - op->spans.positions[r]));
        for (ptrdiff_t h = 0; h < op->heads; h++) {
            /* Nodes lie anywhere, so the processor cannot foresee them. This covers keys and values. */
            for (ptrdiff_t i = 0; i < head_size; i += 16) prefetch(later + h * head_size + i, 0);
            float bias = op->bias ? op->bias[h * (2 * reach + 1) + reach + distance] : 0;
            weights[h * stride + j] = bias + dot(query + h * head_size, keys + h * head_size / 2, head_size);
        }
    }
    float *out = row_of(op->out, r);
    for (ptrdiff_t h = 0; h < op->heads; h++, weights += stride) {
        softmax(weights, length);
        if (op->weights) memcpy(op->weights + (r * op->heads + h) * op->spans.longest, weights, length * sizeof(float));
        for (ptrdiff_t i = h * head_size, end = i + head_size; i < end;) {
            Memory values = {memory.words + (memory.width + i) / 2, memory.width};
            if (end - i >= 8 * LANES) mix(weights, nodes, length, values, 4, out + i), i += 8 * LANES;
            else mix(weights, nodes, length, values, 1, out + i), i += 2 * LANES;
        }
    }
}

KERNEL bool attend(Attend op) {
    ptrdiff_t head_size = op.queries.width / op.heads, stride = op.spans.longest + LANES;
    float *weights = malloc(op.heads * stride * sizeof(float));
    if (!weights) return false;
    for (ptrdiff_t r = 0; r < op.queries.count; r++) {
        /* Nearly every model's heads have this size, and a constant lets the loops unroll. */
        if (head_size == 64) attend_row(&op, r, 64, weights, stride);
        else attend_row(&op, r, head_size, weights, stride);
    }
    free(weights);
    return true;
}
