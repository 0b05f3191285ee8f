"""SentencePieceTrainer, and the flags that it takes."""
