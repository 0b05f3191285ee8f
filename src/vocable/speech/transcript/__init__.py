"""From a recognizer's ids to text, timed words and subtitles."""

from vocable.speech.transcript.result import Transcript

__all__ = ["Transcript"]  # stored pickles name them here
