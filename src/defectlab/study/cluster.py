"""Spreading the stale train stages over a Ray cluster whose machines share the checkout.

Workers only run a stage's command. DVC's files are read and written here, on the driver.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dvc.repo import Repo

from defectlab.errors import DefectlabError
from defectlab.study.project import Project

ATTEMPTS = 4  # of a stage whose worker or kernel dies


def dvc(project: Project, *arguments: str) -> None:
    if subprocess.run([sys.executable, "-m", "dvc", *arguments], cwd=project.root).returncode:
        raise DefectlabError(f"`dvc {shlex.join(arguments)}` failed.")


def stale_stages(project: Project) -> dict[str, str]:
    """Each with its command. Those that wait for another's network come last."""
    readers = {
        f"train-{paper}@{project.profile}-{name}"
        for paper, section in project.settings.network_papers.items()
        for name, settings in section.variants.items()
        if settings != settings.as_trained()
    }
    with Repo(str(project.root)) as repo:
        stale = repo.status()
        commands = {own.addressing: own.cmd for own in repo.index.stages}
    names = [name for name in commands if name in stale and name.startswith("train-")]
    return {name: commands[name] for name in sorted(names, key=readers.__contains__)}


def work(root: Path, command: str) -> str:
    """On a worker. Gives the error that a second attempt would meet too, or ""."""
    if not root.is_dir():
        return f"A worker cannot see {root}. All machines must share it under that path."
    from defectlab.study.__main__ import main

    os.chdir(root)
    try:
        # In this process, so that the kernel ends with it and frees its checkpoint.
        main(shlex.split(command.removeprefix("python -m defectlab.study")))
    except SystemExit as error:
        return str(error).strip()
    return ""


def connected(project: Project, address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ModuleNotFoundError:
        raise DefectlabError('Ray is not installed. Run `pip install ".[study,ray]"`.') from None
    # Workers must run this checkout's code, whichever they were started from.
    environment = {"PYTHONPATH": str(project.root / "src"), "TQDM_DISABLE": "1"}
    try:
        ray.init(address, runtime_env={"env_vars": environment}, log_to_driver=False)
    except ConnectionError as error:
        raise DefectlabError(f"{error}\ndocs/cluster.md says how to start a cluster.") from None
    return ray


def share(ray: Any, cpus: int, gpus: float | None) -> dict[str, float]:
    """What each stage asks for. Ray would wait for ever for more than any machine has."""
    machines = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if gpus is None:
        gpus = float(any("GPU" in own for own in machines))
    if cpus < 1 or not 0 <= gpus <= 1:
        raise DefectlabError("A stage takes at least one core, and from 0 to 1 GPU.")
    if not any(own.get("CPU", 0) >= cpus and own.get("GPU", 0) >= gpus for own in machines):
        raise DefectlabError(f"No machine of the cluster has {cpus} cores and {gpus:g} GPU.")
    return {"num_cpus": cpus, "num_gpus": gpus}


def finishing(ray: Any, running: dict[Any, str]) -> Iterator[tuple[str, str]]:
    """Each stage as it ends, with its error or ""."""
    while running:
        (task,), _ = ray.wait(list(running))
        try:
            error = ray.get(task)
        except ray.exceptions.RayError as failure:
            error = str(failure)
        yield running.pop(task), error


def spread(project: Project, address: str, cpus: int, gpus: float | None) -> None:
    ray = connected(project, address)
    remote = ray.remote(max_retries=ATTEMPTS - 1, retry_exceptions=True, **share(ray, cpus, gpus))
    dvc(project, "repro", "inputs")
    stages, task, failures = stale_stages(project), remote(work), []
    running = {task.remote(project.root, command): name for name, command in stages.items()}
    print(f"Spreading {len(stages)} stages.", flush=True)
    for number, (name, error) in enumerate(finishing(ray, running), 1):
        if error:
            failures.append(f"{name}: {error}")
        else:
            dvc(project, "commit", "--force", "--quiet", name)
        print(f"{number}/{len(stages)} {name}: {error or 'done'}", flush=True)
    ray.shutdown()
    if failures:
        raise DefectlabError("\n  ".join(["These stages failed; the others are kept:", *failures]))
    dvc(project, "repro")
