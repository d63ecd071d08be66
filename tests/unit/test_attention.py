import pytest
import torch
from torch.nn import functional

from scaudit_fleet.metrics.encoder.attention import attend


def heads_of(length):
    return torch.randn((3, 5, 4, length, 16), generator=torch.Generator().manual_seed(length))


@pytest.mark.parametrize("length", [1, 7, 40, 300])
def test_attention_is_torchs(length):
    heads = heads_of(length)
    expected = functional.scaled_dot_product_attention(*heads)
    assert torch.allclose(attend(heads, None), expected, atol=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_logits_that_overflow_or_vanish_are_attended_to_and_spare_the_other_windows(sign):
    heads = heads_of(40)
    calm = attend(heads, None)
    heads[0, 2] += 6
    heads[1, 2] += 6 * sign
    contexts = attend(heads, None)
    assert torch.allclose(contexts, functional.scaled_dot_product_attention(*heads), atol=1e-3)
    assert torch.equal(contexts[:2], calm[:2])


def test_float16_does_not_overflow():
    heads = torch.full((3, 1, 1, 40, 16), 1.3, dtype=torch.float16)
    heads[2] = 9
    assert (attend(heads, None) == 9).all()
