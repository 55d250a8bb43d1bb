"""Time the library beside its peers, and the course against a learner's budgets.

From the top of the checkout: python -m tests.benchmarks [WORD ...]
Each word selects the section of that name, or the rows whose name holds it. Peers that are not
installed are left out. The output is the Markdown of the manual's tables.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg"}

from tests.benchmarks import sections


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", type=str.lower, metavar="WORD")
    parser.add_argument("--jobs", type=int, default=1, help="how many rows to time at once")
    parser.add_argument("--memory", action="store_true", help="trace slow work's memory too")
    options = parser.parse_args()
    if not (chosen := sections.chosen_rows(options.words)):
        parser.error(f"no row matches. The sections are {', '.join(sections.SECTIONS)}.")

    shown = None
    with ProcessPoolExecutor(options.jobs) as pool:
        # A row's peers run in the same worker, straight after it, so they meet the same load.
        started = {
            row: pool.submit(sections.measure, *row, options.memory)
            for row in chosen
            if row[1] not in sections.ALONE
        }
        try:
            for section, name in chosen:
                future = started.get((section, name))
                for cells in future.result() if future else sections.measure(section, name):
                    if section != shown:
                        headings, shown = sections.SECTIONS[section][0], section
                        print(f"\n| {' | '.join(headings)} |\n{'|:--' * len(headings)}|")
                    print(f"| {' | '.join(cells)} |", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
