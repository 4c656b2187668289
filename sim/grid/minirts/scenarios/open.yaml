description: The standard field, where both sides see every unit.
fog: false
