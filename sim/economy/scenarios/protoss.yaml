# Figures from StarCraft: Brood War, as BWAPI lists them. Only units' ground weapons are given; hp includes shields.
description: Protoss. A builder goes straight back to mining. protoss-800 sets the deadline to 800 seconds.
worker: probe
base: nexus
refinery: assimilator
start: {nexus: 1, probe: 4}

actions:
  # Units
  probe: {minerals: 50, frames: 300, supply: 1, by: nexus}
  interceptor:
    minerals: 25
    frames: 300
    by: carrier
    hp: 80
    most_each: 4
    special: {damage: 6, bonus: 1, cooldown: 37, range: 128}
  dark-archon: {frames: 300, supply: 4, by: dark-templar, producer: consumed, takes: 2}
  zealot:
    minerals: 100
    frames: 600
    supply: 2
    by: gateway
    hp: 160
    weapon: {damage: 8, hits: 2, bonus: 1, cooldown: 22, range: 15}
  dark-templar:
    minerals: 125
    gas: 100
    frames: 750
    supply: 2
    by: gateway
    needs: templar-archives
    hp: 120
    weapon: {damage: 40, bonus: 3, cooldown: 30, range: 15}
  dragoon:
    minerals: 125
    gas: 50
    frames: 750
    supply: 2
    by: gateway
    needs: cybernetics-core
    hp: 180
    weapon: {damage: 20, bonus: 2, cooldown: 30, range: 128}
  high-templar: {minerals: 50, gas: 150, frames: 750, supply: 2, by: gateway, needs: templar-archives}
  archon:
    frames: 300
    supply: 4
    by: high-templar
    producer: consumed
    takes: 2
    hp: 360
    weapon: {damage: 30, bonus: 3, cooldown: 20, range: 64}
  scarab:
    minerals: 15
    frames: 105
    by: reaver
    hp: 30
    most_each: 1  # a reaver fires one at a time
    special: {damage: 100, cooldown: 60, range: 128}
  observer: {minerals: 25, gas: 75, frames: 600, supply: 1, by: robotics-facility, needs: observatory}
  shuttle: {minerals: 200, frames: 900, supply: 2, by: robotics-facility}
  reaver: {minerals: 200, gas: 100, frames: 1050, supply: 4, by: robotics-facility, needs: robotics-support-bay}
  corsair: {minerals: 150, gas: 100, frames: 600, supply: 2, by: stargate}
  scout:
    minerals: 275
    gas: 125
    frames: 1200
    supply: 3
    by: stargate
    hp: 250
    weapon: {damage: 8, bonus: 1, cooldown: 30, range: 128}
  carrier: {minerals: 350, gas: 250, frames: 2100, supply: 6, by: stargate, needs: fleet-beacon}
  arbiter:
    minerals: 100
    gas: 350
    frames: 2400
    supply: 4
    by: stargate
    needs: arbiter-tribunal
    hp: 350
    weapon: {damage: 10, bonus: 1, cooldown: 45, range: 160}

  # Buildings
  nexus: {minerals: 400, frames: 1800, provides: 9, by: probe, producer: free}
  robotics-facility:
    minerals: 200
    gas: 200
    frames: 1200
    by: probe
    producer: free
    needs: [cybernetics-core, pylon]
  pylon: {minerals: 100, frames: 450, provides: 8, by: probe, producer: free}
  assimilator: {minerals: 100, frames: 600, by: probe, producer: free}
  observatory: {minerals: 50, gas: 100, frames: 450, by: probe, producer: free, needs: [robotics-facility, pylon]}
  gateway: {minerals: 150, frames: 900, by: probe, producer: free, needs: [nexus, pylon]}
  photon-cannon: {minerals: 150, frames: 750, by: probe, producer: free, needs: [forge, pylon]}
  citadel-of-adun: {minerals: 150, gas: 100, frames: 900, by: probe, producer: free, needs: [cybernetics-core, pylon]}
  cybernetics-core: {minerals: 200, frames: 900, by: probe, producer: free, needs: [gateway, pylon]}
  templar-archives: {minerals: 150, gas: 200, frames: 900, by: probe, producer: free, needs: [citadel-of-adun, pylon]}
  forge: {minerals: 150, frames: 600, by: probe, producer: free, needs: [nexus, pylon]}
  stargate: {minerals: 150, gas: 150, frames: 1050, by: probe, producer: free, needs: [cybernetics-core, pylon]}
  fleet-beacon: {minerals: 300, gas: 200, frames: 900, by: probe, producer: free, needs: [stargate, pylon]}
  arbiter-tribunal:
    minerals: 200
    gas: 150
    frames: 900
    by: probe
    producer: free
    needs: [templar-archives, stargate, pylon]
  robotics-support-bay:
    minerals: 150
    gas: 100
    frames: 450
    by: probe
    producer: free
    needs: [robotics-facility, pylon]

  # Upgrades and research
  ground-weapons-1:
    minerals: 100
    gas: 100
    frames: 4000
    by: forge
    improves: [zealot, dragoon, dark-templar, archon]
  ground-weapons-2:
    minerals: 150
    gas: 150
    frames: 4480
    by: forge
    needs: [ground-weapons-1, templar-archives]
    improves: [zealot, dragoon, dark-templar, archon]
  ground-weapons-3:
    minerals: 200
    gas: 200
    frames: 4960
    by: forge
    needs: [ground-weapons-2, templar-archives]
    improves: [zealot, dragoon, dark-templar, archon]
  air-weapons-1: {minerals: 100, gas: 100, frames: 4000, by: cybernetics-core, improves: [scout, arbiter, interceptor]}
  air-weapons-2:
    minerals: 175
    gas: 175
    frames: 4480
    by: cybernetics-core
    needs: [air-weapons-1, fleet-beacon]
    improves: [scout, arbiter, interceptor]
  air-weapons-3:
    minerals: 250
    gas: 250
    frames: 4960
    by: cybernetics-core
    needs: [air-weapons-2, fleet-beacon]
    improves: [scout, arbiter, interceptor]
