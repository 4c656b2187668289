# A race of your own, for another game: tiltyard plan --race examples/frontier-race.yaml --seconds 600
# The two resources are always called minerals and gas. Here they stand for gold and oil.
description: Settlers who raise militia, riders and cannon.
frames_per_second: 10
minerals: 200
supply_cap: 100
mineral_rate: 0.08
mineral_workers: 12
crowded_workers: 6
gas_rate: 0.1
gas_workers: 2

worker: settler
base: town-hall
refinery: oil-well
start: {town-hall: 1, settler: 3}

actions:
  settler: {minerals: 60, frames: 150, supply: 1, by: town-hall}
  town-hall: {minerals: 500, frames: 1200, provides: 6, by: settler}
  cabin: {minerals: 80, frames: 250, provides: 6, by: settler}
  oil-well: {minerals: 120, frames: 400, by: settler}
  fort: {minerals: 200, frames: 600, by: settler, needs: cabin}
  stable: {minerals: 100, frames: 300, by: fort, producer: extended}
  foundry: {minerals: 250, gas: 80, frames: 700, by: settler, needs: fort}
  militia:
    minerals: 70
    frames: 200
    supply: 1
    by: fort
    hp: 50
    weapon: {damage: 8, bonus: 2, cooldown: 15, range: 128}
  rider:
    minerals: 130
    gas: 20
    frames: 300
    supply: 2
    by: fort
    needs: stable
    hp: 120
    weapon: {damage: 20, bonus: 2, cooldown: 12, range: 32}
  cannon:
    minerals: 180
    gas: 120
    frames: 450
    supply: 3
    by: foundry
    hp: 90
    weapon: {damage: 55, cooldown: 50, range: 288}
  steel: {minerals: 150, gas: 100, frames: 900, by: foundry, improves: [militia, rider]}
