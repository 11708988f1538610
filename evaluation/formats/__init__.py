"""Track-independent submission readers. The stages are: extract, decode, validate, convert to arrays."""
