"""Builds a position from the rows of a picture, and finds its best moves."""

import shutil

import chess
import chess.engine
from chess_search import search

_SIZE = 8
_COLOURS = {"white": chess.WHITE, "black": chess.BLACK}
_STOCKFISH_NODES = 1_000_000  # unlike a time limit, this gives the same move on a busy machine
_MOVES_SHOWN = 3
_LINE_LENGTH = 7


def position(rows: list[str], bottom: str, to_move: str) -> chess.Board:
    """Return the board for eight rows as they are drawn, and print its pieces.

    A king and a rook on their first squares may castle. For other rights, or en passant, use a FEN.
    """
    rows = ["".join(row).replace(" ", "") for row in rows]
    lengths = [len(row) for row in rows]
    if lengths != [_SIZE] * _SIZE:
        raise ValueError(f"Give 8 rows of 8 squares, with a dot for an empty one. These have {lengths}.")
    if _colour(bottom) == chess.BLACK:
        rows = [row[::-1] for row in reversed(rows)]

    board = chess.Board.empty()
    for rank, row in enumerate(reversed(rows)):
        for file, symbol in enumerate(row):
            if symbol != ".":
                board.set_piece_at(chess.square(file, rank), chess.Piece.from_symbol(symbol))
    board.turn = _colour(to_move)
    board.castling_rights = chess.BB_CORNERS
    board.castling_rights = board.clean_castling_rights()
    for name, colour in _COLOURS.items():
        print(f"{name}: {_pieces_of(board, colour)}")
    print("FEN:", board.fen())
    _check(board)
    return board


def best_moves(board: chess.Board | str, stockfish: bool = True) -> str:
    """Return the best moves as text, by Stockfish if it can be started, or else by a short search."""
    if isinstance(board, str):
        board = chess.Board(board)
    _check(board)
    if not any(board.legal_moves):
        return "No move is possible: the game is over. Check the position and the side to move."
    lines = None
    if stockfish:
        lines = _ask_stockfish(board)
    if lines:
        return "\n".join(["Stockfish, best first:", *lines])

    found = search(board.copy())
    heading = f"A search of {found.depth} half-moves, which sees only mates and won material:"
    lines = [heading, _describe(board, found.line, found.score)]
    if not found.is_decisive:
        lines.append("It found no win, so this move is a guess. Check the position, or try your own lines.")
    return "\n".join(lines)


def _ask_stockfish(board: chess.Board) -> list[str] | None:
    program = shutil.which("stockfish")
    if not program:
        return None
    try:
        with chess.engine.SimpleEngine.popen_uci(program) as engine:
            results = engine.analyse(board, chess.engine.Limit(nodes=_STOCKFISH_NODES), multipv=_MOVES_SHOWN)
    except (OSError, NotImplementedError, chess.engine.EngineError):  # the sandbox may start no program
        return None
    return [_describe(board, result["pv"], result["score"].relative) for result in results]


def _describe(board: chess.Board, line: list[chess.Move], score: chess.engine.Score) -> str:
    """Return a line's first move, what it is worth to the side that makes it, and how it goes on."""
    mate = score.mate()
    if mate is None:
        worth = f"{(score.score() or 0) / 100:+.1f} pawns"
    elif mate > 0:
        worth = f"mates in {mate}"
    else:
        worth = f"is mated in {-mate}"
    return f"{board.san(line[0])} ({worth}): {board.variation_san(line[:_LINE_LENGTH])}"


def _check(board: chess.Board) -> None:
    """Refuse a position that no game can reach. It was misread, and would crash an engine."""
    if not board.is_valid():
        faults = str(board.status().name).lower().replace("_", " ").replace("|", ", ")
        raise ValueError(f"This position is impossible ({faults}). Check the pieces and the side to move.")


def _colour(name: str) -> chess.Color:
    if name.lower() not in _COLOURS:
        raise ValueError(f"A side is 'white' or 'black', not {name!r}.")
    return _COLOURS[name.lower()]


def _pieces_of(board: chess.Board, colour: chess.Color) -> str:
    names = []
    for kind in reversed(chess.PIECE_TYPES):
        for square in board.pieces(kind, colour):
            names.append(chess.piece_symbol(kind).upper() + chess.square_name(square))
    return " ".join(names)
