description: Side 0's weak piece can take an empty city under the enemy's nose, while the strong ones come up.
turn_limit: 40
map: |
  .. .. .. .. .. .. .. .. .. ..
  .. .. .. .. .. .. .. .. .. ..
  .. .. .. .. b5 .. .. .. .. ..
  .. .. .. a2 .. .. .. .. .. ..
  .. .. B* .. .. .. .. .. .. ..
  .. .. .. b4 .. .. .. .. .. ..
  .. .. .. .. .. .. .. .. .. ..
  .. .. .. .. .. a4 a4 .. .. ..
  .. .. .. .. .. .. .. .. .. ..
  .. .. .. .. .. .. .. .. .. ..
