"""The recordings that the built-in network learns from, in three folds of whole laboratories."""

import lzma
import subprocess

from harness import BUILD, ROOT

MAKE_NETWORK = BUILD / "tests/make-network"
# Each fold has folders of song, and the cages of `bird-cage-noise` that are from the same makers.
FOLDS = {
    "a": (["zebra-finch", "zebra-finch-echo", "bengalese-finch-katahira"], []),
    "b": (["zebra-finch-adults", "zebra-finch-juvenile", "zebra-finch-pair"], ["R3277"]),
    "c": (["canary", "bengalese-finch", "zebra-finch-yellow"], ["USA5483", "Yellow119"]),
}
# These annotations lag behind the sound, as the sharp onsets show, or leave out lone calls.
QUIRKS = {
    "zebra-finch-adults": ["--late-ms", "5", "5"],
    "zebra-finch-juvenile": ["--late-ms", "4", "4"],
    "zebra-finch-yellow": ["--only-bouts", "--late-ms", "0", "10"],
}


def held_out_weights(fold):
    """Returns the path of the weights that were fitted without this fold."""
    return ROOT / f"tests/network/without-{fold}.inc.xz"


def held_out_model(fold, folder):
    weights = lzma.decompress(held_out_weights(fold).read_bytes())
    done = subprocess.run([MAKE_NETWORK, "model"], input=weights, capture_output=True)
    assert done.returncode == 0
    (folder / f"without-{fold}.model").write_bytes(done.stdout)
    return folder / f"without-{fold}.model"


def noise_folder(recordings, cage, scratch):
    folder = scratch / cage
    folder.mkdir(exist_ok=True)
    for path in recordings.glob(f"bird-cage-noise/{cage}*"):
        if not (folder / path.name).exists():
            (folder / path.name).symlink_to(path.resolve())
    return folder
