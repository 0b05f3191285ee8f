"""From a recognizer's ids to text, timed words and subtitles."""
