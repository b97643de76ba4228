"""The formulas: numbers to numbers, with no I/O."""
