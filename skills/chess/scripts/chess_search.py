"""A small alpha-beta search, for where there is no Stockfish. It counts only mates and material."""

import time
from collections import Counter
from dataclasses import dataclass

import chess
import chess.engine

MOST_POSITIONS = 800_000
MOST_SECONDS = 40  # a step has 60
_DEEPEST = 10
_PASSING_SAVES = 3  # half-moves of depth
_FEWEST_PIECES_TO_PASS = 3
_MATE = 100_000
_LONGEST_LINE = 40
_VALUES = {chess.PAWN: 100, chess.KNIGHT: 300, chess.BISHOP: 320, chess.ROOK: 500, chess.QUEEN: 900}

Line = list[chess.Move]


@dataclass(frozen=True)
class Found:
    """The best line of the deepest search that ended."""

    line: Line
    score: chess.engine.Score
    depth: int
    is_decisive: bool = False
    """Whether the line mates or wins material. If not, other moves may be as good, or better."""


class _OutOfEffort(Exception):
    pass


def search(board: chess.Board) -> Found:
    """Search deeper and deeper, until a mate is found or the effort is spent. The board is changed."""
    searcher = _Searcher(board)
    material_now = searcher.material()
    found = Found([next(iter(board.legal_moves))], chess.engine.Cp(0), depth=0)
    for depth in range(1, _DEEPEST + 1):
        try:
            value, line = searcher.best(depth, -_MATE, _MATE, ply=0)
        except _OutOfEffort:
            break
        found = Found(line, _as_score(value), depth, is_decisive=value - material_now >= _VALUES[chess.PAWN])
        plies_to_mate = _MATE - abs(value)
        if plies_to_mate <= depth + 2:  # a mate by checks is seen early, and a shorter one may still exist
            break
    return found


def _as_score(value: int) -> chess.engine.Score:
    plies_to_mate = _MATE - abs(value)
    if plies_to_mate > _LONGEST_LINE:
        return chess.engine.Cp(value)
    moves = (plies_to_mate + 1) // 2
    return chess.engine.Mate(moves if value > 0 else -moves)


class _Searcher:
    def __init__(self, board: chess.Board) -> None:
        self._board = board
        self._positions = 0
        self._deadline = time.monotonic() + MOST_SECONDS
        self._best_moves: dict[tuple[int, int], chess.Move] = {}
        """By the occupied squares. They only order the moves, so a mix-up does no harm."""
        self._refutations: Counter[tuple[int, int]] = Counter()

    def best(self, depth: int, alpha: int, beta: int, ply: int) -> tuple[int, Line]:
        """Return the position's value for the side to move, within alpha and beta, and the line to it.

        Past `depth`, captures are followed until the position is quiet. Answering a check costs no depth.
        """
        self._count_position()
        board = self._board
        if ply >= _LONGEST_LINE:
            return self.material(), []
        in_check = board.is_check()
        if not in_check and self._wins_without_moving(depth, beta, ply):
            return beta, []
        if depth > 0 or in_check:
            moves = list(board.legal_moves)
            if not moves:
                return (ply - _MATE if in_check else 0), []
        else:
            material = self.material()
            if material >= beta:
                return beta, []
            alpha = max(alpha, material)
            moves = self._captures_worth(alpha - material)
        if not in_check:
            depth -= 1

        key = (board.occupied, board.occupied_co[board.turn])
        best_line: Line = []
        for move in self._likeliest_first(moves, self._best_moves.get(key)):
            board.push(move)
            opponents_value, line = self.best(depth, -beta, -alpha, ply + 1)
            board.pop()
            if -opponents_value > alpha:
                alpha = -opponents_value
                best_line = [move, *line]
                self._best_moves[key] = move
            if alpha >= beta:
                self._refutations[move.from_square, move.to_square] += 1
                break
        return alpha, best_line

    def _wins_without_moving(self, depth: int, beta: int, ply: int) -> bool:
        """Whether even passing is good enough, so that no move need be tried ("null-move pruning").

        With few pieces, having to move can be what loses, so this is not asked then.
        """
        board = self._board
        pieces = board.occupied_co[board.turn] & ~board.pawns
        if depth < _PASSING_SAVES or pieces.bit_count() < _FEWEST_PIECES_TO_PASS or self.material() < beta:
            return False
        board.push(chess.Move.null())
        opponents_value, _ = self.best(max(depth - _PASSING_SAVES, 1), -beta, 1 - beta, ply + 1)
        board.pop()
        return -opponents_value >= beta

    def _count_position(self) -> None:
        self._positions += 1
        if self._positions > MOST_POSITIONS or time.monotonic() > self._deadline:
            raise _OutOfEffort

    def material(self) -> int:
        """Return how far the side to move is ahead, in hundredths of a pawn."""
        board = self._board
        balance = 0
        for kind, value in _VALUES.items():
            own = board.pieces_mask(kind, board.turn).bit_count()
            opponents = board.pieces_mask(kind, not board.turn).bit_count()
            balance += value * (own - opponents)
        return balance

    def _captures_worth(self, needed: int) -> Line:
        """Return the captures and promotions that win more than `needed`."""
        board = self._board
        targets = board.occupied_co[not board.turn]
        moves = list(board.generate_legal_moves(to_mask=targets))
        moves += board.generate_legal_moves(board.pawns, chess.BB_BACKRANKS & ~targets)
        return [move for move in moves if self._gain(move) > needed]

    def _gain(self, move: chess.Move) -> int:
        taken = self._board.piece_type_at(move.to_square)
        return _VALUES.get(taken or 0, 0) + _VALUES.get(move.promotion or 0, 0)

    def _likeliest_first(self, moves: Line, earlier_best: chess.Move | None) -> Line:
        def promise(move: chess.Move) -> tuple[bool, int, int]:
            gain = self._gain(move)
            if gain:  # of two ways to take a piece, the one with the cheaper piece
                gain -= self._board.piece_type_at(move.from_square) or 0
            return move == earlier_best, gain, self._refutations[move.from_square, move.to_square]

        return sorted(moves, key=promise, reverse=True)
