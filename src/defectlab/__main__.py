"""`python -m defectlab` is the `defectlab` command."""

from defectlab.cli import main

main()
