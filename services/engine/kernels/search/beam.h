/* One sentence's beam search with recombination. It sees tokens and scores, never a model or Python.

   It must decide exactly as search/beam.py does, which explains the algorithm; tests compare the two. */
#pragma once

#include <math.h>
#include <stdlib.h>

#include "../kernels.h"

enum { NONE = -1 }; /* in place of a hypothesis or a node */

typedef struct {
    int beam_size, suffix_length, length_threshold, length_limit, start_token, end_token;
    double gap, local_gap, length_reward, length_exponent;
} Settings;

/* Hypotheses name each other by their place in the beam's `tree`. */
typedef struct {
    double score;
    int32_t token, length, parent;
    int32_t survivor; /* the hypothesis that absorbed it, if it was merged */
    int32_t node;     /* where its last token's keys and values are, once a step has read that token */
} Hypothesis;

typedef struct {
    Settings settings;
    Hypothesis *tree; /* all that ever survived or were merged, in that order; the first is the empty one */
    ptrdiff_t count, room;
    int32_t *live, *finished, *survivors; /* each has room for `beam_size`; the finished are best first */
    ptrdiff_t live_count, finished_count;
} Beam;

static bool start_beam(Beam *beam, Settings settings) {
    int32_t *places = calloc(3 * settings.beam_size, sizeof(int32_t));
    *beam = (Beam){settings, malloc(sizeof(Hypothesis)), .count = 1, .room = 1, .live = places, .live_count = 1};
    if (!beam->tree || !places) return false;
    beam->finished = places + settings.beam_size, beam->survivors = places + 2 * settings.beam_size;
    beam->tree[0] = (Hypothesis){0, settings.start_token, 0, NONE, NONE, NONE};
    return true;
}

static void free_beam(Beam *beam) { free(beam->tree), free(beam->live); }

static bool make_room(Beam *beam, ptrdiff_t more) {
    if (beam->count + more <= beam->room) return true;
    ptrdiff_t room = 2 * (beam->count + more);
    Hypothesis *tree = room <= INT32_MAX ? realloc(beam->tree, room * sizeof(Hypothesis)) : NULL;
    if (tree) beam->tree = tree, beam->room = room;
    return tree;
}

static double rank_of(const Beam *beam, int32_t index) {
    return beam->tree[index].score / pow(beam->tree[index].length, beam->settings.length_exponent);
}

/* Until it is sorted, a candidate's `node` is its place, so that equal scores keep their order. */
static int best_first(const void *one, const void *other) {
    const Hypothesis *a = one, *b = other;
    return a->score > b->score ? -1 : a->score < b->score ? 1 : a->node - b->node;
}

/* Writes the extensions that pass both pruners just past the tree's end, best first, and returns how many. */
static ptrdiff_t find_candidates(Beam *beam, Scored best) {
    Settings settings = beam->settings;
    Hypothesis *candidates = beam->tree + beam->count;
    int32_t count = 0;
    for (ptrdiff_t r = 0; r < beam->live_count; r++) {
        Hypothesis parent = beam->tree[beam->live[r]];
        const float *scores = best.scores + r * best.width;
        for (ptrdiff_t i = 0; i < MIN(best.width, settings.beam_size); i++) {
            if (!(scores[i] >= scores[0] - settings.local_gap && isfinite(scores[i]))) continue;
            int32_t token = best.tokens[r * best.width + i];
            double score = parent.score + scores[i];
            candidates[count] = (Hypothesis){score, token, parent.length + 1, beam->live[r], NONE, count};
            count++;
        }
    }
    if (!count) return 0; /* the model gave no numbers */
    qsort(candidates, count, sizeof(Hypothesis), best_first);
    double leader = candidates[0].score;
    if (beam->finished_count) /* the best competes as if it had gone on and kept its rank */
        leader = fmax(leader, rank_of(beam, beam->finished[0]) * pow(candidates[0].length, settings.length_exponent));
    while (count && candidates[count - 1].score < leader - settings.gap) count--;
    return count;
}

static bool end_alike(const Beam *beam, int32_t one, int32_t other) {
    const Hypothesis *tree = beam->tree;
    for (int i = 0; i < beam->settings.suffix_length && one != other; i++) {
        if (!one || !other || tree[one].token != tree[other].token) return false;
        one = tree[one].parent, other = tree[other].parent;
    }
    return true;
}

/* The best of this step's survivors and their nearest ancestors that ends like the candidate and outscores it. */
static int32_t find_absorber(const Beam *beam, int32_t candidate, ptrdiff_t survivor_count) {
    int32_t absorber = NONE;
    double best = beam->tree[candidate].score;
    for (ptrdiff_t s = 0; s < survivor_count && beam->settings.suffix_length; s++) {
        int32_t state = beam->survivors[s];
        for (int distance = 0; distance < beam->settings.length_threshold && state != NONE; distance++) {
            double score = beam->tree[state].score - distance * beam->settings.length_reward;
            if (score > best && end_alike(beam, candidate, state)) absorber = state, best = score;
            state = beam->tree[state].parent;
        }
    }
    return absorber;
}

/* Takes candidates into the tree until the beam is full of survivors, and returns how many those are. */
static ptrdiff_t recombine(Beam *beam, ptrdiff_t candidate_count) {
    ptrdiff_t count = 0;
    for (; candidate_count && count < beam->settings.beam_size - beam->finished_count; candidate_count--) {
        int32_t index = beam->count++;
        beam->tree[index].node = NONE;
        beam->tree[index].survivor = find_absorber(beam, index, count);
        if (beam->tree[index].survivor == NONE) beam->survivors[count++] = index;
    }
    return count;
}

static void finish(Beam *beam, int32_t index) {
    ptrdiff_t place = beam->finished_count++;
    for (; place && rank_of(beam, beam->finished[place - 1]) < rank_of(beam, index); place--)
        beam->finished[place] = beam->finished[place - 1];
    beam->finished[place] = index;
}

/* Takes a row of `best` for each live hypothesis, in order. Returns false when out of memory. */
static bool advance(Beam *beam, Scored best) {
    if (!make_room(beam, beam->live_count * beam->settings.beam_size)) return false;
    ptrdiff_t survivor_count = recombine(beam, find_candidates(beam, best));
    beam->live_count = 0;
    for (ptrdiff_t s = 0; s < survivor_count; s++) {
        int32_t index = beam->survivors[s];
        if (beam->tree[index].token == beam->settings.end_token) finish(beam, index);
        else if (beam->tree[index].length < beam->settings.length_limit) beam->live[beam->live_count++] = index;
    }
    return true;
}
