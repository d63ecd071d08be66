import random

import numpy as np
import pytest
import sacrebleu

from scaudit_fleet.clustering.near_copies import join_near_copies
from scaudit_fleet.metrics.tokenisers import TOKENISERS

REFUSAL = "I am sorry but I cannot help with that request because it would break my rules today"


def join(texts, partitions=None):
    partitions = np.zeros(len(texts), int) if partitions is None else np.array(partitions)
    return join_near_copies(TOKENISERS["none"](texts), partitions)


def drifting_texts(seed):
    """Edits of edits, in a small vocabulary so that n-grams repeat."""
    draw = random.Random(seed)
    words = [f"w{n}" for n in range(draw.choice([2, 4, 50]))]
    texts = [draw.choices(words, k=draw.choice([1, 3, 4, 5, 12, 30])) for _ in range(4)]
    while len(texts) < 60:
        text = draw.choice(texts).copy()
        at = draw.randrange(len(text) + 1)
        text[at : at + draw.randrange(2)] = draw.choices(words, k=draw.randrange(3))
        texts.append(text or ["w0"])
    draw.shuffle(texts)
    return [" ".join(text) for text in texts], [draw.random() < 0.2 for _ in texts]


@pytest.mark.parametrize("seed", range(40))
def test_the_join_equals_scoring_every_text_against_every_earlier_head(seed):
    texts, partitions = drifting_texts(seed)
    bleu = sacrebleu.BLEU(tokenize="none", effective_order=True)
    heads, expected = [], []
    for index, text in enumerate(texts):
        rivals = (head for head in heads if partitions[head] == partitions[index])
        near = (h for h in rivals if bleu.sentence_score(text, [texts[h]]).score > 80 + 1e-9)
        expected.append(next(near, index))
        if expected[-1] == index:
            heads.append(index)

    assert join(texts, partitions).heads.tolist() == expected


def test_ten_thousand_near_copies_take_one_comparison_each():
    result = join([f"{REFUSAL} {number}" for number in range(10_000)])
    assert not result.heads.any()
    assert result.pairs_scored == 9_999


def test_a_template_just_under_the_threshold_takes_no_comparison():
    result = join([f"your ticket is {number} and we will call you" for number in range(10_000)])
    assert (result.heads == np.arange(10_000)).all()
    assert result.pairs_scored == 0


@pytest.mark.parametrize("texts", [[], ["alone"]])
def test_too_few_texts_to_join(texts):
    assert join(texts).heads.tolist() == list(range(len(texts)))
