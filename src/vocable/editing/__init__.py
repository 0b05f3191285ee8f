"""Extending and pruning a vocabulary. Each gives a new Spec."""
