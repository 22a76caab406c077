"""Categories in which a term has a value: finite, possibilistic, Gauss and parametric."""
