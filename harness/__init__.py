"""Many questions: where they come from, how they are run, and where the results are kept."""
