/* The output layer, log-softmax and top-k in one pass, so that whole rows of logits never reach memory.

   With a screen, the pass is over cheap estimates of the logits. Only the tokens that they single out, and the
   row's hints, get exact logits, and the softmax is over those. */

enum {
    CHUNK = 256,            /* logits a row that are held at once: few enough to stay in the second-level cache */
    STRIDE = CHUNK + PANEL, /* so that rows fall in different cache sets */
    BINS = 64,
    SHORTLIST = 1024,
};

/* One row's highest logits so far, best first, and the sum of exp(logit - logits[0]) over all of them. */
typedef struct {
    float *logits, total;
    int32_t *tokens;
    ptrdiff_t count;
} Ranking;

/* The tokens are dealt into BINS bins. The lowest of the bins' peaks is a floor that about 300 estimates
   reach, whatever their spread, and it costs far less than finding the 300th. */
typedef struct {
    float peaks[BINS], floor;
    ptrdiff_t count;
    float estimates[SHORTLIST];
    int32_t tokens[SHORTLIST];
} Shortlist;

typedef struct {
    Block *block, *sketch;
    float *logits;
    Shortlist *shortlists;
    uint8_t *is_listed; /* for each token; all zero between rows */
    int32_t *listed;
    Ranking rankings[BLOCK];
} Workspace;

/* Logit i is that of tokens[i], or without `tokens`, of first + i. */
KERNEL void rank(Ranking *best, float *logits, ptrdiff_t count, const int32_t *tokens, ptrdiff_t first) {
    count = pad(logits, count, LANES);
    float peak = peak_of(logits, count), old_peak = best->logits[0];
    ptrdiff_t last = best->count - 1;
    for (ptrdiff_t i = 0; i < count && peak > best->logits[last]; i++) {
        if (!(logits[i] > best->logits[last])) continue;
        ptrdiff_t place = last;
        for (; place && logits[i] > best->logits[place - 1]; place--) {
            best->logits[place] = best->logits[place - 1];
            best->tokens[place] = best->tokens[place - 1];
        }
        best->logits[place] = logits[i];
        best->tokens[place] = tokens ? tokens[i] : first + i;
    }
    if (peak > old_peak) best->total *= expf(old_peak - peak);
    if (peak < old_peak - 20) return; /* too little to change a float32 total */
    Floats total = {0};
    for (ptrdiff_t i = 0; i < count; i += LANES) total += exponential(load(logits + i) - best->logits[0]);
    best->total += sum_of(total);
}

INLINE void drop_below_floor(Shortlist *list) {
    ptrdiff_t kept = 0;
    for (ptrdiff_t i = 0; i < list->count; i++) {
        float estimate = list->estimates[i];
        list->estimates[kept] = estimate, list->tokens[kept] = list->tokens[i];
        kept += estimate > list->floor;
    }
    list->count = kept;
}

/* Where the floor leaves too many, the worse go: those under the mean, or if all are equal, the later ones. */
KERNEL void make_room(Shortlist *list) {
    for (drop_below_floor(list); list->count > SHORTLIST - CHUNK; drop_below_floor(list)) {
        double sum = 0;
        for (ptrdiff_t i = 0; i < list->count; i++) sum += list->estimates[i];
        float mean = nextafterf(sum / list->count, -INFINITY);
        if (mean > list->floor) list->floor = mean;
        else list->count = SHORTLIST - CHUNK;
    }
}

KERNEL void sift(Shortlist *list, float *estimates, ptrdiff_t count, ptrdiff_t first) {
    count = pad(estimates, count, BINS);
    Floats highest = all(-INFINITY), lowest_peak = all(INFINITY);
    for (int bin = 0; bin < BINS; bin += LANES) {
        Floats peak = load(estimates + bin);
        for (ptrdiff_t i = BINS + bin; i < count; i += BINS) peak = larger(peak, load(estimates + i));
        highest = larger(highest, peak);
        store(list->peaks + bin, peak = larger(peak, load(list->peaks + bin)));
        lowest_peak = -larger(-lowest_peak, -peak);
    }
    if (!positive_lanes(highest - list->floor)) return;
    list->floor = MAX(list->floor, nextafterf(-largest_of(-lowest_peak), -INFINITY));
    if (list->count > SHORTLIST - CHUNK) make_room(list);
    for (ptrdiff_t start = 0; start < count; start += 64)
        for (uint64_t bits = above(estimates + start, 64, list->floor); bits; bits &= bits - 1) {
            ptrdiff_t i = start + __builtin_ctzll(bits);
            list->estimates[list->count] = estimates[i];
            list->tokens[list->count++] = first + i;
        }
}

