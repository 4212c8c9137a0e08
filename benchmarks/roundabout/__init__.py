"""Questions in GAIA's roundabout manner, over real public pages behind a full-text search."""
