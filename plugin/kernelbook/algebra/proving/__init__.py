"""Proofs, by rewriting to a normal form with rules whose conditions are proved first."""
