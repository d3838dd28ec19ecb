"""Networks that learn from masks: PGA-Net, Res-UNet, and their baselines and rivals."""
