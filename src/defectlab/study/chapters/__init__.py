"""The tables and figures of each chapter, drawn from run records alone."""
