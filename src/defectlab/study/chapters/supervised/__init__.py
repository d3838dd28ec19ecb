"""The chapters on PGA-Net and Res-UNet."""
