"""The chapter on the Gaussians paper."""
