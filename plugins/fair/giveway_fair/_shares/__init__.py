"""What each queue and app is entitled to, which apps are admitted, and who is served first."""
