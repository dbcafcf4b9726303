"""Check the full-size network against outputs of the published one: python tools/check_amt_apc.py FOLDER

FOLDER holds input.wav, shapes.json with the shape of each tensor, and expected.npz with the style vector and the time
heads' rolls. Both sides use the made-up weights that are drawn here.
"""

import json
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

from pianofi.audio.decode import decode
from pianofi.hft.inference import rolls_of
from pianofi.hft.network import load_checkpoint

TOLERANCE = 1e-3

folder, rng, state = Path(sys.argv[1]), np.random.default_rng(0), {}
for name, shape in sorted(json.loads((folder / "shapes.json").read_text()).items()):
    z = rng.standard_normal(shape)
    scaled = (
        1 + 0.1 * z
        if name.endswith("layer_norm.weight")
        else 0.02 * z
        if name.endswith("bias")
        else 0.5 * z / np.sqrt(z[0].size)
    )
    state[name] = torch.from_numpy(scaled).float()
with tempfile.NamedTemporaryFile(suffix=".pth") as file:
    torch.save(state, file.name)
    network = load_checkpoint(Path(file.name))
expected = np.load(folder / "expected.npz")
*probabilities, velocity = rolls_of(network, decode(folder / "input.wav"), expected["style"])
errors = {
    name: float(np.abs(roll - expected[name]).max())
    for name, roll in zip(("onset", "offset", "frame"), probabilities, strict=True)
}
agreement = float(np.mean(velocity == expected["velocity"]))
peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
print(json.dumps({"largest_error": errors, "equal_velocities": agreement, "peak_mib": peak_mib}))
sys.exit(max(errors.values()) > TOLERANCE or agreement < 0.999)
