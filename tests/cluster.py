"""A Ray cluster of two workers on this machine, bound to loopback."""

import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from huggingface_hub.constants import HF_HOME


def until(found, seconds=120):
    deadline = time.monotonic() + seconds
    while not (answer := found()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return answer


def family(process):
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def two_workers(scratch):
    """Points the checkout's commands at the cluster, and yields each worker's process."""
    # Not under pytest's folder: the path of a socket must be short.
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # Without this file, Ray's head asks the clouds' metadata addresses where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        scratch.environment |= {
            "HOME": home,
            "HF_HOME": HF_HOME,
            "RAY_TMPDIR": home,
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this means loopback alone
            # As in a serial run, or the last digits would differ.
            "OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", str(psutil.cpu_count(False))),
        }
        command = [sys.executable, __file__]
        cluster = psutil.Popen(command, env=scratch.environment, stdout=subprocess.PIPE, text=True)
        try:
            scratch.environment["RAY_ADDRESS"], *workers = cluster.stdout.readline().split()
            listening = {
                own.laddr.ip.removeprefix("::ffff:")
                for process in family(cluster)
                for own in process.net_connections()
                if own.status == "LISTEN"
            }
            assert listening == {"127.0.0.1"}
            yield [psutil.Process(int(pid)) for pid in workers]
        finally:
            kill(family(cluster))


if __name__ == "__main__":
    from ray.cluster_utils import Cluster

    cluster, small = Cluster(), {"num_gpus": 0, "object_store_memory": 80_000_000}
    cluster.add_node(num_cpus=0, include_dashboard=False, **small)
    nodes = [cluster.add_node(num_cpus=1, **small) for _ in range(2)]
    raylets = [node.all_processes["raylet"][0].process.pid for node in nodes]
    print(cluster.address, *raylets, flush=True)
    signal.pause()
