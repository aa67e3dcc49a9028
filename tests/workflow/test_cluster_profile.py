"""The generic profile, against a made-up Slurm."""

import os
import subprocess
import sys

import pytest
from running import ROOT

PROFILE = ROOT / "profiles/cluster-generic"
TIMED_OUT = "echo 'slurm_load_jobs error: Socket timed out on send/recv operation' >&2; exit 1"
FORGOTTEN = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"
NO_ACCOUNTS = "echo 'Slurm accounting storage is disabled' >&2; exit 1"
UNFINISHED = """PENDING CONFIGURING RUNNING COMPLETING SUSPENDED STOPPED REQUEUED REQUEUE_HOLD
REQUEUE_FED RESIZING RESV_DEL_HOLD SIGNALING SPECIAL_EXIT STAGE_OUT ONE_OF_A_LATER_SLURM"""
FAILED = "FAILED CANCELLED TIMEOUT OUT_OF_MEMORY NODE_FAIL BOOT_FAIL DEADLINE PREEMPTED"


def says(state):
    """In the format that was asked for, and only of job 7."""
    return f"""case "$* " in *"--jobs=7 "*) ;; *) {FORGOTTEN};; esac
    for word; do
    case $word in --format=*) echo "${{word#--format=}}" | sed s/%T/{state}/; esac; done"""


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(**commands):
        for name, body in commands.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)

    return install


@pytest.mark.parametrize(
    ("squeue", "sacct", "status"),
    [
        *[(says(state), NO_ACCOUNTS, "running") for state in UNFINISHED.split()],
        *[(says(state), NO_ACCOUNTS, "failed") for state in FAILED.split()],
        (says("COMPLETED"), NO_ACCOUNTS, "success"),
        (f"echo 'squeue: a warning' >&2; {says('COMPLETED')}", NO_ACCOUNTS, "success"),
        (TIMED_OUT, NO_ACCOUNTS, "running"),
        ("kill -9 $$", NO_ACCOUNTS, "running"),
        (FORGOTTEN, "echo ' COMPLETED'", "success"),
        ("true", "echo ' COMPLETED'", "success"),
        (FORGOTTEN, "echo 'CANCELLED+'", "failed"),
        (FORGOTTEN, NO_ACCOUNTS, "failed"),
    ],
    ids=lambda text: text[-30:],
)
def test_only_a_job_that_has_ended_can_fail(slurm, squeue, sacct, status):
    slurm(squeue=squeue, sacct=sacct)
    for job in ("7", "7;other-cluster"):
        assert subprocess.check_output([PROFILE / "status.sh", job], text=True) == f"{status}\n"


def test_a_job_is_submitted_once_through_a_timeout_and_a_requeue(slurm, tmp_path):
    pytest.importorskip("snakemake_executor_plugin_cluster_generic")
    slurm(
        sbatch="echo >> submitted; echo 7",
        scancel="true",
        sacct=NO_ACCOUNTS,
        squeue=f"""echo >> asked
        case $(wc -l < asked) in
          1) {TIMED_OUT};;
          2) {says("REQUEUED")};;
          *) touch made; {says("COMPLETED")};;
        esac""",
    )
    (tmp_path / "Snakefile").write_text('rule make:\n    output: "made"\n    shell: "touch made"\n')
    options = "--profile", PROFILE, "--seconds-between-status-checks", "0"
    subprocess.run([sys.executable, "-m", "snakemake", *options], cwd=tmp_path, check=True)
    assert [len((tmp_path / name).read_text()) for name in ("submitted", "asked")] == [1, 3]
