"""What can be added to the loop: the critic and the judge, a vote, sub-agents, hints and a small model."""
