"""Running a detector on the study's splits, and recording how it did."""
