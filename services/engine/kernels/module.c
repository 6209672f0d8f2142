/* jethro_engine._kernels: checks every type, size and index, then runs a kernel without the GIL.
   _kernels.pyi describes the functions. */
#include <Python.h>
#include <string.h>

#include "kernels.h"

enum { VERSION = 2 }; /* of the arguments and layouts; int8.py has the same number */

static const Kernels *const FASTEST_FIRST[] = {
#ifdef __x86_64__
    &avx2_kernels,
#endif
    &portable_kernels,
    NULL,
};

/* One call's arguments. After the first bad one, the readers below do nothing and return zeros. */
typedef struct {
    Py_buffer views[9];
    int count;
    bool failed;
} Call;

typedef struct {
    void *items;
    ptrdiff_t count, width, stride;
} Array;

enum { READ = 0, WRITE = 1, STRIDED = 2 };

static bool require(Call *call, bool condition, const char *message) {
    if (!call->failed && !condition) {
        PyErr_SetString(PyExc_ValueError, message);
        call->failed = true;
    }
    return !call->failed;
}

static PyObject *finish(Call *call, bool had_memory) {
    while (call->count) PyBuffer_Release(&call->views[--call->count]);
    if (call->failed) return NULL;
    return had_memory ? Py_NewRef(Py_None) : PyErr_NoMemory();
}

/* Evaluates a kernel's call unless an argument was bad, and returns from the function. */
#define RUN(call, kernel)                      \
    bool had_memory = true;                    \
    if (!(call).failed) {                      \
        Py_BEGIN_ALLOW_THREADS                 \
        had_memory = (kernel);                 \
        Py_END_ALLOW_THREADS                   \
    }                                          \
    return finish(&(call), had_memory)

static const Kernels *read_kernels(Call *call, const char *name) {
    for (const Kernels *const *kernels = FASTEST_FIRST; *kernels; kernels++)
        if (!strcmp((*kernels)->name, name) && (*kernels)->is_supported()) return *kernels;
    require(call, false, "this processor lacks the instruction set");
    return NULL;
}

/* A vector is read as a matrix of one column. `format` is a code of the struct module. */
static Array read_array(Call *call, PyObject *object, const char *format, int dimensions, int access) {
    Py_buffer *view = &call->views[call->count];
    if (call->failed || PyObject_GetBuffer(object, view, access & WRITE ? PyBUF_RECORDS : PyBUF_RECORDS_RO)) {
        call->failed = true;
        return (Array){0};
    }
    call->count++;
    if (!require(call, view->ndim == dimensions && !strcmp(view->format, format), "an array has the wrong type"))
        return (Array){0};
    ptrdiff_t size = view->itemsize;
    Array array = {view->buf, view->shape[0], dimensions == 2 ? view->shape[1] : 1, view->strides[0] / size};
    bool has_whole_rows = dimensions == 2 && view->strides[1] == size && view->strides[0] % size == 0;
    require(call, PyBuffer_IsContiguous(view, 'C') || (access & STRIDED && has_whole_rows), "an array has gaps");
    require(call, (uintptr_t)view->buf % 4 == 0, "an array is not aligned");
    return array;
}

static Rows read_rows(Call *call, PyObject *object, int access) {
    Array array = read_array(call, object, "f", 2, access | STRIDED);
    require(call, array.width && array.width % ALIGNMENT == 0, "a width is not a multiple of ALIGNMENT");
    return (Rows){array.items, array.count, array.width, array.stride};
}

static const int32_t *read_row_numbers(Call *call, PyObject *object, Rows rows) {
    Array array = read_array(call, object, "i", 1, READ);
    require(call, array.count == rows.count, "expected one number a row");
    return array.items;
}

static Dense read_dense(Call *call, PyObject *packed, PyObject *gain, float epsilon, Rows x) {
    Array panels = read_array(call, packed, "B", 2, READ);
    require(call, panels.width == (ptrdiff_t)sizeof(Panel) + PANEL * x.width, "the weights do not fit the input");
    Array gains = gain == Py_None ? (Array){.count = x.width} : read_array(call, gain, "f", 1, READ);
    require(call, gains.count == x.width, "the gain does not fit the input");
    return (Dense){panels.items, panels.count, panels.width, gains.items, epsilon};
}

static Memory read_memory(Call *call, PyObject *object, int access, const int32_t *nodes, ptrdiff_t node_count) {
    Array memory = read_array(call, object, "I", 2, access);
    for (ptrdiff_t i = 0; i < node_count && !call->failed; i++)
        require(call, 0 <= nodes[i] && nodes[i] < memory.count, "a node is outside the memory");
    return (Memory){memory.items, memory.width};
}

static PyObject *linear(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *x_, *packed, *gain, *out_;
    float epsilon;
    int add;
    if (!PyArg_ParseTuple(arguments, "sOOOfOp", &name, &x_, &packed, &gain, &epsilon, &out_, &add)) return NULL;
    Call call = {0};
    const Kernels *kernels = read_kernels(&call, name);
    Rows x = read_rows(&call, x_, READ), out = read_rows(&call, out_, WRITE);
    Dense dense = read_dense(&call, packed, gain, epsilon, x);
    require(&call, out.count == x.count && out.width == dense.count * PANEL, "the output has the wrong shape");
    RUN(call, kernels->linear(x, dense, out, add));
}

