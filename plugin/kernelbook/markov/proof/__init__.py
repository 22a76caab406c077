"""Proofs and counterexamples for equations between terms."""
