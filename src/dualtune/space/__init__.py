"""What a configuration is, and which configurations may be tried."""
