"""Read images, audio and video. Start at reading.py. Files are decoded only in the sandbox's worker."""
