"""A bundle of models: its manifest, its graphs and its signature."""
