"""Running a CTC model of transformers over an audio file of any length."""

import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocable._io.sinks import wrap_os_errors
from vocable._util.extras import require
from vocable.errors import FormatError, UnsupportedError
from vocable.speech.recordings.manifests import Audio

_CHUNK_SECONDS, _CONTEXT_SECONDS = 16, 1.5  # the model hears the context on each side too


def listen(
    model: str, audio: Audio, progress: Callable[[float], None], subfolder: str = ""
) -> tuple[NDArray[np.float32], float]:
    """Return the model's logits, which lie in a temporary file, and their frame shift. Channels are mixed.

    `progress` gets the seconds done. Raises MissingExtraError, UnsupportedError for the model, or FormatError.
    """
    torch, transformers = (
        require(name, extra="transformers", purpose="running a model") for name in ("torch", "transformers")
    )
    transformers.logging.set_verbosity_error()  # it reports the weights that only training uses
    transformers.logging.disable_progress_bar()
    try:
        extractor = transformers.AutoFeatureExtractor.from_pretrained(model, subfolder=subfolder)
        network, loaded = transformers.AutoModelForCTC.from_pretrained(
            model, subfolder=subfolder, output_loading_info=True
        )
    except (OSError, ValueError) as error:
        raise UnsupportedError(
            f"{model}: transformers cannot run it as a CTC model: {str(error).splitlines()[0]}"
        ) from None
    if any("head" in key for key in loaded["missing_keys"]):
        raise UnsupportedError(f"{model}: it has no trained CTC output layer. Use a fine-tuned model.")
    rate, network = extractor.sampling_rate, network.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    def run(samples: NDArray[np.float32]) -> Any:
        padded = np.pad(samples, (0, max(0, rate - len(samples))))
        with torch.inference_mode():
            given = extractor(padded, sampling_rate=rate, return_tensors="pt").to(network.device, network.dtype)
            return network(**given).logits[0].float().cpu().numpy()

    # Models name their stride in different ways, so it is measured.
    short, long = (run(np.zeros(rate + more, np.float32)) for more in (0, rate * 48 // 25))
    hop = round(rate * 48 / 25 / (len(long) - len(short)))
    step, context = (round(seconds * rate / hop) for seconds in (_CHUNK_SECONDS, _CONTEXT_SECONDS))
    with wrap_os_errors(tempfile.gettempdir(), "keep the model's scores"), tempfile.TemporaryFile() as file:
        held, lead, frames = np.zeros(0, np.float32), 0, 0
        for block, is_last in _read_blocks(audio, rate):
            held = np.concatenate([held, block])
            while len(held) >= (lead + step + context) * hop or (is_last and len(held) > lead * hop):
                rows = run(held[: (lead + step + context) * hop])[lead : min(lead + step, -(-len(held) // hop))]
                file.write(rows.tobytes())
                held, lead, frames = held[(lead + step - context) * hop :], context, frames + len(rows)
                progress(frames * hop / rate)
        if not frames:
            raise FormatError(f"{audio.path}: it holds no audio")
        file.flush()
        return np.memmap(file, np.float32, "r", shape=(frames, short.shape[1])), hop / rate


def _read_blocks(audio: Audio, rate: int) -> Iterator[tuple[NDArray[np.float32], bool]]:
    soundfile, soxr = (require(name, extra="transformers", purpose="reading audio") for name in ("soundfile", "soxr"))
    resampler = soxr.ResampleStream(audio.rate, rate, 1, dtype="float32")
    try:
        for block in soundfile.blocks(audio.path, 10 * audio.rate, dtype="float32", always_2d=True):
            yield resampler.resample_chunk(block.mean(axis=1)), False
    except RuntimeError as error:
        raise FormatError(f"{audio.path}: the audio is damaged: {error}") from None
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True), True
