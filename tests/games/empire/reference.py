"""The rules and the search once more, slowly and obviously, sharing no code with the kernels.

Squares are (row, column), and a piece is named (side, number).
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

STEPS = [(0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)]
BOARD = set(product(range(10), repeat=2))
WIN = Fraction(1 << 40, 1000)


@dataclass(frozen=True)
class Game:
    squares: dict
    strengths: dict  # of the living
    owners: dict  # by the city's square; None for a free city
    turn: int
    turn_limit: int

    @classmethod
    def of(cls, state, world):
        pieces = list(product(range(2), range(8)))
        owners = {
            divmod(int(square), 10): next((side for side in range(2) if state.cities[side] >> city & 1), None)
            for city, square in enumerate(world.city_square[: world.city_count])
        }
        squares = {piece: divmod(int(state.square[piece]), 10) for piece in pieces}
        strengths = {piece: int(state.strength[piece]) for piece in pieces if state.strength[piece]}
        return cls(squares, strengths, owners, int(state.turn), int(world.turn_limit))

    def army(self, side):
        return sorted(piece for piece in self.strengths if piece[0] == side)

    def strength(self, side):
        return sum(self.strengths[piece] for piece in self.army(side))

    def over(self):
        return self.turn >= self.turn_limit or not self.army(0) or not self.army(1)

    def moves(self, piece):
        return [move for move in range(5) if beside(self.squares[piece], move) in BOARD]

    def moved(self, piece, move):
        side, there = piece[0], beside(self.squares[piece], move)
        squares, strengths, owners = dict(self.squares), dict(self.strengths), dict(self.owners)
        holder = next((other for other in strengths if squares[other] == there), None)
        if holder is None and there in BOARD:
            squares[piece] = there
            if owners.get(there, side) != side:
                for other in strengths:
                    strengths[other] += (other[0] == side) - (other[0] == owners[there])
                owners[there] = side
        elif holder is not None and holder[0] != side:
            strengths[holder] -= 1 if strengths[holder] >= strengths[piece] else 2
            strengths[piece] -= 1
        return replace(self, squares=squares, owners=owners, strengths={p: s for p, s in strengths.items() if s > 0})

    def played(self, moves):
        game = self
        for piece in self.army(self.turn % 2):
            game = game.moved(piece, moves[piece])
        return replace(game, turn=self.turn + 1)


def beside(square, move):
    return square[0] + STEPS[move][0], square[1] + STEPS[move][1]


def gap(one, other):
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def groups(game, side, settings):
    def influence(square):
        return sum(
            strength * max(settings.reach + 1 - gap(square, game.squares[piece]), 0) * (1 if piece[0] == side else -1)
            for piece, strength in game.strengths.items()
        )

    dominated, found = {square for square in BOARD if influence(square) > 0}, []
    for piece in game.army(side):
        region, grown = set(), {game.squares[piece]} & dominated
        while grown != region:
            region, grown = grown, {beside(square, move) for square in grown for move in range(5)} & dominated
        group = [other for other in game.army(side) if other == piece or game.squares[other] in region]
        found += [group] * (group not in found)
    found.sort(key=lambda group: -sum(game.strengths[piece] for piece in group))
    commanded = {piece: index for index, group in enumerate(found[: settings.commanders]) for piece in group}

    def group_of(piece):
        return commanded[min(sorted(commanded), key=lambda friend: gap(game.squares[piece], game.squares[friend]))]

    return [[p for p in game.army(side) if group_of(p) == index] for index in sorted(set(commanded.values()))]


def targets(game, side, settings):
    enemies = [game.squares[enemy] for enemy in game.army(1 - side)]
    points = [city for city, owner in game.owners.items() if owner != side] + enemies
    chosen, claimed = {}, set()
    for group in groups(game, side, settings):

        def merit(point, group=group):
            journeys = [gap(point, game.squares[piece]) for piece in group]
            balance = sum(journey <= settings.radius for journey in journeys)
            balance -= sum(gap(point, enemy) <= settings.radius for enemy in enemies)
            return balance - settings.travel * sum(journeys) / len(group), -sum(journeys)

        target = max([point for point in points if point not in claimed] or points, key=merit)
        claimed.add(target)
        chosen |= dict.fromkeys(group, target)
    return chosen


class Search:
    """`precedence[side][move]` says how ties fall."""

    def __init__(self, game, settings, precedence):
        self.game, self.settings, self.precedence, self.side = game, settings, precedence, game.turn % 2
        self.targets = targets(game, 0, settings) | targets(game, 1, settings)
        self.lines, self.states = {}, 0

    def heuristic(self, game, side):
        army, enemies, owners = game.army(side), game.army(1 - side), list(game.owners.values())

        def closeness(places_for):
            return sum(10 - min((gap(game.squares[p], place) for place in places_for(p)), default=0) for p in army)

        terms = {
            "near_target": closeness(lambda piece: [self.targets[piece]]),
            "cities": owners.count(side) - owners.count(1 - side),
            "strength": game.strength(side) - game.strength(1 - side),
            "pieces": len(army) - len(enemies),
            "near_city": closeness(lambda piece: game.owners),
            "near_enemy": closeness(lambda piece: [game.squares[enemy] for enemy in enemies]),
            "enemy_strength": -game.strength(1 - side),
        }
        return Fraction(sum(round(1000 * getattr(self.settings, name)) * term for name, term in terms.items()), 1000)

    def leaf(self, game):
        lead = game.strength(self.side) - game.strength(1 - self.side)
        return self.heuristic(game, self.side) + game.over() * WIN * ((lead > 0) - (lead < 0))

    def ranked(self, game, piece):
        def merit(move):
            return self.heuristic(game.moved(piece, move), piece[0]), self.precedence[piece[0]][move]

        return sorted(game.moves(piece), key=merit, reverse=True)

    def greedy(self):
        game, moves = self.game, {}
        for piece in game.army(self.side):
            moves[piece] = self.ranked(game, piece)[0]
            game = game.moved(piece, moves[piece])
        return moves

    def hierarchical(self):
        """Each piece's value and line of play."""
        results = {}
        for focus in self.game.army(self.side):
            results[focus] = _, line = self.minimax(self.game, focus, 0)
            self.lines[focus] = dict(enumerate(line if self.settings.remember == "line" else line[:1]))
        return results

    def minimax(self, game, focus, ply):
        if ply == self.settings.depth or game.over():
            return self.leaf(game), []
        ours, army = game.turn % 2 == self.side, game.army(game.turn % 2)
        mover = focus if ours else min(army, key=lambda enemy: gap(game.squares[enemy], game.squares[focus]))
        remembered = {piece: self.lines.get(piece, {}).get(ply) for piece in army if piece != mover}
        moves = {piece: self.ranked(game, piece)[0] if move is None else move for piece, move in remembered.items()}
        options = []
        for move in self.ranked(game, mover) if mover in army else [None]:
            self.states += 1
            value, line = self.minimax(game.played(moves | {mover: move}), focus, ply + 1)
            options.append((value, [move, *line]))
        return (max if ours else min)(options, key=lambda option: option[0])

    def joint_minimax(self, game, depth):
        """The full search, over every combination of a side's moves."""
        if depth == 0 or game.over():
            return self.leaf(game)
        army = game.army(game.turn % 2)
        turns = (dict(zip(army, moves, strict=True)) for moves in product(*map(game.moves, army)))
        values = [self.joint_minimax(game.played(moves), depth - 1) for moves in turns]
        return max(values) if game.turn % 2 == self.side else min(values)
