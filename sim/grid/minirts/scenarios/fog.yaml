description: The standard field, where each side sees only what its units see.
fog: true
