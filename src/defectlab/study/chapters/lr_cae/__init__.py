"""The LR-CAE chapter."""
