"""What responses show with no reference: exposures, hidden prompts and refusals."""
