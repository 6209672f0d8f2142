"""From a checkpoint's weights to a backend's, with a check of each shortcut that the backend takes."""

from collections.abc import Sequence

import numpy as np
import structlog

from jethro_engine.errors import ModelError
from jethro_engine.families.base import Family, OutputLayer, Weights
from jethro_engine.loading.cache import Tensors
from jethro_engine.loading.calibration import Sample, disagreement, draw_samples
from jethro_engine.loading.screening import fit_screen
from jethro_engine.network.backend import Backend
from jethro_engine.network.blocks import NEEDS_EIGHT_BITS, TAKES_SEVEN_BITS
from jethro_engine.network.operations import Packed
from jethro_engine.network.reference import ReferenceBackend
from jethro_engine.network.transformer import Network

INT8_ERROR = "int8 error"  # names the tensor that holds the disagreement with float32
MOST_INT8_ERROR = 0.1

_MOST_SEVEN_BIT_ERROR = 0.075
_MOST_ADDED_ERROR = 0.01  # by seven bits, where a family's models may have units that dwarf the others
_MOST_SCREEN_ERROR = 0.02
_MOST_SHORTLIST_ERROR = 0.07  # the tiny models have about 4% with their own, and 8% to 10% with each other's
_LEAST_SCREENED_VOCABULARY = 4096
_FITTED_SAMPLES = 96
_INT8_SAMPLES = 4
SCREEN_SAMPLES = 32  # a screen errs seldom but then by much, so 4 samples put one model anywhere from 0.2% to 4%

log = structlog.get_logger()


def convert(family: Family, weights: Weights, backend: Backend, shortlist: Packed | None = None) -> Tensors:
    shape, output = family.shape, family.output_layer(weights)
    widths = shape.width, shape.head_size, shape.encoder_hidden_width, shape.decoder_hidden_width
    if any(width % backend.alignment for width in widths):
        raise ModelError(f"its sizes are not multiples of {backend.alignment}; use --backend reference")
    tensors = _pack(family, weights, output, backend)
    if backend.layout == ReferenceBackend.layout:
        return tensors
    network, reference = Network(shape, tensors, backend), ReferenceBackend()
    checks = draw_samples(network, family.vocabulary, _INT8_SAMPLES, seed=0)
    exact = Network(shape, _pack(family, weights, output, reference), reference)
    marks, error = _choose_bits(tensors, backend, exact, checks)
    del exact  # it is large
    tensors |= marks
    tensors[INT8_ERROR] = np.array([error], np.float32)
    log.debug("compared int8 with float32", error=error)
    if shape.vocabulary_size < _LEAST_SCREENED_VOCABULARY or error > MOST_INT8_ERROR:
        return tensors
    states = np.vstack([each.states for each in draw_samples(network, family.vocabulary, _FITTED_SAMPLES, seed=1)])
    screened = tensors | dict(fit_screen(output, states, shape.sketch_width, backend))
    if not shape.embeds_outputs:
        screened["screen.outputs"] = backend.pack_outputs(output.table, output.bias)
    checks = draw_samples(network, family.vocabulary, SCREEN_SAMPLES, seed=2)
    error = disagreement(network, Network(shape, screened, backend), checks)
    log.debug("compared the screen with the whole output layer", error=error)
    if error > _MOST_SCREEN_ERROR:
        log.info("a screen would miss likely tokens of this model, so it runs without one")
        return tensors
    if shortlist is None:
        return screened
    shortlisted = screened | {"screen.shortlist": shortlist}
    error = disagreement(network, Network(shape, shortlisted, backend), checks)
    log.debug("compared the shortlist with the whole output layer", error=error)
    if error > _MOST_SHORTLIST_ERROR:
        log.warning("the shortlist does not suit the model, so it runs without one, more slowly", error=error)
        return screened
    return shortlisted


def _choose_bits(tensors: Tensors, backend: Backend, exact: Network, checks: Sequence[Sample]) -> tuple[Tensors, float]:
    """Whether products take 7-bit inputs, which are faster. Return any mark that says so, and the error with it."""

    def error_with(marks: Tensors) -> float:
        return disagreement(exact, Network(exact.shape, tensors | marks, backend), checks)

    error, mark = error_with({}), np.ones(1, np.uint8)
    if exact.shape.has_even_activations:
        eight: Tensors = {NEEDS_EIGHT_BITS: mark}
        return ({}, error) if error <= _MOST_SEVEN_BIT_ERROR else (eight, error_with(eight))
    seven: Tensors = {TAKES_SEVEN_BITS: mark}
    coarse_error = error_with(seven)
    log.debug("compared 7-bit inputs with 8-bit ones", seven=coarse_error, eight=error)
    is_harmless = coarse_error <= min(error + _MOST_ADDED_ERROR, _MOST_SEVEN_BIT_ERROR)
    return (seven, coarse_error) if is_harmless else ({}, error)


def _pack(family: Family, weights: Weights, output: OutputLayer, backend: Backend) -> Tensors:
    # A tensor that is mapped from the checkpoint may be out of line for the kernels.
    tensors = {name: np.require(tensor, requirements=("C", "A")) for name, tensor in family.convert(weights, backend)}
    tensors["output.in"] = backend.pack_dense(output.table, output.bias)
    return tensors if output.gain is None else tensors | {"output.gain": output.gain}
