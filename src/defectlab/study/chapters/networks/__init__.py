"""What the chapters on trained networks share."""
