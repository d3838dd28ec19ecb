"""A reproducible study of five papers on surface defect inspection."""
