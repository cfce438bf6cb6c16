"""Draws docs/speed.svg from the targets in docs/performance.md that have a native peer."""

import math
import re

from runs import ROOT

ROW = re.compile(r"^\| target\.(.+?) \| (\S+) \| \S+ \| \S+ \| (\S+) \|", re.MULTILINE)
WIDTH, LEFT, STEP, PER_DOUBLING = 640, 230, 22, 50


def main() -> None:
    rows = ROW.findall((ROOT / "docs" / "performance.md").read_text())
    height = STEP * (len(rows) + 3)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="8" y="20" font-weight="bold">Times as fast as the fastest native tool, on two'
        " cores (logarithmic scale)</text>",
    ]
    for power in range(7):
        x = LEFT + power * PER_DOUBLING
        parts.append(f'<path d="M{x} 32V{height - STEP}" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="{height - 6}" text-anchor="middle">{2**power}</text>')
    for index, (job, peer, ratio) in enumerate(reversed(rows)):
        y, length = STEP * (index + 2), PER_DOUBLING * math.log2(float(ratio))
        label = f"{float(ratio):.1f}, {peer}"
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 4}" text-anchor="end">{job}</text>',
            f'<path d="M{LEFT} {y}h{length:.0f}" stroke="#d9541e" stroke-width="14"/>',
            f'<text x="{LEFT + max(length, 0) + 6:.0f}" y="{y + 4}">{label}</text>',
        ]
    (ROOT / "docs" / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
