description: Side 0 can take a city, but keeps it only by guarding it against the strong piece.
turn_limit: 40
map: |
  .. .. .. .. .. .. .. .. .. ..
  .. .. .. .. .. .. .. .. .. ..
  .. .. a3 .. .. B2 .. a5 .. ..
  .. .. .. .. .. .. .. .. .. ..
  .. .. .. .. .. .. .. b6 .. ..
  .. .. .. .. .. .. .. .. .. ..
  .. .. .. .. .. .. .. .. .. ..
  .. .. .. .. .. .. .. .. .. ..
  .. .. .. .. .. .. .. .. .. ..
  .. .. .. .. .. .. .. .. .. ..
