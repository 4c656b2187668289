# tiltyard tournament examples/throughput.yaml --workers 2 --json
# Ten million of the matches that `tiltyard bench skirmish` times, through Ray and Parquet.
scenarios: [7v7]
agents:
  - attack-nearest
  - {name: twin, agent: attack-nearest}
pairs: 5000000
