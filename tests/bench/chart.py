"""The README's chart: for each of the camera's rows, pixlift beside its peer, in each browser."""

from html import escape

TITLES, PANEL, ROW, TOP = 225, 330, 44, 62
STYLE = "text{font:12px sans-serif;fill:#1f2937}.head{font-weight:bold;font-size:14px}.ours{font-weight:bold;fill:#0f766e}"


def text(x, y, content, kind=""):
    return f'<text x="{x:.0f}" y="{y}" class="{kind}">{escape(content)}</text>'


def chart(results):
    heading = "Milliseconds from a 1920×1080 video frame to a model's input, with no GPU. Shorter is faster."
    parts = [text(12, 22, heading)]
    for column, found in enumerate(results):
        left, rows = TITLES + column * PANEL, found["frames"]
        parts.append(text(left, TOP - 12, found["name"], "head"))
        for number, result in enumerate(rows):
            top, scale = TOP + number * ROW, 165 / max(result.ours, result.theirs)
            bars = (
                (result.ours, "#14b8a6", f"pixlift ({result.theirs / result.ours:.1f}×)", "ours"),
                (result.theirs, "#9ca3af", result.peer.library, ""),
            )
            for y, (time, colour, label, kind) in zip((top, top + 16), bars, strict=True):
                parts.append(
                    f'<rect x="{left}" y="{y}" width="{time * scale:.1f}" height="14" rx="2" fill="{colour}"/>'
                )
                parts.append(text(left + time * scale + 5, y + 11, f"{time:.1f} {label}", kind))
    parts += [text(12, TOP + n * ROW + 19, result.row.title) for n, result in enumerate(rows)]
    size = f'width="{TITLES + len(results) * PANEL}" height="{TOP + len(rows) * ROW}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size}><title>pixlift and its peers</title><style>{STYLE}</style>'
    return "\n".join([head, f'<rect {size} rx="8" fill="white"/>', *parts, "</svg>\n"])
