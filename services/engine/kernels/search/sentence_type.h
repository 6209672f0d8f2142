/* `_kernels.Sentence`, the Python object that owns one sentence's search. _kernels.pyi describes its methods. */
#pragma once

#include "../arguments.h"
#include "decoding.h"

enum { WIDEST_BEAM = 1 << 12, LONGEST_TRANSLATION = 1 << 20 }; /* so that no count overflows */

typedef struct {
    PyObject_HEAD
    Sentence sentence;
    bool is_decoding; /* then another thread may be changing it, without the GIL */
} SentenceObject;

static List copy_list(Call *call, PyObject *object) {
    Array array = read_array(call, object, "i", 1, READ);
    if (!require(call, array.count > 0, "a sentence needs source nodes and hints")) return (List){0};
    List list = {malloc(array.count * sizeof(int32_t)), array.count};
    if (list.items) memcpy(list.items, array.items, array.count * sizeof(int32_t));
    return list;
}

static Settings read_settings(Call *call, PyObject *fields) {
    Settings read = {0};
    unpack(call, fields, "iiiiiidddd", &read.beam_size, &read.suffix_length, &read.length_threshold, &read.length_limit,
           &read.start_token, &read.end_token, &read.gap, &read.local_gap, &read.length_reward, &read.length_exponent);
    require(call, 0 < read.beam_size && read.beam_size <= WIDEST_BEAM, "the beam size is out of range");
    require(call, 0 < read.length_limit && read.length_limit <= LONGEST_TRANSLATION, "the length is out of range");
    return read;
}

static PyObject *new_sentence(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *settings_, *source_nodes, *hints;
    if (!PyArg_ParseTuple(arguments, "OOO", &settings_, &source_nodes, &hints)) return NULL;
    SentenceObject *self = (SentenceObject *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    Py_buffer views[2];
    Call call = {.views = views};
    Sentence *sentence = &self->sentence;
    Settings settings = read_settings(&call, settings_);
    sentence->source_nodes = copy_list(&call, source_nodes);
    sentence->hints = copy_list(&call, hints);
    release_views(&call);
    if (!call.failed && sentence->source_nodes.items && sentence->hints.items && start_beam(&sentence->beam, settings))
        return (PyObject *)self;
    Py_DECREF(self);
    return call.failed ? NULL : PyErr_NoMemory();
}

static void free_sentence(PyObject *self) {
    Sentence *sentence = &((SentenceObject *)self)->sentence;
    PyTypeObject *type = Py_TYPE(self);
    free_beam(&sentence->beam), free(sentence->source_nodes.items), free(sentence->hints.items);
    PyObject_Free(self);
    Py_DECREF(type);
}

/* The sentence's beam; or NULL, with an exception set, while it is being decoded. */
static const Beam *beam_at_rest(PyObject *self) {
    if (!((SentenceObject *)self)->is_decoding) return &((SentenceObject *)self)->sentence.beam;
    PyErr_SetString(PyExc_ValueError, "the sentence is being decoded");
    return NULL;
}

/* Appends a new reference to a list. If either is missing or that fails, the list is dropped. */
static void append(PyObject **list, PyObject *item) {
    if (!item || !*list || PyList_Append(*list, item)) Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *tokens_of(const Beam *beam, int32_t index) {
    PyObject *tokens = PyTuple_New(beam->tree[index].length);
    for (; tokens && index; index = beam->tree[index].parent) {
        PyObject *token = PyLong_FromLong(beam->tree[index].token);
        if (!token || PyTuple_SetItem(tokens, beam->tree[index].length - 1, token)) Py_CLEAR(tokens);
    }
    return tokens;
}

static PyObject *count_live(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    const Beam *beam = beam_at_rest(self);
    return beam ? PyLong_FromSsize_t(beam->live_count) : NULL;
}

static PyObject *list_finished(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    const Beam *beam = beam_at_rest(self);
    PyObject *list = beam ? PyList_New(0) : NULL;
    for (ptrdiff_t i = 0; list && i < beam->finished_count; i++) {
        int32_t index = beam->finished[i];
        append(&list, Py_BuildValue("Ndi", tokens_of(beam, index), beam->tree[index].score, index));
    }
    return list;
}

static PyObject *list_tree(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    const Beam *beam = beam_at_rest(self);
    PyObject *list = beam ? PyList_New(0) : NULL;
    for (ptrdiff_t i = 1; list && i < beam->count; i++) {
        Hypothesis each = beam->tree[i];
        append(&list, Py_BuildValue("iidi", each.parent, each.token, each.score, each.survivor));
    }
    return list;
}

static PyObject *list_target_nodes(PyObject *self, PyObject *Py_UNUSED(arguments)) {
    const Beam *beam = beam_at_rest(self);
    PyObject *list = beam ? PyList_New(0) : NULL;
    for (ptrdiff_t i = 0; list && i < beam->count; i++)
        if (beam->tree[i].node != NONE) append(&list, PyLong_FromLong(beam->tree[i].node));
    return list;
}

static PyType_Spec sentence_type = {
    .name = "jethro_engine._kernels.Sentence",
    .basicsize = sizeof(SentenceObject),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){
        {Py_tp_new, new_sentence},
        {Py_tp_dealloc, free_sentence},
        {Py_tp_methods, (PyMethodDef[]){
            {"live_count", count_live, METH_NOARGS, NULL},
            {"finished", list_finished, METH_NOARGS, NULL},
            {"tree", list_tree, METH_NOARGS, NULL},
            {"target_nodes", list_target_nodes, METH_NOARGS, NULL},
            {0},
        }},
        {0},
    },
};

static bool is_sentence(PyObject *object) { return PyType_GetSlot(Py_TYPE(object), Py_tp_new) == (void *)new_sentence; }
