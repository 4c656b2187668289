# Figures from StarCraft: Brood War, as BWAPI lists them. Only units' ground weapons are given; hp includes shields.
description: Terran. A builder is busy until its building stands. terran-800 sets the deadline to 800 seconds.
worker: scv
base: command-center
refinery: refinery
start: {command-center: 1, scv: 4}

actions:
  # Units
  scv: {minerals: 50, frames: 300, supply: 1, by: command-center}
  marine:
    minerals: 50
    frames: 360
    supply: 1
    by: barracks
    hp: 40
    weapon: {damage: 6, bonus: 1, cooldown: 15, range: 128}
  firebat:
    minerals: 50
    gas: 25
    frames: 360
    supply: 1
    by: barracks
    needs: academy
    hp: 50
    weapon: {damage: 8, hits: 2, bonus: 1, cooldown: 22, range: 32}
  medic: {minerals: 50, gas: 25, frames: 450, supply: 1, by: barracks, needs: academy}
  ghost:
    minerals: 25
    gas: 75
    frames: 750
    supply: 1
    by: barracks
    needs: [academy, covert-ops]
    hp: 45
    weapon: {damage: 10, bonus: 1, cooldown: 22, range: 224}
  vulture:
    minerals: 75
    frames: 450
    supply: 2
    by: factory
    hp: 80
    weapon: {damage: 20, bonus: 2, cooldown: 30, range: 160}
  goliath:
    minerals: 100
    gas: 50
    frames: 600
    supply: 2
    by: factory
    needs: armory
    hp: 125
    weapon: {damage: 12, bonus: 1, cooldown: 22, range: 192}
  siege-tank:
    minerals: 150
    gas: 100
    frames: 750
    supply: 2
    by: factory
    needs: machine-shop
    hp: 150
    weapon: {damage: 30, bonus: 3, cooldown: 37, range: 224}
    special: {damage: 70, bonus: 5, cooldown: 75, range: 384, needs: siege-mode}
  dropship: {minerals: 100, gas: 100, frames: 750, supply: 2, by: starport, needs: control-tower}
  valkyrie: {minerals: 250, gas: 125, frames: 750, supply: 3, by: starport, needs: [control-tower, armory]}
  wraith:
    minerals: 150
    gas: 100
    frames: 900
    supply: 2
    by: starport
    hp: 120
    weapon: {damage: 8, bonus: 1, cooldown: 30, range: 160}
  science-vessel:
    minerals: 100
    gas: 225
    frames: 1200
    supply: 2
    by: starport
    needs: [control-tower, science-facility]
  battlecruiser:
    minerals: 400
    gas: 300
    frames: 2000
    supply: 6
    by: starport
    needs: [control-tower, physics-lab]
    hp: 500
    weapon: {damage: 25, bonus: 3, cooldown: 30, range: 192}

  # Buildings
  command-center: {minerals: 400, frames: 1800, provides: 10, by: scv}
  comsat-station: {minerals: 50, gas: 50, frames: 600, by: command-center, producer: extended, needs: academy}
  supply-depot: {minerals: 100, frames: 600, provides: 8, by: scv}
  refinery: {minerals: 100, frames: 600, by: scv}
  barracks: {minerals: 150, frames: 1200, by: scv, needs: command-center}
  academy: {minerals: 150, frames: 1200, by: scv, needs: barracks}
  factory: {minerals: 200, gas: 100, frames: 1200, by: scv, needs: barracks}
  starport: {minerals: 150, gas: 100, frames: 1050, by: scv, needs: factory}
  control-tower: {minerals: 50, gas: 50, frames: 600, by: starport, producer: extended}
  science-facility: {minerals: 100, gas: 150, frames: 900, by: scv, needs: starport}
  covert-ops: {minerals: 50, gas: 50, frames: 600, by: science-facility, producer: extended}
  physics-lab: {minerals: 50, gas: 50, frames: 600, by: science-facility, producer: extended}
  machine-shop: {minerals: 50, gas: 50, frames: 600, by: factory, producer: extended}
  engineering-bay: {minerals: 125, frames: 900, by: scv, needs: command-center}
  armory: {minerals: 100, gas: 50, frames: 1200, by: scv, needs: factory}
  missile-turret: {minerals: 75, frames: 450, by: scv, needs: engineering-bay}
  bunker: {minerals: 100, frames: 450, by: scv, needs: barracks}

  # Upgrades and research
  infantry-weapons-1: {minerals: 100, gas: 100, frames: 4000, by: engineering-bay, improves: [marine, firebat, ghost]}
  infantry-weapons-2:
    minerals: 175
    gas: 175
    frames: 4480
    by: engineering-bay
    needs: [infantry-weapons-1, science-facility]
    improves: [marine, firebat, ghost]
  infantry-weapons-3:
    minerals: 250
    gas: 250
    frames: 4960
    by: engineering-bay
    needs: [infantry-weapons-2, science-facility]
    improves: [marine, firebat, ghost]
  vehicle-weapons-1: {minerals: 100, gas: 100, frames: 4000, by: armory, improves: [vulture, goliath, siege-tank]}
  vehicle-weapons-2:
    minerals: 175
    gas: 175
    frames: 4480
    by: armory
    needs: [vehicle-weapons-1, science-facility]
    improves: [vulture, goliath, siege-tank]
  vehicle-weapons-3:
    minerals: 250
    gas: 250
    frames: 4960
    by: armory
    needs: [vehicle-weapons-2, science-facility]
    improves: [vulture, goliath, siege-tank]
  ship-weapons-1: {minerals: 100, gas: 100, frames: 4000, by: armory, improves: [wraith, battlecruiser]}
  ship-weapons-2:
    minerals: 150
    gas: 150
    frames: 4480
    by: armory
    needs: [ship-weapons-1, science-facility]
    improves: [wraith, battlecruiser]
  ship-weapons-3:
    minerals: 200
    gas: 200
    frames: 4960
    by: armory
    needs: [ship-weapons-2, science-facility]
    improves: [wraith, battlecruiser]
  siege-mode: {minerals: 150, gas: 150, frames: 1200, by: machine-shop, most: 1}
  stim-packs: {minerals: 100, gas: 100, frames: 1200, by: academy, most: 1}
