"""The default scheme, whose formulas are in `scoring.blend`."""
