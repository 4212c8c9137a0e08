"""All requests to models go through `router.Router`.

`catalogue` turns providers.yaml and the settings into routes: one for each model and key. The router picks
one, waits for its `pacer`, and sends through `client`, `embedded` or `own_model`. `faults`
and `recovery` deal with an error, and `repair` finds the code in a reply.
"""
