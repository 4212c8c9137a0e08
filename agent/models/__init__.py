"""The one seam to every model.

`providers.yaml` lists the services; `_catalogue` turns it and the settings into routes; `_router` sends a
request down the best route, with `_pacer` timing it, `_exchange` making it, `_faults` and `_recovery` dealing
with errors, and `_repair` reading the reply.
"""
