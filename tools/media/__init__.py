"""Pictures, sound and video. Files are decoded in the confined worker. Start at `_reading`."""
