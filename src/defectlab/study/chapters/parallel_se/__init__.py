"""The chapter on the parallel SE classifier."""
