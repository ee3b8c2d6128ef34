"""`rosenblatt cancel`."""

from argparse import Namespace
from math import log10

import numpy as np

from rosenblatt.atomic import replacing
from rosenblatt.cli.output_paths import check_outputs
from rosenblatt.cli.terminal import note, row_progress, show, show_json
from rosenblatt.errors import DataError
from rosenblatt.filters.cancelling import cancelled
from rosenblatt.io.wav import Recording, is_wav, recording

# Less than this is no more than a filter takes from a sound that has no such noise in it.
LEAST_DECIBELS = 0.1
OTHER_FORMATS = {".mp3", ".flac", ".ogg", ".opus", ".m4a", ".aac", ".aif", ".aiff"}


def run(arguments: Namespace) -> None:
    output = arguments.output
    if output.suffix.lower() in OTHER_FORMATS:
        raise DataError(f"The result is a WAV file, so it cannot be written to {output}.")
    with recording(arguments.noisy) as noisy, recording(arguments.reference) as reference:
        check_outputs([output], [noisy.path, reference.path])
        if output.is_file() and output.stat().st_size and not is_wav(output):
            raise DataError(f"{output} is not a WAV file, so it is not overwritten.")
        _check_pair(noisy, reference)
        blocks = cancelled(noisy, reference, arguments.taps, arguments.rate)
        before, after, done, clipped = 0.0, 0.0, 0, 0
        with (
            replacing(output) as stream,
            noisy.writer_like(stream) as writer,
            row_progress(quiet_seconds=0.5, unit="samples") as progress,
        ):
            for block, clean in blocks:
                writer.write(clean.T)
                before, after = before + np.square(block).sum(), after + np.square(clean).sum()
                clipped += int((abs(clean) > 1).sum()) * (writer.subtype not in ("FLOAT", "DOUBLE"))
                done += block.shape[1]
                progress("Cancelling", done, done / noisy.samples)
    tiny = np.finfo(float).tiny
    decibels = 10 * (log10(before + tiny) - log10(after + tiny))
    if arguments.json:
        show_json({"decibels_removed": decibels, "samples": done, "sample_rate": noisy.rate})
    else:
        show(f"Removed {round(decibels, 1) + 0.0} dB from {done / noisy.rate:,.1f} s of sound.")
    if decibels < LEAST_DECIBELS:
        note(
            f"Little in {noisy.path} follows {reference.path}. Both must start at the same moment, "
            "and a long echo needs more --taps."
        )
    if clipped:
        note(f"{clipped:,} samples were too loud for the format, and were clipped.")
    note(f"Wrote {output}.")


def _check_pair(noisy: Recording, reference: Recording) -> None:
    if noisy.path.samefile(reference.path):
        raise DataError("The reference must be another recording, of the noise alone.")
    if noisy.rate != reference.rate:
        raise DataError(
            f"The sample rates differ: {noisy.path} has {noisy.rate:,} Hz and {reference.path} has "
            f"{reference.rate:,} Hz. Resample one of them."
        )
    if reference.channels not in (1, noisy.channels):
        raise DataError(
            f"{reference.path} has {reference.channels} channels. A reference needs one, or as "
            f"many as {noisy.path}, which has {noisy.channels}."
        )
    if (missing := noisy.samples - reference.samples) > 0:
        note(
            f"The reference ends early, so the last {missing / noisy.rate:.3g} s keep their noise."
        )
