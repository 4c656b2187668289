command: python3 referee.py {agent0} {agent1} --seed {seed}
pairs: 10
