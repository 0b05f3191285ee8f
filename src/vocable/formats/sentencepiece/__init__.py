"""SentencePiece's models, and icefall's byte BPE, which is one of them over letters that stand for bytes."""
