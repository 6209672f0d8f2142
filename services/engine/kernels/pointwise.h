/* The kernels that change each row in place. */

KERNEL void activate(Activate op) {
    for (ptrdiff_t r = 0; r < op.x.count; r++) {
        float *row = row_of(op.x, r);
        for (ptrdiff_t i = 0; i < op.x.width; i += LANES) {
            Floats x = load(row + i), z = x * (op.linear + op.cubic * x * x);
            /* The sigmoid of z, from a power that cannot overflow. */
            Floats power = exponential(-larger(z, -z));
            Floats y = x * larger(power, (Floats)((z > 0) & (Ints)all(1))) / (1 + power);
            store(row + i, op.factors.values ? y * load(row_of(op.factors, r) + i) : y);
        }
    }
}

KERNEL void normalise(Normalise op) {
    for (ptrdiff_t r = 0; r < op.x.count; r++) {
        float *row = row_of(op.x, r);
        Floats sums = {0}, squares = {0};
        for (ptrdiff_t i = 0; i < op.x.width; i += LANES) sums += load(row + i);
        float mean = sum_of(sums) / op.x.width;
        for (ptrdiff_t i = 0; i < op.x.width; i += LANES) squares += (load(row + i) - mean) * (load(row + i) - mean);
        float inverse = 1 / sqrtf(sum_of(squares) / op.x.width + op.norm.epsilon);
        for (ptrdiff_t i = 0; i < op.x.width; i += LANES)
            store(row + i, (load(row + i) - mean) * inverse * load(op.norm.gain + i) + load(op.shift + i));
    }
}
