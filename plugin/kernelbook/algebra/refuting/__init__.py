"""The search for counterexamples, in exact and ball arithmetic."""
