"""Playing with others: ordering over UDP, masters, and moving droids between machines."""
