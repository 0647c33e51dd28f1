"""Hide some stocks before 2010, and set their simulated entries for 2008 against the true ones.

python scripts/measure_late_listings.py PRICES
"""

import sys

import numpy as np

import corrgan as cg
from corrgan.data.gaps import filled

HIDDEN = 60


def main(prices):
    returns = cg.read_series(prices, kind="prices", splits="keep").dropna(axis=1)
    late = np.random.default_rng(0).choice(returns.columns, HIDDEN, replace=False)
    gapped = returns.copy()
    gapped.loc[:"2009", late] = np.nan
    entries = returns.columns.isin(late)[:, None] & ~np.eye(returns.shape[1], dtype=bool)
    sources = {
        "True": returns.loc["2008"],
        "Simulated": filled(gapped).loc["2008"],
        "Those of 2010 on": returns.loc["2010":],
    }
    found = {name: np.corrcoef(rows.T)[entries] for name, rows in sources.items()}
    print(f"{HIDDEN} of {returns.shape[1]} stocks\n| Entries | Mean | RMS error |\n|---|---|---|")
    for name, values in found.items():
        error = np.sqrt(np.mean((values - found["True"]) ** 2))
        print(f"| {name} | {values.mean():.2f} | {error:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
