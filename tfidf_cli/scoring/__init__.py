"""A module for each model, with its formula and its explanation. `scheme` finds a model by its module's name."""
