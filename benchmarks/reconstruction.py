"""Reconstruction at 100 by 100, beside EGG's compo_vs_generalization, from the command to its end. Linux only."""

import argparse
import json
import subprocess
import sys
import tempfile
import time

from footprint import watched

GOAL = 0.9
EGG = {
    "n_attributes": 2, "n_values": 100, "vocab_size": 100, "max_len": 3, "sender_cell": "gru", "receiver_cell": "gru",
    "sender_hidden": 128, "receiver_hidden": 128, "sender_emb": 32, "receiver_emb": 32, "batch_size": 512,
    "data_scaler": 10, "lr": 0.008, "sender_entropy_coeff": 0.2, "early_stopping_thr": GOAL,
}  # fmt: skip


def ours(seed):
    with tempfile.TemporaryDirectory() as out:
        given = ["--set=world.attributes=[100,100]", f"--seed={seed}", f"--out={out}"]
        result, seconds, _, memory = watched("run", "reconstruction", *given)
    seen, unseen = (result["success"][pool]["a_to_b"]["value"] for pool in ("seen", "held_out"))
    return f"{seconds:.0f} s, {result['episodes']:,} episodes, seen {seen:.2f}, unseen {unseen:.2f}, {memory:.0f} MB"


def egg(python, seed, epochs, more):
    """It stops at the goal. Its split has a fixed seed, and its unseen objects are its "uniform holdout"."""
    flags = [f"--{name}={value}" for name, value in (EGG | {"random_seed": seed, "n_epochs": epochs}).items()]
    began = time.perf_counter()
    printed = subprocess.check_output([python, "-m", "egg.zoo.compo_vs_generalization.train", *flags, *more], text=True)
    seconds = time.perf_counter() - began
    lines = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    last = [line for line in lines if line.get("mode") == "test"][-1]
    unseen = next(line for line in reversed(lines) if "uniform holdout" in line)["uniform holdout"]["acc"]
    return f"{seconds:.0f} s, {last['epoch']} epochs, seen {last['acc']:.2f}, unseen {unseen:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to EGG.")
    parser.add_argument("--torch-python", default=sys.executable, help="a Python that has PyTorch and EGG")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=30, help="the most that EGG gets")
    options, more = parser.parse_known_args()
    for seed in range(1, options.seeds + 1):
        print(f"seed {seed}, Nursery Lab: {ours(seed)}", flush=True)
        print(f"seed {seed}, EGG: {egg(options.torch_python, seed, options.epochs, more)}", flush=True)


if __name__ == "__main__":
    main()
