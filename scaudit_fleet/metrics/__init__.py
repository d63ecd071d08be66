"""BLEU and BERTScore as pure functions. Importing this package does not load torch."""

from scaudit_fleet.metrics.bert_score import BertScores, bertscore
from scaudit_fleet.metrics.bleu import BleuScore, bleu_scores, corpus_bleu, sentence_bleu

__all__ = ["BertScores", "BleuScore", "bertscore", "bleu_scores", "corpus_bleu", "sentence_bleu"]
