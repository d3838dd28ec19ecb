"""Training a network on the study's splits, and recording how it did."""
