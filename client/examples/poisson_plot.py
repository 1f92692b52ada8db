"""Plots 1024 Poisson draws at the rate 10.7 beside NumPy's.

python poisson_plot.py poisson.png
"""

import sys

import numpy as np
import variate
from matplotlib import pyplot

generators: dict[str, variate.Generator | np.random.Generator] = {
    "Variate": variate.default_rng(6),
    "NumPy": np.random.default_rng(6),
}
figure, axes = pyplot.subplots(1, 2, figsize=(9, 3.5), sharey=True, layout="constrained")
for ax, (name, rng) in zip(axes, generators.items(), strict=True):
    counts = rng.poisson(10.7, size=1024)
    print(f"{name}: mean {counts.mean():.3f}, variance {counts.var():.3f}")
    ax.hist(counts, bins=np.arange(27) - 0.5, rwidth=0.9)
    ax.set(title=name, xlabel="count")
axes[0].set_ylabel("draws")
figure.savefig(sys.argv[1])
