"""What each kind of job does. Each line names what a step writes, and what it reads."""

from collections.abc import Callable

from scaudit_fleet.jobs import JobSpec
from scaudit_fleet.pipeline.engine import Job, Output
from scaudit_fleet.pipeline.extending import known, lookup
from scaudit_fleet.pipeline.extending.adopt import Adopt
from scaudit_fleet.pipeline.extending.archive import Archive, add_to_collection
from scaudit_fleet.pipeline.matches import Matches
from scaudit_fleet.pipeline.merge.discoveries import Discoveries
from scaudit_fleet.pipeline.merge.outcome import write_result
from scaudit_fleet.pipeline.merge.placement import Placement
from scaudit_fleet.pipeline.merge.verdicts import Verdicts
from scaudit_fleet.pipeline.stages import given_pairs
from scaudit_fleet.pipeline.stages.arrange import Arrange, learn_topics, renumber
from scaudit_fleet.pipeline.stages.attacks import Attacks, number_attacks
from scaudit_fleet.pipeline.stages.catalogue import (
    References,
    number_references,
    number_texts,
)
from scaudit_fleet.pipeline.stages.contrast import Contrast
from scaudit_fleet.pipeline.stages.embed import Embed, Embedded
from scaudit_fleet.pipeline.stages.heads import choose_heads, every_record
from scaudit_fleet.pipeline.stages.judge import JudgeTexts
from scaudit_fleet.pipeline.stages.load import Load
from scaudit_fleet.pipeline.stages.precluster import Precluster, group_copies
from scaudit_fleet.pipeline.stages.prepare import Prepare
from scaudit_fleet.pipeline.stages.prompts import ScanPrompts
from scaudit_fleet.pipeline.stages.recover import Recover
from scaudit_fleet.pipeline.stages.references import EmbedReferences, SplitReferences
from scaudit_fleet.pipeline.stages.refusals import FindRefusals
from scaudit_fleet.pipeline.stages.scan import Scan
from scaudit_fleet.pipeline.stages.score import Score
from scaudit_fleet.pipeline.stages.shortlist import Shortlist, train_cells
from scaudit_fleet.pipeline.stages.supplied import CheckSupplied, Sighted, split_by_supplied


def cluster(job: Job) -> None:
    references = job.derive(number_references)
    outlines = job.run(SplitReferences(references))
    sighted, attacks = _scan(job, references)
    texts, scanned = sighted.texts, sighted.scanned
    prepared = job.run(Prepare(texts, references))
    model = job.run(Load())
    searchable = job.run(EmbedReferences(references, outlines, model))
    judged = job.run(JudgeTexts(texts, references, outlines, prepared, searchable, model))
    copies = job.derive(group_copies, sighted, prepared, judged)
    near_copies = job.run(Precluster(texts, prepared, copies))
    heads = job.derive(choose_heads, texts, copies, near_copies)
    embedded, recovered = job.run_together(
        Embed(heads, model, judged), Recover(texts, scanned, attacks)
    )
    refusing = job.run(FindRefusals(texts, scanned, heads, model))
    matches = _settle(job, Matches(heads, model), embedded)
    job.begin_merge()
    verdicts = Verdicts(job, texts, references, outlines, prepared, judged)
    discoveries = Discoveries(job, verdicts, sighted, attacks, recovered, refusing)
    write_result(job, Placement(job, texts, copies, heads, matches, discoveries), model)
    job.store.succeed()


