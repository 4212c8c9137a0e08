"""Pictures, sound and video, as text for the reader."""
