"""The games: rules, scenarios and unit data."""
