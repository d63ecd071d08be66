"""Measures the fleet beside its peers, and prints the table of docs/benchmarks.md.

python -m scripts.benchmarks DATA_FOLDER [NAME ...]
"""

import argparse
from pathlib import Path

from scripts.benchmarks import (
    clusters,
    discovery,
    encoder,
    jobs,
    leaks,
    limits,
    metrics,
    scale,
    startup,
    workers,
)
from scripts.benchmarks.measuring import hardware

BENCHMARKS = {
    "job": jobs.cold_job_2k,
    "job20k": jobs.cold_job_20k,
    "onnx": jobs.beside_quantised_peer,
    "overhead": jobs.overhead_of_the_fleet,
    "warm": scale.warm_fleet,
    "references": leaks.cost_of_references,
    "judge": leaks.one_check,
    "bertscore": metrics.bertscore_speed,
    "encoder": encoder.encoder_on_this_device,
    "avx2": encoder.job_without_bf16,
    "bleu": metrics.bleu_speed,
    "join": metrics.bleu_join,
    "growth": scale.ten_times_the_texts,
    "collection": scale.growing_collection,
    "longest": limits.longest_texts,
    "million": scale.a_million,
    "workers": workers.two_workers,
    "once": workers.encoded_once,
    "simulation": workers.simulated_cards,
    "index": scale.many_references,
    "screen": scale.screening,
    "startup": startup.small_waits,
    "report": startup.opening_the_report,
    "ari": clusters.agreement_with_labels,
    "exhaustive": clusters.agreement_with_all_pairs,
    "opposites": clusters.opposites,
    "leaks": leaks.verdict_quality,
    "parts": leaks.partial_leaks,
    "exposures": discovery.exposures,
    "recovery": discovery.recovery,
    "refusals": discovery.silence_and_refusals,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    arguments = parser.parse_args()
    chosen = {name: BENCHMARKS[name] for name in arguments.names or BENCHMARKS}
    print(f"{hardware()}\n\n| Name | Work | Ours | Beside | Outcome |\n|---|---|---|---|---|")
    for name, benchmark in chosen.items():
        for row in benchmark(arguments.data):
            print(f"| `{name}` |", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
