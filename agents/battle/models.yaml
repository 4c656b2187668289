# Written by `tiltyard study formations`, which keeps the opening that it finds here.
# The opening is the result of `tiltyard sweep examples/formation-sweep.yaml`.
opening:
  spacing: 19
  line_gap: 6
  wedge: -5
  speed: 3
  groups: 2
  per_line: 46
  selection: leader
  combat: border
opponents:
  potential-field:
    mean:
      - 9.955
      - 0.2519
      - 32.1216
    deviation:
      - 0.2509
      - 0.0225
      - 2.6308
    formation:
      spacing: 30
      line_gap: 49
      wedge: -5
      speed: 3
      groups: 7
      per_line: 7
      selection: leader
      combat: border
  squads:
    mean:
      - 4.975
      - 0.0835
      - 9.8634
    deviation:
      - 0.1561
      - 0.0278
      - 0.1383
    formation:
      spacing: 13
      line_gap: 41
      wedge: 0
      speed: 3
      groups: 2
      per_line: 26
      selection: nearby
      combat: retreat
  line:
    mean:
      - 5.1
      - 0.0148
      - 15.4402
    deviation:
      - 0.3162
      - 0.0138
      - 0.7188
    formation:
      spacing: 18
      line_gap: 12
      wedge: -8
      speed: 1
      groups: 1
      per_line: 49
      selection: leader
      combat: border
