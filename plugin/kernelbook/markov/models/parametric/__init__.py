"""Parametric families as morphisms: the one part of `markov` that uses `bayes`."""