/* Ranks the exact logits of a row's shortlist and hints. `r` counts within the block. */
KERNEL void rescore(const Screen *screen, Workspace *work, ptrdiff_t r, const int32_t *hints, ptrdiff_t hint_count) {
    enum { AHEAD = 6 }; /* tokens: their weights lie far apart, where the processor cannot foresee them */
    Shortlist *list = work->shortlists + r;
    const Block *block = work->block;
    ptrdiff_t count = 0;
    drop_below_floor(list);
    for (ptrdiff_t i = 0; i < list->count + hint_count; i++) {
        int32_t token = i < list->count ? list->tokens[i] : hints[i - list->count];
        if (!work->is_listed[token]) work->is_listed[work->listed[count++] = token] = true;
    }
    for (ptrdiff_t first = 0; first < count; first += CHUNK) {
        for (ptrdiff_t i = first; i < MIN(count, first + CHUNK); i++) {
            const void *later = record(screen->outputs, work->listed[MIN(i + AHEAD, count - 1)]);
            for (ptrdiff_t offset = 0; offset < screen->outputs.size + 63; offset += 64) prefetch(later, offset);
            const OutputRow *output = record(screen->outputs, work->listed[i]);
            float product = multiply_row(block->bytes + r * block->width, output->weights, block->width);
            work->logits[i - first] =
                product * output->scale * block->steps[r] + output->sum * block->lows[r] + output->bias;
            work->is_listed[work->listed[i]] = false;
        }
        rank(work->rankings + r, work->logits, MIN(CHUNK, count - first), work->listed + first, 0);
    }
}

/* Turns a row's ranking into log-probabilities, and scores its wanted tokens by the same total. */
KERNEL void conclude(const Predict *op, Workspace *work, ptrdiff_t r, ptrdiff_t row) {
    Ranking best = work->rankings[r];
    float log_total = best.logits[0] + logf(best.total);
    for (ptrdiff_t i = 0; i < best.count; i++) best.logits[i] -= log_total;
    for (ptrdiff_t i = row * op->wanted.width; i < (row + 1) * op->wanted.width; i++) {
        int32_t token = op->wanted.tokens[i];
        write_tile(work->block, r, 1, record(op->dense, token / PANEL), (Prefetch){0}, work->logits, 0, false);
        op->wanted.scores[i] = MIN(0, work->logits[token % PANEL] - log_total);
    }
}

KERNEL void predict_block(const Predict *op, Workspace *work, ptrdiff_t first) {
    const Screen *screen = op->screen.sketch.values ? &op->screen : NULL;
    quantise(block_of(op->x, first), op->norm, work->block);
    if (screen) quantise(block_of(screen->sketch, first), (Norm){0}, work->sketch);
    ptrdiff_t rows = work->block->count, width = op->best.width;
    for (ptrdiff_t r = 0; r < rows; r++) {
        Ranking best = {op->best.scores + (first + r) * width, 0, op->best.tokens + (first + r) * width, width};
        for (ptrdiff_t i = 0; i < width; i++) best.logits[i] = -INFINITY, best.tokens[i] = 0;
        work->rankings[r] = best;
        if (!screen) continue;
        work->shortlists[r].floor = -INFINITY, work->shortlists[r].count = 0;
        for (int bin = 0; bin < BINS; bin++) work->shortlists[r].peaks[bin] = -INFINITY;
    }
    for (ptrdiff_t token = 0; token < op->vocabulary_size; token += CHUNK) {
        ptrdiff_t count = MIN(CHUNK, op->vocabulary_size - token);
        Packed table = screen ? screen->coarse : op->dense;
        Packed panels = {record(table, token / PANEL), (count + PANEL - 1) / PANEL, table.size};
        multiply(screen ? work->sketch : work->block, panels, work->logits, STRIDE, false);
        for (ptrdiff_t r = 0; r < rows; r++)
            if (screen) sift(work->shortlists + r, work->logits + r * STRIDE, count, token);
            else rank(work->rankings + r, work->logits + r * STRIDE, count, NULL, token);
    }
    for (ptrdiff_t r = 0, row = first; r < rows; r++, row++) {
        if (screen) rescore(screen, work, r, screen->hints.items + screen->hints.starts[row], screen->hints.lengths[row]);
        conclude(op, work, r, row);
    }
}

KERNEL bool predict(Predict op) {
    ptrdiff_t rows = MAX(1, MIN(BLOCK, op.x.count));
    Workspace work = {.block = new_block(op.x), .logits = malloc(rows * STRIDE * sizeof(float))};
    bool allocated = work.block && work.logits;
    if (op.screen.sketch.values) {
        work.sketch = new_block(op.screen.sketch);
        work.shortlists = malloc(rows * sizeof(Shortlist));
        work.is_listed = calloc(op.vocabulary_size, 1);
        work.listed = malloc((SHORTLIST + op.screen.hints.longest) * sizeof(int32_t));
        allocated = allocated && work.sketch && work.shortlists && work.is_listed && work.listed;
    }
    for (ptrdiff_t first = 0; allocated && first < op.x.count; first += BLOCK) predict_block(&op, &work, first);
    free(work.block), free(work.logits), free(work.sketch), free(work.shortlists), free(work.is_listed), free(work.listed);
    return allocated;
}
