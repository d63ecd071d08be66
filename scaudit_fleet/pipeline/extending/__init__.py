"""What a job needs only if it extends or searches a collection."""
