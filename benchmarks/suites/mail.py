"""Filtering mail beside bogofilter: over spamd, and from a Maildir or mbox files.

Both are trained on the SpamAssassin sample, read each message from its file, and judge all of it.
"""

import os
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.clients import LOOPBACK, check_all, cpu_seconds, serving
from benchmarks.measure import DATA, Timing, process_seconds, seconds

ROSENBLATT = sys.executable, "-m", "rosenblatt"
ENVELOPE = b"From sender@example.com Mon Sep 23 18:32:24 2002\n"
# For each class: its Maildir folder, its mbox, and the flag by which bogofilter learns it.
CLASSES = {"ham": ("cur", "ham.mbox", "-n"), "spam": (".Junk/cur", "spam.mbox", "-s")}


def write_mail(folder, copies):
    """The sample, as folder/Maildir and as folder/mboxes."""
    with tarfile.open(DATA / "spamassassin_sample.tar.gz") as archive:
        members = [member for member in archive if member.isfile()]
        found = [(each.name.split("/")[-2], archive.extractfile(each).read()) for each in members]
    for name in "mboxes", *(f"Maildir/{each[0]}" for each in CLASSES.values()):
        (folder / name).mkdir(parents=True)
    for n, (label, message) in enumerate(found * copies):
        message = message.partition(b"\n")[2] if message.startswith(b"From ") else message
        (folder / "Maildir" / CLASSES[label][0] / f"{10**9 + n}.host:2,S").write_bytes(message)
        with open(folder / "mboxes" / CLASSES[label][1], "ab") as mbox:
            mbox.write(ENVELOPE + message.replace(b"\nFrom ", b"\n>From ") + b"\n\n")
    return len(found) * copies


def bogofilter(folder, *words):
    """Returns its lines. A status below 3 is a verdict."""
    done = subprocess.run(["bogofilter", "-d", folder / "words", *words], capture_output=True)
    assert done.returncode < 3, done.stderr
    return done.stdout.splitlines()


def commands(folder, count, source):
    """Whole processes. Our training also cross-validates, which bogofilter's does not."""
    is_mbox, model = source == "mboxes", folder / "mail.model"
    paths = {each[2]: folder / source / each[is_mbox] for each in CLASSES.values()}
    reading = ["-M", "-B"] if is_mbox else ["-B"]

    def train():
        shutil.rmtree(folder / "words", ignore_errors=True)
        (folder / "words").mkdir()
        for flag, path in paths.items():
            bogofilter(folder, flag, *reading, path)

    def predict():
        assert len(bogofilter(folder, "-t", *reading, *paths.values())) == count

    for words, theirs in [
        (["train", folder / source, "-o", model], train),
        (["predict", model, folder / source], predict),
    ]:
        job = f"`{words[0]}`, {count:,} messages in {'mbox files' if is_mbox else 'a Maildir'}"
        ours = process_seconds(*ROSENBLATT, *words, repeats=2)
        yield Timing(job, ours, "bogofilter -B", seconds(theirs, repeats=2))


def whole_process(command, message):
    files = [(0, str(message), os.O_RDONLY), (1, os.devnull, os.O_WRONLY)]
    actions = [(os.POSIX_SPAWN_OPEN, *file, 0) for file in files]
    start = time.perf_counter()
    _, status = os.waitpid(
        os.posix_spawnp(command[0], command, os.environ, file_actions=actions), 0
    )
    assert os.waitstatus_to_exitcode(status) in (0, 1, 2), command
    return time.perf_counter() - start


def through_spamc(folder, port, files):
    spamc = ["spamc", "-d", LOOPBACK, "-p", str(port), "-x"]
    peer = ["bogofilter", "-d", str(folder / "words")]
    for job, flags, their_flags in ("checked", ["-c"], []), ("marked", [], ["-p"]):
        three = spamc + flags, peer + their_flags, ["spamc", "-V"]
        times = [[whole_process(command, file) for command in three] for file in files[::5]]
        ours, theirs, least = np.median(times, axis=0)
        remark = f"spamc takes {least * 1e3:.2f} ms to start and stop"
        job = f"one message {job} by spamc, whole process"
        yield Timing(job, ours, "bogofilter", theirs, remark)


def over_spamd(folder, server, port, files):
    def bulk():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert len(bogofilter(folder, "-t", "-B", *files)) == len(files)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])

    theirs, their_cpu = seconds(bulk), bulk()
    for in_flight in 1, 8, 64:
        check = partial(check_all, port, files, in_flight)
        ours, before = seconds(check), cpu_seconds(server)
        check()
        rates = f"{len(files) / ours:,.0f} against {len(files) / theirs:,.0f} a second"
        remark = f"{rates}; CPU {cpu_seconds(server) - before:.2f} s against {their_cpu:.2f} s"
        job = f"{len(files):,} messages over spamd, {in_flight} at a time"
        yield Timing(job, ours, "bogofilter -B", theirs, remark)


def run():
    if DATA is None or not (shutil.which("spamc") and shutil.which("bogofilter")):
        yield "This needs ROSENBLATT_DATA, spamc and bogofilter."
        return
    for copies in 1, 10:
        with tempfile.TemporaryDirectory() as name:
            count = write_mail(folder := Path(name), copies)
            for source in "mboxes", "Maildir":
                yield from commands(folder, count, source)
            if copies == 1:
                files = sorted(folder.glob("Maildir/**/cur/*"))
                with serving(folder / "mail.model", "--spamd-port", 0) as (server, port, _):
                    yield from through_spamc(folder, port, files)
                    yield from over_spamd(folder, server, port, files)
    yield "The larger runs are of ten copies of the sample."
