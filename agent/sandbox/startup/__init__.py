"""What every Python in the sandbox needs: the worker, and any script that the model's code starts.

This folder is on those scripts' PYTHONPATH, so Python runs `sitecustomize` as it starts. The rest of the app
cannot be read there, so these files import only the standard library.
"""
