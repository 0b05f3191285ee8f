"""How tokens and reports look, in HTML and in a terminal."""
