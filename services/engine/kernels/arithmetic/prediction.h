/* The output layer, log-softmax and top-k in one pass, so that whole rows of logits never reach memory.

   With a screen, only some tokens get exact logits, and the softmax is over those. A row's hints come first. Unless
   the best of them is certain enough, a pass over cheap estimates of all the logits singles out some candidates too. */

enum {
    CHUNK = 256,            /* logits a row that are held at once: few enough to stay in the second-level cache */
    STRIDE = CHUNK + PANEL, /* so that rows fall in different cache sets */
    BINS = 64,
    CANDIDATES = 1024,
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
    float estimates[CANDIDATES];
    int32_t tokens[CANDIDATES];
} Candidates;

typedef struct {
    Block *block, *sketch;
    float *logits;
    Candidates *candidates;
    Rows hint_logits;
    uint8_t *is_hint; /* for each token; all zero between rows */
    Ranking rankings[BLOCK];
} Workspace;

/* Logit i is that of tokens[i], or without `tokens`, of first + i. */
KERNEL void rank(Ranking *best, float *logits, ptrdiff_t count, const int32_t *tokens, ptrdiff_t first) {
    count = pad(logits, count, LANES);
    float peak = peak_of(logits, count), old_peak = best->logits[0];
    ptrdiff_t last = best->count - 1;
    for (ptrdiff_t i = 0; i < count && peak > best->logits[last]; i++) {
        if (i % LANES == 0 && !positive_lanes(load(logits + i) - best->logits[last])) i += LANES - 1;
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

INLINE void drop_below_floor(Candidates *list) {
    ptrdiff_t kept = 0;
    for (ptrdiff_t i = 0; i < list->count; i++) {
        float estimate = list->estimates[i];
        list->estimates[kept] = estimate, list->tokens[kept] = list->tokens[i];
        kept += estimate > list->floor;
    }
    list->count = kept;
}

/* Where the floor leaves too many, the worse go: those under the mean, or if all are equal, the later ones. */
KERNEL void make_room(Candidates *list) {
    for (drop_below_floor(list); list->count > CANDIDATES - CHUNK; drop_below_floor(list)) {
        double sum = 0;
        for (ptrdiff_t i = 0; i < list->count; i++) sum += list->estimates[i];
        float mean = nextafterf(sum / list->count, -INFINITY);
        if (mean > list->floor) list->floor = mean;
        else list->count = CANDIDATES - CHUNK;
    }
}

KERNEL void sift(Candidates *list, float *estimates, ptrdiff_t count, ptrdiff_t first) {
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
    if (list->count > CANDIDATES - CHUNK) make_room(list);
    for (ptrdiff_t start = 0; start < count; start += 64)
        for (uint64_t bits = above(estimates + start, 64, list->floor); bits; bits &= bits - 1) {
            ptrdiff_t i = start + __builtin_ctzll(bits);
            list->estimates[list->count] = estimates[i];
            list->tokens[list->count++] = first + i;
        }
}

/* The exact logits of the first LANES of `count` tokens for the block's row r, whose width is `width`. */
INLINE Floats score_at_width(const Block *block, ptrdiff_t r, Packed outputs, const int32_t *tokens, ptrdiff_t count,
                             ptrdiff_t width) {
    enum { AHEAD = 16 }; /* tokens: their weights lie far apart, where the processor cannot foresee them */
    Floats terms[LANES];
    for (int i = 0; i < LANES; i++) {
        const void *later = record(outputs, tokens[MIN(i + AHEAD, count - 1)]);
        for (ptrdiff_t offset = 0; offset <= width; offset += 64) prefetch(later, offset);
        const OutputRow *output = record(outputs, tokens[MIN(i, count - 1)]);
        Ints products = multiply_row(block->bytes + r * width, output->weights, width);
        terms[i] = __builtin_convertvector(products, Floats) * (output->scale * block->steps[r]) +
                   (output->sum * block->lows[r] + output->bias) * (1.f / LANES);
    }
    return sums_of(terms);
}

/* The commonest width is a constant, which lets the row stay in registers. */
KERNEL Floats score_tokens(const Block *block, ptrdiff_t r, Packed outputs, const int32_t *tokens, ptrdiff_t count) {
    if (block->width == 256) return score_at_width(block, r, outputs, tokens, count, 256);
    return score_at_width(block, r, outputs, tokens, count, block->width);
}

/* The rows go through the vocabulary together, so that a hint which several share is fetched once. */
KERNEL void rank_hints(const Screen *screen, Workspace *work, ptrdiff_t first) {
    enum { STRETCH = 1024 }; /* tokens */
    Spans hints = screen->hints;
    ptrdiff_t done[BLOCK] = {0}, rows = work->block->count;
    for (ptrdiff_t end = STRETCH; end < screen->outputs.count + STRETCH; end += STRETCH)
        for (ptrdiff_t r = 0; r < rows; r++) {
            const int32_t *tokens = hints.items + hints.starts[first + r];
            float *logits = row_of(work->hint_logits, r);
            ptrdiff_t count = hints.lengths[first + r], i = done[r];
            for (; i < count && tokens[i] < end; i += LANES)
                store(logits + i, score_tokens(work->block, r, screen->outputs, tokens + i, count - i));
            done[r] = i;
        }
    for (ptrdiff_t r = 0, row = first; r < rows; r++, row++)
        rank(work->rankings + r, row_of(work->hint_logits, r), hints.lengths[row], hints.items + hints.starts[row], 0);
}

/* Adds to the ranking of the block's row r those of its candidates that are not hints. */
KERNEL void rank_candidates(const Screen *screen, Workspace *work, ptrdiff_t r, ptrdiff_t row, Candidates *list) {
    const int32_t *hints = screen->hints.items + screen->hints.starts[row];
    ptrdiff_t count = 0, hint_count = screen->hints.lengths[row];
    for (ptrdiff_t i = 0; i < hint_count; i++) work->is_hint[hints[i]] = true;
    for (ptrdiff_t i = 0; i < list->count; i++) count += !work->is_hint[list->tokens[count] = list->tokens[i]];
    for (ptrdiff_t i = 0; i < hint_count; i++) work->is_hint[hints[i]] = false;
    for (ptrdiff_t i = 0; i < count; i += LANES)
        store(list->estimates + i, score_tokens(work->block, r, screen->outputs, list->tokens + i, count - i));
    if (count) rank(work->rankings + r, list->estimates, count, list->tokens, 0);
}

/* Fills `work->logits` with the products of a block and the CHUNK outputs from `token` on, and returns how many. */
INLINE ptrdiff_t multiply_chunk(const Predict *op, Workspace *work, const Block *block, Packed table, ptrdiff_t token) {
    ptrdiff_t count = MIN(CHUNK, op->vocabulary_size - token);
    Packed panels = {record(table, token / PANEL), (count + PANEL - 1) / PANEL, table.size};
    multiply(block, panels, work->logits, STRIDE, false);
    return count;
}

KERNEL void rank_all(const Predict *op, Workspace *work) {
    for (ptrdiff_t token = 0; token < op->vocabulary_size; token += CHUNK) {
        ptrdiff_t count = multiply_chunk(op, work, work->block, op->dense, token);
        for (ptrdiff_t r = 0; r < work->block->count; r++)
            rank(work->rankings + r, work->logits + r * STRIDE, count, NULL, token);
    }
}

/* The block starts at row `first`. */
KERNEL void rank_screened(const Predict *op, Workspace *work, ptrdiff_t first) {
    const Screen *screen = &op->screen;
    Block *sketch = work->sketch;
    ptrdiff_t unsure[BLOCK]; /* the block's row for each of the sketch's */
    sketch->count = 0;
    rank_hints(screen, work, first);
    for (ptrdiff_t r = 0; r < work->block->count; r++) {
        float total = work->rankings[r].total; /* the inverse of the best token's probability */
        if (total > 0 && total * screen->certainty < 1) continue;
        Candidates *list = work->candidates + sketch->count;
        list->floor = -INFINITY, list->count = 0;
        for (int bin = 0; bin < BINS; bin++) list->peaks[bin] = -INFINITY;
        unsure[sketch->count] = r;
        quantise_row(row_of(screen->sketch, first + r), (Norm){0}, sketch);
    }
    for (ptrdiff_t token = 0; sketch->count && token < op->vocabulary_size; token += CHUNK) {
        ptrdiff_t count = multiply_chunk(op, work, sketch, screen->coarse, token);
        for (ptrdiff_t s = 0; s < sketch->count; s++)
            sift(work->candidates + s, work->logits + s * STRIDE, count, token);
    }
    for (ptrdiff_t s = 0; s < sketch->count; s++) {
        drop_below_floor(work->candidates + s);
        rank_candidates(screen, work, unsure[s], first + unsure[s], work->candidates + s);
    }
}

/* The exact logit of one token for the block's row r. A screened model's `dense` is never read, so stays on disk. */
INLINE float logit_of(const Predict *op, Workspace *work, ptrdiff_t r, int32_t token) {
    if (op->screen.sketch.values) return score_tokens(work->block, r, op->screen.outputs, &token, 1)[0];
    write_tile(work->block, r, 1, record(op->dense, token / PANEL), (Prefetch){0}, work->logits, 0, false);
    return work->logits[token % PANEL];
}

/* Turns a row's ranking into log-probabilities, and scores its wanted tokens by the same total. */
KERNEL void conclude(const Predict *op, Workspace *work, ptrdiff_t r, ptrdiff_t row) {
    Ranking best = work->rankings[r];
    float log_total = best.logits[0] + logf(best.total);
    for (ptrdiff_t i = 0; i < best.count; i++) best.logits[i] -= log_total;
    for (ptrdiff_t i = row * op->wanted.width; i < (row + 1) * op->wanted.width; i++) {
        float score = logit_of(op, work, r, op->wanted.tokens[i]) - log_total;
        op->wanted.scores[i] = MIN(0, score);
    }
}

KERNEL void predict_block(const Predict *op, Workspace *work, ptrdiff_t first) {
    ptrdiff_t rows = block_of(op->x, first).count, width = op->best.width;
    work->block->count = 0;
    for (ptrdiff_t r = 0; r < rows; r++) {
        quantise_row(row_of(op->x, first + r), op->norm, work->block);
        Ranking best = {op->best.scores + (first + r) * width, 0, op->best.tokens + (first + r) * width, width};
        for (ptrdiff_t i = 0; i < width; i++) best.logits[i] = -INFINITY, best.tokens[i] = 0;
        work->rankings[r] = best;
    }
    if (op->screen.sketch.values) rank_screened(op, work, first);
    else rank_all(op, work);
    for (ptrdiff_t r = 0; r < rows; r++) conclude(op, work, r, first + r);
}

KERNEL bool predict(Predict op) {
    ptrdiff_t rows = MAX(1, MIN(BLOCK, op.x.count));
    Workspace work = {.block = new_block(op.x, false), .logits = malloc(rows * STRIDE * sizeof(float))};
    bool allocated = work.block && work.logits;
    if (op.screen.sketch.values) {
        work.sketch = new_block(op.screen.sketch, true);
        work.candidates = malloc(rows * sizeof(Candidates));
        work.is_hint = calloc(op.vocabulary_size, 1);
        work.hint_logits.stride = longest_of(op.screen.hints, op.x.count) + LANES;
        work.hint_logits.values = malloc(rows * work.hint_logits.stride * sizeof(float));
        allocated = allocated && work.sketch && work.candidates && work.is_hint && work.hint_logits.values;
    }
    for (ptrdiff_t first = 0; allocated && first < op.x.count; first += BLOCK) predict_block(&op, &work, first);
    free(work.block), free(work.logits), free(work.sketch), free(work.candidates);
    free(work.is_hint), free(work.hint_logits.values);
    return allocated;
}
