"""Coverage on untidy data, beside R's mice: python -m tests.untidy [SECTION ...]

The sections are designs, further, levels, mice, flaws and ranks. mice needs Rscript, with mice.
"""

import io
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import mdteach as md
from tests.untidy import many_levels
from tests.untidy.designs import DESIGNS, LAST, MEASURED_ONCE, VISITS, design, trial
from tests.untidy.further import FURTHER

STUDIES, LARGE_STUDIES, MICE_STUDIES, SAMPLES = 1000, 200, 300, 20
SMALL = {name: pair for name, pair in MEASURED_ONCE.items() if name != "NACC-like"}
R_CODE = """
suppressMessages(library(mice))
set.seed(1)
for (d in split(all <- read.csv("{file}"), all$study)) {{
  imp <- mice(d[names(d) != "study"], print = FALSE)
  fits <- lapply(complete(imp, "all"), function(filled) glm({formula}, {family}, filled))
  pooled <- summary(pool(fits), conf.int = TRUE)
  write.table(pooled[c("term", "2.5 %", "97.5 %")], sep = ",", col.names = FALSE, row.names = FALSE)
}}
"""


def coverage(designs):
    for name, (scenario, method) in designs.items():
        reps = LARGE_STUDIES if name == "NACC-like" else STUDIES
        table = md.simulate(scenario, {"it": method}, reps=reps, rng=1, progress=False).table
        shares = "; ".join(f"{100 * share:.1f}" for share in table.coverage)
        print(
            f"| {name} | {shares} |",
            *[f"{table.failures.max()} failed"] * bool(table.failures.any()),
            flush=True,
        )


def mice():
    """With its defaults, which are five imputations by matching."""
    for name, (scenario, method) in SMALL.items():
        family = "quasipoisson" if method.keywords.get("family") else "gaussian"
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "studies.csv"
            pd.concat(scenario.sample(k).assign(study=k) for k in range(MICE_STUDIES)).to_csv(
                file, index=False
            )
            code = R_CODE.format(file=file, formula=scenario.formula, family=family)
            output = subprocess.check_output(["Rscript", "-e", code])
        rows = pd.read_csv(io.BytesIO(output), names=["term", "lower", "upper"])
        rows["term"] = rows.term.replace({"(Intercept)": "Intercept", "I(x^2)": "I(x ** 2)"})
        covers = (
            rows.term.map(scenario.truth).between(rows.lower, rows.upper).groupby(rows.term).mean()
        )
        print(
            f"| {name} | {'; '.join(f'{100 * covers[t]:.0f}' for t in scenario.truth.index)} |",
            flush=True,
        )


def flaws():
    """How often a plain likelihood covers, and how often it is marked as flawed."""
    mmrm, auxiliary = partial(md.mmrm, **VISITS), partial(md.fiml, auxiliary="a")
    cases = {
        **{
            n: (DESIGNS[n][0], md.fiml)
            for n in ("Curved covariates", "Skewed outcome", "NACC-like", "Small and tidy")
        },
        "Auxiliary modifies the effect": (DESIGNS["Auxiliary modifies the effect"][0], auxiliary),
        "Standard, X2 missing given Y": (md.scenarios.regression("X2|Y"), md.fiml),
        "Arms differ in correlation": (DESIGNS["Arms differ in correlation"][0], mmrm),
        "Arms alike": (design(trial, LAST, {"arm": 0.5}, n=400), mmrm),
    }
    for name, (scenario, method) in cases.items():
        reps = LARGE_STUDIES if name == "NACC-like" else STUDIES
        term, found = scenario.truth.index[-1], []
        for fit in (method(scenario.formula, scenario.sample(k)) for k in range(reps)):
            lower, upper = fit.conf_int().loc[term]
            found.append([lower <= scenario.truth[term] <= upper, bool(fit.method.flaw)])
        print("| {} | {:.1f} | {:.1f} |".format(name, *100 * np.mean(found, axis=0)), flush=True)


def ranks():
    """How often one sample's scenario gives the true order of each plainly different pair."""
    for name, (scenario, method) in SMALL.items():
        if "family" in method.keywords or "I(" in scenario.formula:
            continue
        helping, term = method.keywords.get("auxiliary"), scenario.truth.index[-1]
        methods = {
            "Listwise": md.listwise,
            "ML": partial(md.fiml, auxiliary=helping),
            "MI": partial(method, m=5),
        }

        def covers(scenario, reps, methods=methods, term=term):
            table = md.simulate(scenario, methods, reps=reps, rng=1, progress=False).table
            return table.coverage.xs(term, level="term").to_numpy()

        true = covers(scenario, 500)
        better = np.subtract.outer(true, true) > 0.1
        if better.any():
            made = (
                md.scenarios.from_data(
                    scenario.formula, scenario.sample(k), auxiliary=helping, rng=k
                )
                for k in range(SAMPLES)
            )
            found = [covers(each, 100) for each in made]
            agree = sum((np.subtract.outer(each, each)[better] > 0).all() for each in found)
            print(f"| {name} | {agree} of {SAMPLES} |", flush=True)


def levels():
    for name, (incomplete, reps, rounds) in many_levels.DESIGNS.items():
        found = many_levels.study(incomplete, reps, terms={}, iterations=rounds)
        print(f"{name}\n{found.round(2)}", flush=True)


SECTIONS = {
    "designs": partial(coverage, DESIGNS),
    "further": partial(coverage, FURTHER),
    "levels": levels,
    "mice": mice,
    "flaws": flaws,
    "ranks": ranks,
}
if __name__ == "__main__":
    warnings.simplefilter("ignore", md.DataWarning)
    for section in sys.argv[1:] or SECTIONS:
        print(f"\n{section}")
        SECTIONS[section]()
