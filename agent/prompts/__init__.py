"""What is said to the model: the templates in prompts.yaml."""
