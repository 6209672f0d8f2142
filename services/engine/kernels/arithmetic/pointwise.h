/* The kernels that treat each number of a row by itself, or nearly so. */

/* A float16's bits, moved to a float32's places, are that number divided by a constant. */
INLINE float from_half(uint16_t half) {
    union {
        uint32_t bits;
        float value;
    } moved = {(half & 0x8000u) << 16 | (half & 0x7fffu) << 13};
    return moved.value * 0x1p112f;
}

KERNEL void embed(Embed op) {
    ptrdiff_t width = op.out.width;
    for (ptrdiff_t r = 0; r < op.out.count; r++) {
        const void *entry = record(op.table, op.tokens[r]);
        const OutputRow *output = entry;
        float *restrict out = row_of(op.out, r), scale = op.format == OUTPUT_ROWS ? op.scale * output->scale : op.scale;
        if (op.format == FLOATS) memcpy(out, entry, width * sizeof(float));
        else if (op.format == HALVES)
            for (ptrdiff_t i = 0; i < width; i++) out[i] = from_half(((const uint16_t *)entry)[i]);
        else
            for (ptrdiff_t i = 0; i < width; i++) out[i] = output->weights[i];
        const float *position = op.by_position.values ? row_of(op.by_position, op.positions[r]) : NULL;
        for (ptrdiff_t i = 0; i < width; i += LANES)
            store(out + i, load(out + i) * scale + (position ? load(position + i) : all(0)));
    }
}

/* x times the sigmoid of z, from a power that cannot overflow. */
INLINE Floats gated(Floats x, Floats z) {
    Floats power = exponential(-larger(z, -z));
    return x * larger(power, (Floats)((z > 0) & (Ints)all(1))) / (1 + power);
}

KERNEL void activate(Activate op) {
    for (ptrdiff_t r = 0; r < op.x.count; r++) {
        float *row = row_of(op.x, r);
        for (ptrdiff_t i = 0; i < op.x.width; i += LANES) {
            Floats x = load(row + i), y = gated(x, x * (op.linear + op.cubic * x * x));
            store(row + i, op.factors.values ? y * load(row_of(op.factors, r) + i) : y);
        }
    }
}

KERNEL void normalise(Normalise op) {
    for (ptrdiff_t r = 0; r < op.x.count; r++) {
        const float *row = row_of(op.x, r);
        Floats sums = {0}, squares = {0};
        for (ptrdiff_t i = 0; i < op.x.width; i += LANES) sums += load(row + i);
        float mean = op.shift ? sum_of(sums) / op.x.width : 0;
        for (ptrdiff_t i = 0; i < op.x.width; i += LANES) squares += (load(row + i) - mean) * (load(row + i) - mean);
        float inverse = 1 / sqrtf(sum_of(squares) / op.x.width + op.norm.epsilon);
        for (ptrdiff_t i = 0; i < op.x.width; i += LANES) {
            Floats shift = op.shift ? load(op.shift + i) : all(0);
            store(row_of(op.out, r) + i, (load(row + i) - mean) * inverse * load(op.norm.gain + i) + shift);
        }
    }
}

KERNEL void recur(Recur op) {
    ptrdiff_t width = op.out.width;
    for (ptrdiff_t r = 0; r < op.x.count; r++) {
        const int32_t *node = op.spans.items + op.spans.starts[r] + op.spans.positions[r];
        const uint32_t *before = op.spans.positions[r] ? op.memory.words + node[-1] * width : NULL;
        const float *inputs = row_of(op.x, r), *gates = inputs + width;
        float *out = row_of(op.out, r);
        for (ptrdiff_t i = 0; i < width; i += LANES) {
            Floats input = load(inputs + i);
            Floats cell = input + gated((before ? load(before + i) : all(0)) - input, load(gates + i));
            store(op.memory.words + *node * width + i, cell);
            store(out + i, load(out + i) + larger(cell, all(0)));
        }
    }
}
