"""Installs Python packages for the model's code.

`installer` decides what a question may have and where it goes, `listed` reads the vetted list, and `wheels`
runs pip. The sandbox asks through `sandbox/startup/sandbox_packages.py`.
"""
