"""The one seam to every model.

`providers.yaml` lists the services; `catalogue` turns it and the settings into routes; `router` sends a
request down the best route, with `pacer` timing it, `exchange` making it, `faults` and `recovery` dealing
with errors, and `repair` reading the reply.
"""
