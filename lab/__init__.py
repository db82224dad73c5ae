"""The interop lab: checks other groups' tank programs against the specification."""
