"""Work with other systems: someone else's agent, Dask workers, OpenTelemetry and Spaces."""
