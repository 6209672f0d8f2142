/* What the binding (module.c) and the instruction sets (avx2.c, portable.c) share.

   Kernels trust their arguments, which the binding has checked, and never call Python. A row's
   result never depends on the other rows. Those that return a bool return false when out of memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PANEL = 16,     /* outputs that are packed together */
    ALIGNMENT = 16, /* the width of a row, and of an attention head, is a multiple of this */
};

typedef struct {
    float *values;
    ptrdiff_t count, width, stride;
} Rows;

/* PANEL outputs of a linear layer, as `Int8Backend.pack_dense` lays them out. */
typedef struct {
    float scales[PANEL];
    float sums[PANEL]; /* of each output's scaled weights */
    int8_t weights[];  /* [inputs / 4][PANEL][4] */
} Panel;

typedef struct {
    const char *panels;
    ptrdiff_t count, panel_bytes;
    const float *gain; /* of the RMS norm that comes first, or NULL for none */
    float epsilon;
} Dense;

/* What one input adds to every output, as `Int8Backend.pack_sparse` lays it out. */
typedef struct {
    float scale;
    int8_t weights[];
} SparseRow;

/* A node is one token's keys and then its values, `width` of each, two bfloat16 to a word. */
typedef struct {
    uint32_t *words;
    ptrdiff_t width;
} Memory;

/* Row r attends to nodes[starts[r] .. starts[r] + lengths[r]), among which it stands at positions[r]. */
typedef struct {
    const int32_t *nodes, *starts, *lengths, *positions;
    ptrdiff_t longest, heads;
    const float *bias; /* [heads][2 * reach + 1], by distance from the row; or NULL for none */
    ptrdiff_t reach;
    float *weights; /* [rows][heads][longest], to be filled; or NULL */
} Attention;

typedef struct {
    const char *name;
    bool (*is_supported)(void);
    bool (*linear)(Rows x, Dense dense, Rows out, bool add);
    bool (*predict)(Rows x, Dense dense, ptrdiff_t vocabulary_size, Rows scores, int32_t *tokens);
    bool (*add_rectified)(Rows x, const char *sparse, Rows out);
    void (*remember)(Rows x, Memory memory, const int32_t *nodes);
    bool (*attend)(Rows queries, Memory memory, Attention attention, Rows out);
} Kernels;

extern const Kernels portable_kernels;
#ifdef __x86_64__
extern const Kernels avx2_kernels;
#endif
