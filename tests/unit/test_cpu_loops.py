"""The compiled loops of the CPU encoder, against torch."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from scaudit_fleet.metrics.encoder import onednn
from scaudit_fleet.metrics.encoder.attention import attend
from scaudit_fleet.metrics.encoder.products import product, widened
from scaudit_fleet.metrics.encoder.row_codes import rotated_rows

needs_onednn = pytest.mark.skipif(not onednn.is_available(), reason="int8 needs an x86 CPU")


def numbers(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def torchs_attention(window, heads):
    split = window.view(len(window), 3, heads, -1).permute(1, 2, 0, 3)
    return functional.scaled_dot_product_attention(*split).transpose(0, 1).flatten(1)


@given(*[st.integers(1, 50)] * 3)
def test_a_product_of_any_shape_is_numpys(rows, depth, columns):
    left, right = numbers(depth, rows).numpy().T, numbers(depth, columns + 1).numpy()[:, 1:]
    assert product(left, widened(right))[:, :columns] == pytest.approx(left @ right, abs=1e-4)


@pytest.mark.parametrize("size", [26, 32])
@pytest.mark.parametrize("offset", [0, 6])
def test_attention_is_torchs_even_where_logits_would_overflow(size, offset):
    lengths = [1, 7, 40, 300]
    projected = numbers(sum(lengths), 3 * 4 * size) + offset
    expected = torch.cat([torchs_attention(each, 4) for each in projected.split(lengths)])
    contexts = attend(projected.numpy(), np.array(lengths), 4)
    assert np.abs(contexts - expected.numpy()).max() < (1e-3 if offset else 1e-5)


def test_rotation_keeps_every_dot_product_and_spreads_a_peak():
    rows = numbers(9, 384).numpy()
    rows[:, 5] = 100
    rotated = rotated_rows(rows)
    assert rotated @ rotated.T == pytest.approx(rows @ rows.T, rel=1e-5)
    assert np.abs(rotated).max() < 20


@needs_onednn
@pytest.mark.parametrize("gelu", [False, True])
def test_an_int8_layer_is_close_to_the_exact_one_in_any_batch(gelu):
    weight, bias, rows = numbers(96, 384) / 10, numbers(96), numbers(30, 384)
    rows[0], rows[1] = 0, rows[1] * 1000
    layer = onednn.int8_linear(weight, bias, 64, gelu=gelu)
    exact = functional.linear(rows, weight, bias)
    errors = layer(rows) - (functional.gelu(exact) if gelu else exact)
    assert (errors.abs().amax(1) < 0.03 * exact.abs().amax(1)).all()
    assert torch.equal(layer(rows), torch.cat([layer(row[None]) for row in rows]))
