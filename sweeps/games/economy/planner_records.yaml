# The best orders found so far, in long runs and sweeps of the annealer. The study carries them out to rate them.
orders:
  protoss-450: >-
    4 probe, pylon, 2 probe, gateway, 2 probe, gateway, probe, zealot, probe, pylon, probe, 2 zealot, gateway, 2 zealot,
    pylon, gateway, 4 zealot, pylon, 4 zealot, pylon, 3 zealot
  protoss-800: >-
    4 probe, pylon, 3 probe, assimilator, 2 probe, gateway, forge, probe, pylon, 2 probe, ground-weapons-1, 2 probe,
    gateway, cybernetics-core, zealot, probe, pylon, 2 probe, gateway, 2 probe, gateway, citadel-of-adun, probe, zealot,
    2 pylon, templar-archives, probe, pylon, 2 zealot, probe, 3 zealot, dark-templar, probe, ground-weapons-2,
    dark-templar, 2 zealot, dark-templar, pylon, 3 zealot, pylon, 2 dark-templar, zealot, dark-templar, gateway,
    dark-templar, zealot, pylon, dark-templar, 3 zealot, dark-templar, pylon, dark-templar, 2 zealot, pylon,
    3 dark-templar, 2 zealot
  protoss-1200: >-
    4 probe, pylon, 2 probe, assimilator, probe, pylon, 2 probe, gateway, 3 probe, forge, probe, cybernetics-core,
    3 probe, ground-weapons-1, probe, gateway, probe, citadel-of-adun, 2 gateway, 2 pylon, probe, 2 zealot, probe,
    pylon, zealot, probe, zealot, probe, zealot, templar-archives, pylon, 4 zealot, dark-templar, zealot, probe, pylon,
    3 zealot, ground-weapons-2, zealot, dark-templar, 2 zealot, 3 pylon, dark-templar, 2 zealot, pylon, dark-templar,
    zealot, dark-templar, zealot, dark-templar, pylon, zealot, dark-templar, zealot, pylon, zealot, dark-templar,
    zealot, pylon, zealot, pylon, 2 zealot, 2 dark-templar, zealot, pylon, 2 dark-templar, pylon, gateway,
    ground-weapons-3, zealot, 2 dark-templar, 2 zealot, dark-templar, zealot, dark-templar, zealot, dark-templar,
    zealot, dark-templar, 3 zealot, dark-templar, pylon, zealot, dark-templar, zealot, dark-templar, pylon, 5 zealot,
    pylon, dark-templar, zealot, dark-templar, pylon, zealot, dark-templar, 2 zealot
  terran-450: >-
    5 scv, supply-depot, 2 scv, barracks, 4 scv, academy, scv, refinery, 2 barracks, scv, supply-depot, barracks,
    5 firebat, supply-depot, 8 firebat, supply-depot, 2 firebat, marine, 5 firebat
  terran-800: >-
    5 scv, supply-depot, scv, refinery, 4 scv, barracks, scv, supply-depot, 3 scv, academy, 2 scv, marine, scv,
    barracks, firebat, scv, supply-depot, barracks, firebat, barracks, 2 scv, engineering-bay, firebat, supply-depot,
    firebat, barracks, scv, firebat, marine, supply-depot, firebat, scv, 3 firebat, infantry-weapons-1, firebat,
    supply-depot, 11 firebat, supply-depot, 6 firebat, supply-depot, 12 firebat, supply-depot, marine, 6 firebat,
    supply-depot, 10 firebat, supply-depot, 9 firebat, supply-depot, 10 firebat
  terran-1200: >-
    5 scv, supply-depot, scv, refinery, 2 scv, engineering-bay, 3 scv, barracks, 2 scv, supply-depot, 2 scv,
    infantry-weapons-1, scv, factory, academy, 2 scv, supply-depot, 2 scv, starport, supply-depot, barracks,
    supply-depot, firebat, scv, firebat, scv, vulture, scv, supply-depot, firebat, barracks, 2 firebat, scv,
    science-facility, 3 firebat, vulture, 2 firebat, factory, 2 firebat, vulture, firebat, infantry-weapons-2, firebat,
    scv, vulture, firebat, supply-depot, 2 firebat, supply-depot, 2 firebat, supply-depot, 2 firebat, vulture, firebat,
    supply-depot, firebat, vulture, 4 firebat, 2 vulture, 2 firebat, 2 vulture, 3 firebat, supply-depot, firebat,
    vulture, firebat, marine, 2 firebat, supply-depot, 2 firebat, supply-depot, vulture, 3 firebat, vulture, firebat,
    vulture, firebat, supply-depot, firebat, vulture, firebat, vulture, firebat, supply-depot, 2 firebat, supply-depot,
    vulture, 2 firebat, vulture, firebat, infantry-weapons-3, 2 firebat, vulture, 3 firebat, vulture, firebat, vulture,
    supply-depot, 2 firebat, vulture, supply-depot, firebat, vulture, 5 firebat, vulture, firebat, supply-depot,
    vulture, 2 firebat, vulture, supply-depot, firebat, vulture, 2 firebat, supply-depot, vulture, firebat, vulture,
    2 firebat, 2 vulture, 3 firebat, supply-depot, 2 firebat, vulture, firebat, vulture, supply-depot, 3 firebat,
    2 vulture, 3 firebat, 2 vulture, 3 firebat
  zerg-450: >-
    4 drone, overlord, 2 drone, hatchery, 2 drone, hatchery, spawning-pool, drone, 2 overlord, 21 zergling
  zerg-800: >-
    5 drone, overlord, 2 drone, hatchery, 4 drone, hatchery, 2 drone, hatchery, 3 drone, hatchery, overlord, 6 drone,
    spawning-pool, 3 drone, overlord, drone, 2 zergling, overlord, zergling, drone, 4 zergling, overlord,
    evolution-chamber, 5 zergling, extractor, 5 zergling, melee-attacks-1, 7 zergling, overlord, zergling, overlord,
    13 zergling, overlord, 4 zergling, overlord, 18 zergling, overlord, zergling, overlord, 14 zergling
  zerg-1200: >-
    4 drone, overlord, 3 drone, hatchery, 3 drone, hatchery, 2 drone, extractor, 2 drone, evolution-chamber, 2 drone,
    melee-attacks-1, 2 drone, overlord, drone, hatchery, 6 drone, spawning-pool, 2 drone, overlord, 2 drone, hatchery,
    zergling, lair, 3 zergling, overlord, drone, zergling, overlord, 4 zergling, overlord, zergling, overlord,
    3 zergling, melee-attacks-2, 2 zergling, overlord, 5 zergling, overlord, 3 zergling, drone, 8 zergling, overlord,
    2 zergling, queens-nest, 4 zergling, overlord, 3 zergling, overlord, 5 zergling, overlord, hive, 6 zergling,
    overlord, zergling, overlord, 8 zergling, overlord, 5 zergling, melee-attacks-3, 3 zergling, overlord, 50 zergling,
    overlord, 3 zergling, 2 overlord, 20 zergling