static PyObject *predict(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *x_, *packed, *gain, *scores_, *tokens_;
    float epsilon;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "sOOOfnOO", &name, &x_, &packed, &gain, &epsilon, &size, &scores_, &tokens_))
        return NULL;
    Call call = {0};
    const Kernels *kernels = read_kernels(&call, name);
    Rows x = read_rows(&call, x_, READ);
    Dense dense = read_dense(&call, packed, gain, epsilon, x);
    Array scores = read_array(&call, scores_, "f", 2, WRITE), tokens = read_array(&call, tokens_, "i", 2, WRITE);
    require(&call, size <= dense.count * PANEL, "the weights do not cover the vocabulary");
    require(&call, 0 < scores.width && scores.width <= size, "cannot rank that many tokens");
    require(&call, scores.count == x.count && tokens.count == x.count && tokens.width == scores.width,
            "the output has the wrong shape");
    Rows score_rows = {scores.items, scores.count, scores.width, scores.width};
    RUN(call, kernels->predict(x, dense, size, score_rows, tokens.items));
}

static PyObject *add_rectified(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *x_, *packed, *out_;
    if (!PyArg_ParseTuple(arguments, "sOOO", &name, &x_, &packed, &out_)) return NULL;
    Call call = {0};
    const Kernels *kernels = read_kernels(&call, name);
    Rows x = read_rows(&call, x_, READ), out = read_rows(&call, out_, WRITE);
    Array sparse = read_array(&call, packed, "B", 2, READ);
    require(&call, sparse.count == x.width, "the weights do not fit the input");
    require(&call, out.count == x.count && sparse.width == (ptrdiff_t)sizeof(SparseRow) + out.width,
            "the output has the wrong shape");
    RUN(call, kernels->add_rectified(x, sparse.items, out));
}

static PyObject *remember(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *x_, *memory_, *nodes_;
    if (!PyArg_ParseTuple(arguments, "sOOO", &name, &x_, &memory_, &nodes_)) return NULL;
    Call call = {0};
    const Kernels *kernels = read_kernels(&call, name);
    Rows x = read_rows(&call, x_, READ);
    const int32_t *nodes = read_row_numbers(&call, nodes_, x);
    Memory memory = read_memory(&call, memory_, WRITE, nodes, x.count);
    require(&call, x.width == 2 * memory.width, "the memory does not fit the input");
    RUN(call, (kernels->remember(x, memory, nodes), true));
}

static PyObject *attend(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name;
    PyObject *queries_, *memory_, *nodes_, *starts, *lengths, *positions, *bias_, *out_, *weights_;
    Py_ssize_t heads;
    if (!PyArg_ParseTuple(arguments, "sOOOOOOnOOO", &name, &queries_, &memory_, &nodes_, &starts, &lengths, &positions,
                          &heads, &bias_, &out_, &weights_))
        return NULL;
    Call call = {0};
    const Kernels *kernels = read_kernels(&call, name);
    Rows queries = read_rows(&call, queries_, READ), out = read_rows(&call, out_, WRITE);
    Array nodes = read_array(&call, nodes_, "i", 1, READ);
    Memory memory = read_memory(&call, memory_, READ, nodes.items, nodes.count);
    Array bias = bias_ == Py_None ? (Array){.count = heads, .width = 1} : read_array(&call, bias_, "f", 2, READ);
    Attention attention = {.nodes = nodes.items, .heads = heads, .bias = bias.items, .reach = bias.width / 2};
    attention.starts = read_row_numbers(&call, starts, queries);
    attention.lengths = read_row_numbers(&call, lengths, queries);
    attention.positions = read_row_numbers(&call, positions, queries);
    require(&call, heads > 0 && queries.width / ALIGNMENT % heads == 0, "a head is not a multiple of ALIGNMENT");
    require(&call, bias.count == heads && bias.width % 2, "the bias has the wrong shape");
    require(&call, memory.width == queries.width, "the memory does not fit the queries");
    require(&call, out.count == queries.count && out.width == queries.width, "the output has the wrong shape");
    for (ptrdiff_t r = 0; r < queries.count && !call.failed; r++) {
        ptrdiff_t start = attention.starts[r], length = attention.lengths[r];
        require(&call, start >= 0 && length > 0 && length <= nodes.count - start, "a span is outside the nodes");
        if (length > attention.longest) attention.longest = length;
    }
    if (weights_ != Py_None) {
        Array weights = read_array(&call, weights_, "f", 2, WRITE);
        require(&call, weights.count == queries.count && weights.width == heads * attention.longest,
                "the weights have the wrong shape");
        attention.weights = weights.items;
    }
    RUN(call, kernels->attend(queries, memory, attention, out));
}

static PyObject *instruction_sets(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    PyObject *names = PyList_New(0);
    for (const Kernels *const *kernels = FASTEST_FIRST; names && *kernels; kernels++) {
        if (!(*kernels)->is_supported()) continue;
        PyObject *name = PyUnicode_FromString((*kernels)->name);
        if (!name || PyList_Append(names, name)) Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}

static PyMethodDef functions[] = {
    {"instruction_sets", instruction_sets, METH_NOARGS, NULL},
    {"linear", linear, METH_VARARGS, NULL},
    {"predict", predict, METH_VARARGS, NULL},
    {"add_rectified", add_rectified, METH_VARARGS, NULL},
    {"remember", remember, METH_VARARGS, NULL},
    {"attend", attend, METH_VARARGS, NULL},
    {0},
};

static int add_version(PyObject *module) { return PyModule_AddIntConstant(module, "VERSION", VERSION); }

static PyModuleDef_Slot slots[] = {{Py_mod_exec, add_version}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "jethro_engine._kernels", .m_methods = functions,
                                 .m_slots = slots};

PyMODINIT_FUNC PyInit__kernels(void) { return PyModuleDef_Init(&definition); }
