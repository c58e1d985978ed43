// Marching squares.

/** The closed rings, as `[x, y]` in cells, around all that is higher than `level`. The rim must be lower. */
export function contours({ width, height, values }, level) {
  const above = (at) => values[at] > level;
  // An edge between two neighbouring grid points is twice the lower index, plus one if it runs downwards.
  const onward = new Map();
  for (let y = 0; y < height - 1; y++) {
    for (let at = y * width; at < (y + 1) * width - 1; at++) {
      if ((above(at) + above(at + 1) + above(at + width) + above(at + width + 1)) % 4 === 0) continue;
      const isHigh = [at, at + 1, at + width + 1, at + width].map(above);
      const edges = [2 * at, 2 * (at + 1) + 1, 2 * (at + width), 2 * at + 1];
      // Going clockwise round the cell, join each climb to the descent that follows it.
      for (let climb = 0; climb < 4; climb++) {
        if (isHigh[climb] || !isHigh[(climb + 1) % 4]) continue;
        let descent = climb + 1;
        while (isHigh[(descent + 1) % 4]) descent++;
        onward.set(edges[climb], edges[descent % 4]);
      }
    }
  }

  function crossing(edge) {
    const [at, isDown] = [edge >> 1, edge & 1];
    const share = (level - values[at]) / (values[at + (isDown ? width : 1)] - values[at]);
    return [(at % width) + (isDown ? 0 : share), Math.floor(at / width) + (isDown ? share : 0)];
  }

  const rings = [];
  for (let edge of onward.keys()) {
    const ring = [];
    while (onward.has(edge)) {
      ring.push(crossing(edge));
      const next = onward.get(edge);
      onward.delete(edge);
      edge = next;
    }
    rings.push(ring);
  }
  return rings;
}
