"""Reading a recording, for the examples."""

import wave

import torch

SAMPLE_RATE = 16000


def read_wav(path):
    """Return the samples of a 16 kHz, 16-bit, mono WAV file, from -1 to 1."""
    with wave.open(str(path)) as file:
        if (file.getframerate(), file.getsampwidth(), file.getnchannels()) != (SAMPLE_RATE, 2, 1):
            raise SystemExit(f"{path}: convert it first, with: sox IN.wav -r 16000 -b 16 -c 1 OUT.wav")
        return torch.frombuffer(bytearray(file.readframes(file.getnframes())), dtype=torch.int16) / 32768
