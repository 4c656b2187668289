# Figures from StarCraft: Brood War, as BWAPI lists them. Only units' ground weapons are given; hp includes shields.
description: Zerg. Units hatch from larvae, and a building uses up its drone. zerg-800 sets the deadline to 800 seconds.
worker: drone
base: hatchery
refinery: extractor
larvae: {nest: hatchery, frames: 342, most: 3, first: 1}
start: {hatchery: 1, drone: 4, overlord: 1}

actions:
  # Units
  drone: {minerals: 50, frames: 300, supply: 1, by: larva}
  lurker:
    minerals: 50
    gas: 100
    frames: 600
    supply: 2
    by: hydralisk
    producer: consumed
    needs: lurker-aspect
    hp: 125
    weapon: {damage: 20, bonus: 2, cooldown: 37, range: 192}
  zergling:
    minerals: 50
    frames: 420
    supply: 1
    makes: 2
    by: larva
    needs: spawning-pool
    hp: 35
    weapon: {damage: 5, bonus: 1, cooldown: 8, range: 15}
  hydralisk:
    minerals: 75
    gas: 25
    frames: 420
    supply: 1
    by: larva
    needs: hydralisk-den
    hp: 80
    weapon: {damage: 10, bonus: 1, cooldown: 15, range: 128}
  scourge: {minerals: 25, gas: 75, frames: 450, supply: 1, makes: 2, by: larva, needs: spire}
  overlord: {minerals: 100, frames: 600, provides: 8, by: larva}
  mutalisk:
    minerals: 100
    gas: 100
    frames: 600
    supply: 2
    by: larva
    needs: spire
    hp: 120
    weapon: {damage: 9, bonus: 1, cooldown: 30, range: 96}
  queen: {minerals: 100, gas: 100, frames: 750, supply: 2, by: larva, needs: queens-nest}
  defiler: {minerals: 50, gas: 150, frames: 750, supply: 2, by: larva, needs: defiler-mound}
  ultralisk:
    minerals: 200
    gas: 200
    frames: 900
    supply: 4
    by: larva
    needs: ultralisk-cavern
    hp: 400
    weapon: {damage: 20, bonus: 3, cooldown: 15, range: 25}
  guardian:
    minerals: 50
    gas: 100
    frames: 600
    supply: 2
    by: mutalisk
    producer: consumed
    needs: greater-spire
    hp: 150
    weapon: {damage: 20, bonus: 2, cooldown: 30, range: 256}
  devourer: {minerals: 150, gas: 50, frames: 600, supply: 2, by: mutalisk, producer: consumed, needs: greater-spire}

  # Buildings
  hatchery: {minerals: 300, frames: 1800, provides: 1, by: drone, producer: consumed}
  lair: {minerals: 150, gas: 100, frames: 1500, by: hatchery, producer: consumed, needs: spawning-pool}
  hive: {minerals: 200, gas: 150, frames: 1800, by: lair, producer: consumed, needs: queens-nest}
  hydralisk-den: {minerals: 100, gas: 50, frames: 600, by: drone, producer: consumed, needs: spawning-pool}
  defiler-mound: {minerals: 100, gas: 100, frames: 900, by: drone, producer: consumed, needs: hive}
  greater-spire: {minerals: 100, gas: 150, frames: 1800, by: spire, producer: consumed, needs: hive}
  queens-nest: {minerals: 150, gas: 100, frames: 900, by: drone, producer: consumed, needs: lair}
  evolution-chamber: {minerals: 75, frames: 600, by: drone, producer: consumed, needs: hatchery}
  ultralisk-cavern: {minerals: 150, gas: 200, frames: 1200, by: drone, producer: consumed, needs: hive}
  spire: {minerals: 200, gas: 150, frames: 1800, by: drone, producer: consumed, needs: lair}
  spawning-pool: {minerals: 200, frames: 1200, by: drone, producer: consumed, needs: hatchery}
  creep-colony: {minerals: 75, frames: 300, by: drone, producer: consumed}
  spore-colony: {minerals: 50, frames: 300, by: creep-colony, producer: consumed, needs: evolution-chamber}
  sunken-colony: {minerals: 50, frames: 300, by: creep-colony, producer: consumed, needs: spawning-pool}
  extractor: {minerals: 50, frames: 600, by: drone, producer: consumed}

  # Upgrades and research
  melee-attacks-1: {minerals: 100, gas: 100, frames: 4000, by: evolution-chamber, improves: [zergling, ultralisk]}
  melee-attacks-2:
    minerals: 150
    gas: 150
    frames: 4480
    by: evolution-chamber
    needs: [melee-attacks-1, lair]
    improves: [zergling, ultralisk]
  melee-attacks-3:
    minerals: 200
    gas: 200
    frames: 4960
    by: evolution-chamber
    needs: [melee-attacks-2, hive]
    improves: [zergling, ultralisk]
  missile-attacks-1: {minerals: 100, gas: 100, frames: 4000, by: evolution-chamber, improves: [hydralisk, lurker]}
  missile-attacks-2:
    minerals: 150
    gas: 150
    frames: 4480
    by: evolution-chamber
    needs: [missile-attacks-1, lair]
    improves: [hydralisk, lurker]
  missile-attacks-3:
    minerals: 200
    gas: 200
    frames: 4960
    by: evolution-chamber
    needs: [missile-attacks-2, hive]
    improves: [hydralisk, lurker]
  flyer-attacks-1: {minerals: 100, gas: 100, frames: 4000, by: [spire, greater-spire], improves: [mutalisk, guardian]}
  flyer-attacks-2:
    minerals: 175
    gas: 175
    frames: 4480
    by: [spire, greater-spire]
    needs: [flyer-attacks-1, lair]
    improves: [mutalisk, guardian]
  flyer-attacks-3:
    minerals: 250
    gas: 250
    frames: 4960
    by: [spire, greater-spire]
    needs: [flyer-attacks-2, hive]
    improves: [mutalisk, guardian]
  lurker-aspect: {minerals: 200, gas: 200, frames: 1800, by: hydralisk-den, needs: lair, most: 1}
