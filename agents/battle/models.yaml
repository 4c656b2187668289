opening: {combat: border, groups: 3, line_gap: 17, per_line: 25, selection: 
    centre, spacing: 14, speed: 1, wedge: 8}
opponents:
  line:
    deviation: [0.3059, 0.0124, 0.9609]
    formation: {combat: border, groups: 3, line_gap: 17, per_line: 25, selection: 
        centre, spacing: 14, speed: 1, wedge: 8}
    mean: [5.08, 0.0077, 13.3782]
  potential-field:
    deviation: [0.4484, 0.0254, 3.5582]
    formation: {combat: border, groups: 3, line_gap: 17, per_line: 25, selection: 
        centre, spacing: 14, speed: 1, wedge: 8}
    mean: [9.83, 0.2597, 30.1135]
  squads:
    deviation: [0.4771, 0.033, 0.1318]
    formation: {combat: border, groups: 3, line_gap: 17, per_line: 25, selection: 
        centre, spacing: 14, speed: 1, wedge: 8}
    mean: [4.82, 0.0866, 9.8212]
