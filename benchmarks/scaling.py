"""Time and memory of `fit` and `predict` on ten times the images. Run it alone.

The images are generated. docs/deploying.md shows the results.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from commands import REPORTS, commit, run
from PIL import Image

from defectlab.data.surfaces import surface

CASES = [((256, 256), 60), ((256, 256), 600)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="defectlab", help="the installed one to run")
    command, rng, rows = parser.parse_args().command, np.random.default_rng(0), []
    for size, count in CASES:
        with tempfile.TemporaryDirectory() as name:
            folder, model, out = (Path(name, own) for own in ("good", "model", "out"))
            folder.mkdir()
            for number in range(count):
                image = Image.fromarray(surface(rng, size, None)[0])
                image.save(folder / f"{number}.png", compress_level=1)
            steps = {"fit": (folder, "-o", model), "predict": (model, folder, "-o", out)}
            for step, arguments in steps.items():
                done = run(command, step, *arguments)
                facts = {"command": step, "size": "{1}x{0}".format(*size), "images": count}
                rows.append(facts | {"seconds": done.seconds, "peak_gb": done.gigabytes})
    table = pd.DataFrame(rows).round(2).assign(commit=commit())
    table.to_csv(REPORTS / "scaling.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
