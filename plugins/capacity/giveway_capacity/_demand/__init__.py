"""What each leaf asks for, within the limits on users and masters."""
