"""Executing a notebook with papermill."""

import logging
import os
import sys
from pathlib import Path
from typing import Any

import nbformat
import papermill

from defectlab.errors import DefectlabError, MissingWeights
from defectlab.storage import replacing

OUR_ERRORS = (DefectlabError, MissingWeights)


def tidy(notebook: Any) -> None:
    """Drop logs, times and local paths, so that the same results give the same bytes."""
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {}
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.output_type != "stream"]


def execute(source: Path, target: Path, parameters: dict[str, object]) -> None:
    logging.getLogger("papermill").setLevel(logging.ERROR)
    # Text bars are wanted here: a widget would not reach the terminal.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:IProgress not found")
    try:
        notebook = papermill.execute_notebook(
            source,
            None,
            parameters,
            progress_bar=False,
            stderr_file=sys.stderr,  # where the kernel's progress bars go
            cwd=source.parent,
            shutdown_kernel="immediate",  # unloading PyTorch in good order takes seconds
            extra_arguments=["--IPKernelApp.log_level=ERROR"],
        )
    except papermill.PapermillExecutionError as error:
        if error.ename in (kind.__name__ for kind in OUR_ERRORS):
            raise DefectlabError(error.evalue) from None
        raise
    tidy(notebook)
    with replacing(target) as scratch:
        nbformat.write(notebook, scratch)
