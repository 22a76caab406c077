"""String diagrams: from a term to plain geometry."""
