/* The decoding loop: lay out a row for each live hypothesis, run the decoder, advance the beams, and again.

   The decoder is a pass that Python has built over the arrays of a `Step`, with room for the most rows that the batch
   can have. So the loop knows nothing of the model. It never calls Python. */
#pragma once

#include <string.h>
#include <time.h>

#include "../indices.h"
#include "beam.h"

typedef struct {
    int32_t *items;
    ptrdiff_t count;
} List;

typedef struct {
    Beam beam;
    List source_nodes, hints;
} Sentence;

/* The `Step` of transformer.py, and where the pass leaves its predictions. Each has room for `rows`. */
typedef struct {
    ptrdiff_t rows;
    int32_t *tokens, *nodes;
    Spans target, source, hints;
    Scored best;
} Step;

typedef struct {
    Pass decoder;
    Step step;
    Sentence **sentences;
    ptrdiff_t sentence_count;
    List free_nodes; /* taken from the end */
} Decoding;

static ptrdiff_t end_of_rows(Spans spans, ptrdiff_t rows) {
    return rows ? spans.starts[rows - 1] + spans.lengths[rows - 1] : 0;
}

/* Gives a row `length` items after those of the rows before. Returns them, or NULL if there is no room. */
static int32_t *add_span(Spans spans, ptrdiff_t row, ptrdiff_t length) {
    ptrdiff_t start = end_of_rows(spans, row);
    if (start < 0 || length > MIN(spans.item_count, INT32_MAX) - start) return NULL;
    spans.starts[row] = start, spans.lengths[row] = length, spans.positions[row] = length - 1;
    return spans.items + start;
}

/* Gives `count` rows from `first` on one shared copy of a list. */
static bool share_span(Spans spans, ptrdiff_t first, ptrdiff_t count, List list) {
    int32_t *items = add_span(spans, first, list.count);
    if (!items) return false;
    memcpy(items, list.items, list.count * sizeof(int32_t));
    for (ptrdiff_t r = first + 1; r < first + count; r++)
        spans.starts[r] = spans.starts[first], spans.lengths[r] = list.count, spans.positions[r] = list.count - 1;
    return true;
}

/* Lays out a sentence's live hypotheses from `row` on, and gives each a node. Returns false if there is no room. */
static bool add_rows(Step step, ptrdiff_t row, Sentence *sentence, List *free_nodes) {
    Beam *beam = &sentence->beam;
    if (row + beam->live_count > step.rows) return false;
    if (!share_span(step.source, row, beam->live_count, sentence->source_nodes)) return false;
    if (!share_span(step.hints, row, beam->live_count, sentence->hints)) return false;
    for (ptrdiff_t i = 0; i < beam->live_count; i++, row++) {
        Hypothesis *hypothesis = beam->tree + beam->live[i];
        int32_t *path = add_span(step.target, row, hypothesis->length + 1);
        if (!path) return false;
        step.tokens[row] = hypothesis->token;
        step.nodes[row] = hypothesis->node = free_nodes->items[--free_nodes->count];
        for (int32_t state = beam->live[i]; state != NONE; state = beam->tree[state].parent)
            path[beam->tree[state].length] = beam->tree[state].node;
    }
    return true;
}

/* Extends all `rows` live hypotheses by one token. Returns what went wrong, or NULL. */
static const char *take_step(Decoding *decoding, ptrdiff_t rows) {
    Sentence **sentences = decoding->sentences;
    for (ptrdiff_t s = 0, row = 0; s < decoding->sentence_count; row += sentences[s++]->beam.live_count)
        if (sentences[s]->beam.live_count && !add_rows(decoding->step, row, sentences[s], &decoding->free_nodes))
            return "the step has too little room";
    for (ptrdiff_t i = 0; i < decoding->decoder.count; i++) decoding->decoder.operations[i].rows.count = rows;
    const char *problem = check_and_run(decoding->decoder);
    Scored best = decoding->step.best;
    for (ptrdiff_t s = 0; s < decoding->sentence_count && !problem; s++) {
        ptrdiff_t used = sentences[s]->beam.live_count * best.width;
        if (!advance(&sentences[s]->beam, best)) problem = OUT_OF_MEMORY;
        best.scores += used, best.tokens += used;
    }
    return problem;
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

/* Takes steps until every search has ended, the free nodes run out, or a step ends after `seconds` of CPU time. */
static const char *decode_for(Decoding *decoding, double seconds) {
    double deadline = cpu_seconds() + seconds;
    do {
        ptrdiff_t rows = 0;
        for (ptrdiff_t s = 0; s < decoding->sentence_count; s++) rows += decoding->sentences[s]->beam.live_count;
        if (!rows || rows > decoding->free_nodes.count) break;
        const char *problem = take_step(decoding, rows);
        if (problem) return problem;
    } while (cpu_seconds() < deadline);
    return NULL;
}
