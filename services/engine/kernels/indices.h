/* Checks the tokens, nodes and spans that an operation is about to follow.

   They change at every step of a search, so these checks need no Python. Each returns what is wrong, or NULL. */
#pragma once

#include "kernels.h"

static const char *check_below(const int32_t *indices, ptrdiff_t count, ptrdiff_t limit) {
    uint32_t bound = MIN(limit, INT32_MAX), is_outside = false; /* as unsigned, a negative index is outside too */
    for (ptrdiff_t i = 0; i < count; i++) is_outside |= (uint32_t)indices[i] >= bound;
    return is_outside ? "a node, a token or a position is out of range" : NULL;
}

static const char *check_spans(Spans spans, ptrdiff_t rows, ptrdiff_t limit) {
    ptrdiff_t used = 0;
    for (ptrdiff_t r = 0; r < rows; r++) {
        ptrdiff_t start = spans.starts[r], length = spans.lengths[r];
        if (start < 0 || length <= 0 || length > spans.item_count - start) return "a span is outside its items";
        used = MAX(used, start + length);
    }
    return check_below(spans.items, used, limit);
}

static const char *check_embed(Embed op) {
    const char *problem = check_below(op.tokens, op.out.count, op.table.count);
    return problem || !op.by_position.values ? problem : check_below(op.positions, op.out.count, op.by_position.count);
}

static const char *check_recur(Recur op) {
    for (ptrdiff_t r = 0; r < op.x.count; r++)
        if (op.spans.positions[r] < 0 || op.spans.positions[r] >= op.spans.lengths[r])
            return "a row is outside its span";
    return check_spans(op.spans, op.x.count, op.memory.count);
}

static const char *check_attend(Attend op) {
    if (op.weights.values && op.weights.width != op.heads * longest_of(op.spans, op.queries.count))
        return "the weights have the wrong shape";
    return check_spans(op.spans, op.queries.count, op.memory.count);
}

static const char *check_predict(Predict op) {
    const char *problem = check_below(op.wanted.tokens, op.x.count * op.wanted.width, op.vocabulary_size);
    return problem || !op.screen.sketch.values ? problem : check_spans(op.screen.hints, op.x.count, op.vocabulary_size);
}

static const char *check_indices(const Operation *op) {
    switch (op->kind) {
    case EMBED: return check_embed(op->embed);
    case RECUR: return check_recur(op->recur);
    case ATTEND: return check_attend(op->attend);
    case PREDICT: return check_predict(op->predict);
    case STORE_KEYS_VALUES:
        return check_below(op->store_keys_values.nodes, op->rows.count, op->store_keys_values.memory.count);
    case LINEAR:
    case ADD_RECTIFIED:
    case ACTIVATE:
    case NORMALISE: return NULL;
    }
    __builtin_unreachable();
}

/* A forward pass. */
typedef struct {
    const Kernels *kernels;
    Operation *operations;
    ptrdiff_t count;
} Pass;

static const char OUT_OF_MEMORY[] = "out of memory";

/* Runs every operation, or if any has a bad index, none. */
static const char *check_and_run(Pass pass) {
    for (ptrdiff_t i = 0; i < pass.count; i++) {
        const char *problem = check_indices(pass.operations + i);
        if (problem) return problem;
    }
    for (ptrdiff_t i = 0; i < pass.count; i++)
        if (!pass.kernels->run(pass.operations + i)) return OUT_OF_MEMORY;
    return NULL;
}
