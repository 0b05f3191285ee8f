"""Run one target under atheris: `run.py TARGET FOLDER [libFuzzer options]`. `make fuzz` calls this."""

import sys
from functools import partial
from pathlib import Path


def main(name, folder, *options):
    import atheris

    tests = Path(__file__).resolve().parents[1]
    sys.path[:0] = [str(tests), str(tests / "helpers")]
    with atheris.instrument_imports(include=["vocable"], enable_loader_override=False):
        from fuzzing.targets import TARGETS, attempt

        target, seeds = TARGETS[name]
        Path(folder).mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds()):
            Path(folder, f"seed-{index}").write_bytes(seed)
            attempt(target, seed)  # formats import late, and only what is imported here is instrumented
    limits = [f"-artifact_prefix={folder}-", "-timeout=30", "-rss_limit_mb=4096", "-detect_leaks=0"]
    atheris.Setup([sys.argv[0], folder, *limits, *options], partial(attempt, target))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
