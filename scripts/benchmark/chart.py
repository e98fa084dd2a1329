"""A bar chart as SVG."""

from html import escape

ROW, LEFT, BAR_ROOM, TOP = 30, 180, 380, 44


def bars(title: str, ratios: dict[str, float]) -> str:
    """One bar per name, beside a line at 1."""
    unit = BAR_ROOM / max(1.0, *ratios.values())
    height = TOP + ROW * len(ratios) + 24
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + BAR_ROOM + 70}" height="{height}"'
        ' font-family="sans-serif" font-size="14">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>',
    ]
    for row, (name, ratio) in enumerate(ratios.items()):
        y, width = TOP + ROW * row, ratio * unit
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 15}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{width:.1f}" height="20" fill="#2b6cb0"/>',
            f'<text x="{LEFT + width + 6:.1f}" y="{y + 15}">{ratio:.1f}&#215;</text>',
        ]
    x = f"{LEFT + unit:.1f}"
    parts += [
        f'<line x1="{x}" x2="{x}" y1="{TOP - 6}" y2="{height - 24}" stroke="#c05621"/>',
        f'<text x="{x}" y="{height - 8}" text-anchor="middle" fill="#c05621">ld.lld</text>',
        "</svg>",
    ]
    return "\n".join(parts) + "\n"
