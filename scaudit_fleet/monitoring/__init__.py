"""What an operator looks at: the doctor's findings, and Prometheus metrics."""
