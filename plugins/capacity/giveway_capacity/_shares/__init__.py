"""Each queue's ideal share."""
