"""A real sshd and a real one-node Slurm, on loopback, with their keys and settings in a scratch folder.

They need root: sshd to log in as it, and Slurm for a host name of its own, which decides the address that it binds.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support.project import until

_PATH = f"{os.defpath}:/usr/sbin:/sbin"
_SHARED_CONNECTIONS = "-o ControlMaster=auto -o ControlPersist=60"


def lacking(*programs):
    """Why these servers cannot run here, if they cannot."""
    if missing := [name for name in programs if not which(name)]:
        return f"{missing[0]} is not installed"
    return "it needs root" if os.geteuid() else ""


def which(name):
    return shutil.which(name, path=_PATH)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _daemon(folder, name, *arguments, env=None):
    on_localhost = [which("unshare"), "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "-"]
    with (folder / f"{name}.log").open("w") as log:
        command = [*on_localhost, which(name), *map(str, arguments)]
        process = subprocess.Popen(command, env={"PATH": _PATH, **(env or {})}, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


def _logs(folder):
    return "\n".join(log.read_text()[-1500:] for log in folder.glob("*.log"))


@contextmanager
def sshd():
    """Yields the launcher. Its sessions share one connection."""
    with tempfile.TemporaryDirectory(prefix="lb-") as name:  # a socket's path must be short
        folder, port = Path(name), free_port()
        Path("/run/sshd").mkdir(exist_ok=True)  # it will not start without this empty folder
        for key in ("host", "user"):
            subprocess.run([which("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
        (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
        (folder / "server").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
            "AuthenticationMethods publickey\nStrictModes no\nPidFile none\nPermitUserRC no\n"
            f"MaxStartups 64\nMaxSessions 64\nSetEnv HOME={folder}\n"
        )
        (folder / "client").write_text(
            f"Host node\nHostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user\nIdentitiesOnly yes\n"
            f"IdentityAgent none\nUserKnownHostsFile {folder}/known\nBatchMode yes\nControlPath {folder}/shared\n"
        )
        ssh = f"{which('ssh')} -F {folder}/client"

        def works(words):
            return not subprocess.run(f"{ssh} {words}".split(), capture_output=True, env={"HOME": name}).returncode

        with _daemon(folder, "sshd", "-D", "-e", "-f", folder / "server"):
            until(lambda: works("node true"), lambda: _logs(folder))
            try:
                yield f"{ssh} {_SHARED_CONNECTIONS} node"
            finally:
                works("-O exit node")


class Slurm:
    """Its node has two CPUs, so a third job waits in the queue."""

    def __init__(self, folder):
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        self.srun = which("srun")

    def __call__(self, program, *arguments):
        done = subprocess.run([which(program), *arguments], env=self.env, capture_output=True, text=True, timeout=60)
        return done.stdout.strip()

    def jobs(self, state="all"):
        """The ids of those that are pending or running, or in that state."""
        return self("squeue", "-h", "-o", "%i", *(["-t", state] if state != "all" else [])).split()


@contextmanager
def slurm():
    with tempfile.TemporaryDirectory(prefix="lb-") as name, ExitStack() as daemons:
        folder = Path(name)
        cluster, munge = Slurm(folder), folder / "munge.socket"
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        settings = {
            "ClusterName": "tests",
            "SlurmctldHost": "localhost(127.0.0.1)",
            "SlurmctldPort": free_port(),
            "SlurmdPort": free_port(),
            "CommunicationParameters": "NoInAddrAny,NoCtldInAddrAny",
            "SlurmUser": "root",
            "AuthInfo": f"socket={munge}",
            "StateSaveLocation": folder / "state",
            "SlurmdSpoolDir": folder / "spool",
            "SlurmctldPidFile": folder / "slurmctld.pid",
            "SlurmdPidFile": folder / "slurmd.pid",
            "ProctrackType": "proctrack/linuxproc",
            "TaskPlugin": "task/none",
            "MpiDefault": "none",
            "MailProg": which("true"),
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SchedulerParameters": "sched_interval=1",
            "SlurmdParameters": "config_overrides",
            "NodeName": "localhost NodeAddr=127.0.0.1 CPUs=2",
            "PartitionName": "main Nodes=ALL Default=YES State=UP",
        }
        (folder / "slurm.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        daemons.enter_context(_daemon(folder, "munged", "--foreground", "--force", f"--socket={munge}", *files))
        until(munge.exists, lambda: _logs(folder))
        daemons.enter_context(_daemon(folder, "slurmctld", "-D", "-c", env=cluster.env))
        daemons.enter_context(_daemon(folder, "slurmd", "-D", "-N", "localhost", env=cluster.env))
        until(lambda: cluster("sinfo", "-h", "-o", "%t") == "idle", lambda: _logs(folder), seconds=90)
        try:
            yield cluster
        finally:
            cluster("scancel", "--me")
            until(lambda: not cluster.jobs())
