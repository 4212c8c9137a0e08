"""What the tools are built with: their context, how they are found, and how long texts are paged."""
