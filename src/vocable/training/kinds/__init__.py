"""How each kind of vocabulary is learned."""
