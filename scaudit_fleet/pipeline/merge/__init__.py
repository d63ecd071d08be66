"""The end of a job: place every record, and store the result."""
