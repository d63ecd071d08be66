"""Measures the fleet beside its peers, and prints the table of docs/benchmarks.md.

python -m scripts.benchmarks DATA_FOLDER [NAME ...]
"""

import argparse
from pathlib import Path

from scripts.benchmarks import clusters, encoder, jobs, leaks, metrics, scale, startup
from scripts.benchmarks.measuring import hardware

BENCHMARKS = {
    "job": jobs.cold_job_2k,
    "bertscore": metrics.bertscore_speed,
    "encoder": encoder.encoder_on_this_device,
    "bleu": metrics.bleu_speed,
    "ari": clusters.agreement_with_labels,
    "exhaustive": clusters.agreement_with_all_pairs,
    "leaks": leaks.verdict_quality,
    "references": leaks.cost_of_references,
    "index": scale.many_references,
    "screen": scale.screening,
    "warm": scale.warm_fleet,
    "startup": startup.small_waits,
    "report": startup.opening_the_report,
    "million": scale.a_million,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    arguments = parser.parse_args()
    chosen = [BENCHMARKS[name] for name in arguments.names or BENCHMARKS]
    print(f"{hardware()}\n\n| Work | Ours | Beside | Outcome |\n|---|---|---|---|")
    for benchmark in chosen:
        for row in benchmark(arguments.data):
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
