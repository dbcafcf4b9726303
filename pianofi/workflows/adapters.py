"""`pianofi train EXPERT --lora`."""

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import peft
import torch

from pianofi.config import Config
from pianofi.errors import UsageError
from pianofi.files import sha256_of, write_atomically
from pianofi.nn.adapters import SUFFIX, save_adapter
from pianofi.shelf import Shelf
from pianofi.training.corpus import Corpus
from pianofi.training.loop import Schedule, train, validate
from pianofi.training.prepare import stamp_of
from pianofi.workflows.training import EXPERTS, trained_recipe

STEPS, CHECKPOINT_EVERY, VALIDATION_BATCHES = 300, 50, 8
SCALE = 2.0  # peft's alpha over the rank


@dataclass(frozen=True)
class Lora:
    rank: int = 8
    targets: tuple[str, ...] = ("query_key_value", "dense", "dense_in", "dense_out")
    rate: float = 2e-3
    genre: str | None = None


def train_adapter(
    expert: str,
    cache: Path,
    folder: Path,
    lora: Lora,
    config: Config,
    steps: int | None,
    overwrite: bool,
    report: Callable[[str], None],
) -> Path:
    """Train or resume an adapter, whose name is its folder's. The folder gets a copy of all that it rests on."""
    if expert not in EXPERTS or config.apc_checkpoint:
        raise UsageError(f"adapters are for the compact experts: {', '.join(EXPERTS)}")
    Config().options(adapter=folder.resolve().name)
    shelf, corpus = Shelf(config), Corpus(cache, "adapter", lora.genre)
    bases = [shelf.base_file(expert)]
    if expert == "amt-apc":
        bases += (listener := shelf.listener().weights[:2])
        if (stamp := cache / "pair.sha256").exists() and stamp.read_text() != stamp_of(listener):
            raise UsageError(f"other weights heard the pairs in {cache}; run `pianofi data curate` again")
    digests = {path.stem: sha256_of(path) for path in bases}
    for path in bases:
        if (copy := folder / path.name).exists() and sha256_of(copy) != digests[path.stem] and not overwrite:
            raise UsageError(f"{copy} holds other weights; choose another folder, or pass --overwrite")
    torch.manual_seed(0)
    recipe, run = trained_recipe(expert, corpus, bases[0]), folder / expert
    batches = VALIDATION_BATCHES * bool(corpus.paths("validation", "pair"))
    recipe.network.to(shelf.device)
    before = validate(recipe, batches, shelf.device)
    layers = {
        name.rpartition(".")[2] for name, layer in recipe.network.named_modules() if isinstance(layer, torch.nn.Linear)
    }
    if unknown := set(lora.targets) - layers:
        raise UsageError(f"{expert} has no layer {min(unknown)!r}; choose from {', '.join(sorted(layers))}")
    settings = peft.LoraConfig(r=lora.rank, lora_alpha=int(SCALE * lora.rank), target_modules=list(lora.targets))
    peft.inject_adapter_in_model(settings, recipe.network)
    if overwrite:
        shutil.rmtree(run, ignore_errors=True)
    elif (folder / f"{expert}{SUFFIX}").exists() and not run.exists():
        raise UsageError(f"{folder} has an adapter for {expert}; choose another folder, or pass --overwrite")
    made_of = json.dumps([asdict(lora), digests, [path.name for path in corpus.paths("train", "pair")]])
    schedule = Schedule(
        steps or STEPS, lora.rate, checkpoint_every=CHECKPOINT_EVERY, validation_batches=batches, made_of=made_of
    )
    train(recipe, schedule, run, shelf.device, report)
    for path in bases:
        write_atomically(folder / path.name, path.read_bytes())
    save_adapter(path := folder / f"{expert}{SUFFIX}", peft.get_peft_model_state_dict(recipe.network), SCALE, digests)
    losses = {"base": before, "adapted": validate(recipe, batches, shelf.device)}
    held_out = {name: round(sum(each.values()), 4) for name, each in losses.items()}
    report(json.dumps({"held_out_loss": held_out}) if batches else "No song is held out, so the gain is unmeasured.")
    return path
