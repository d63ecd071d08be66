"""Each file has a stage, with the tables that its units take and give."""