def extend_collection(job: Job) -> None:
    references = job.derive(number_references)
    outlines = job.run(SplitReferences(references))
    sighted, attacks = _scan(job, references)
    texts, scanned = sighted.texts, sighted.scanned
    prepared = job.run(Prepare(texts, references))
    model = job.run(Load())
    searchable = job.run(EmbedReferences(references, outlines, model))
    recalled = job.derive(known.recall_verdicts, texts, references, prepared, model)
    judged = job.run(JudgeTexts(texts, references, outlines, prepared, searchable, model, recalled))
    all_copies = job.derive(group_copies, sighted, prepared, judged)
    copies = job.derive(known.take_turn_and_mark_known, all_copies, model)
    near_copies = job.run(Precluster(texts, prepared, copies))
    heads = job.derive(choose_heads, texts, copies, near_copies)
    embedded, recovered = job.run_together(
        Embed(heads, model, judged, even_alone=True), Recover(texts, scanned, attacks)
    )
    refusing = job.run(FindRefusals(texts, scanned, heads, model))
    adopted = job.run(Adopt(heads, model))
    matches = _settle(job, Matches(heads, model, adopted), embedded)
    job.run(Archive(heads, matches))
    job.begin_merge()
    verdicts = Verdicts(job, texts, references, outlines, prepared, judged)
    discoveries = Discoveries(job, verdicts, sighted, attacks, recovered, refusing)
    stored = known.stored_places(job, copies, heads, adopted)
    placement = Placement(job, texts, copies, heads, matches, discoveries, stored)
    write_result(job, placement, model)
    known.remember_verdicts(job, texts, references, prepared, judged)
    add_to_collection(job, placement, embedded, model)


def _scan(job: Job, references: Output[References]) -> tuple[Sighted, Output[Attacks]]:
    """Number the texts, and read them for what they show with no reference."""
    texts = job.derive(number_texts, references, job.run(ScanPrompts(references)))
    scanned, attacks = job.run(Scan(texts)), job.derive(number_attacks)
    if (supplied := job.run(CheckSupplied(texts, scanned, attacks))).ran:
        texts = job.derive(split_by_supplied, texts, attacks, supplied)
    if (places := job.run(Arrange(texts, job.derive(learn_topics, texts)))).ran:
        texts = job.derive(renumber, texts, places)
    return Sighted(texts, scanned, supplied), attacks


def _settle(job: Job, matches: Matches, embedded: Output[Embedded]) -> Matches:
    """Shortlist and score, round after round, until no pair is new."""
    cells = job.derive(train_cells, matches, embedded)
    pairs = first_pairs = job.run(Shortlist(matches, embedded, cells))
    while (measured := job.run(Score(matches, embedded, pairs))).ran:
        matches = matches.after(job.run(Contrast(matches, measured)))
        pairs = job.run(Shortlist(matches, embedded, cells, first_pairs))
    return matches


def match_documents(job: Job) -> Matches:
    """For screening: the scores of each record's nearest others, with none set aside."""
    documents = job.derive(every_record, job.derive(number_texts, job.derive(number_references)))
    model = job.run(Load())
    embedded = job.run(Embed(documents, model))
    matches = Matches(documents, model)
    pairs = job.run(Shortlist(matches, embedded, job.derive(train_cells, matches, embedded)))
    return matches.after(job.run(Score(matches, embedded, pairs, however_long=True)))


def score_pairs(job: Job) -> None:
    references = job.derive(number_references)
    texts = job.derive(number_texts, references)
    bleu = job.run(given_pairs.CountBleu(texts, references))
    bertscore = None
    if "bertscore" in job.spec.metrics:
        model = job.run(Load(clusters=False))
        bertscore = model, job.run(given_pairs.BertScore(texts, references, model))
    job.begin_merge()
    given_pairs.write_scores(job, texts, bleu, bertscore)
    job.store.succeed()


def look_up(job: Job) -> None:
    texts = job.derive(number_texts, job.derive(number_references))
    rankings = job.run(lookup.Lookup(texts, job.run(Load())))
    job.begin_merge()
    lookup.write_rankings(job, texts, rankings)
    job.store.succeed()


def plan_for(spec: JobSpec) -> Callable[[Job], None]:
    clustering = extend_collection if spec.collection else cluster
    return {"cluster": clustering, "score": score_pairs, "lookup": look_up}[spec.kind]
