"""Plain text in columns."""

from collections.abc import Sequence

from rich.cells import cell_len


def aligned(lines: Sequence[Sequence[str]], alignment: str) -> str:
    """Cells in columns, each aligned by its character of `alignment`, < or >. Nothing is cut or wrapped."""
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        gap = " " * (width - cell_len(cell))
        return cell + gap if side == "<" else gap + cell

    return "\n".join("  ".join(map(padded, line, widths, alignment)).rstrip() for line in lines)
