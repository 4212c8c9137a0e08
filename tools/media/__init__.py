"""Read images, audio and video. Start at media_file.py. Files are decoded only in the sandbox's worker."""

ASK_THE_DOCTOR = "Its library is missing or damaged here. The user can run `gaia-agent doctor` to learn more."
