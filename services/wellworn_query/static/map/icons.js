// Line icons on a grid of 24.

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

import { shape } from "./dom.js";

const PATHS = {
  compass: `${ring(12, 12, 9)}M15.5 8.5l-2 5-5 2 2-5z`,
  spark: "M11 4l2 6 6 2-6 2-2 6-2-6-6-2 6-2zM19 3v4M17 5h4",
  route: `${ring(6, 18, 2.5)}${ring(18, 6, 2.5)}M8.5 18H15a3 3 0 0 0 0-6H9a3 3 0 0 1 0-6h6.5`,
  clock: `${ring(12, 12, 9)}M12 7v5l3.5 2`,
  person: `${ring(12, 8, 4)}M4.5 20.5a7.5 6 0 0 1 15 0`,
  locate: `${ring(12, 12, 6.5)}${ring(12, 12, 1.5)}M12 2v3.5M12 18.5V22M2 12h3.5M18.5 12H22`,
  signal: `${ring(12, 12, 1.5)}M8 8a5.6 5.6 0 0 0 0 8M16 8a5.6 5.6 0 0 1 0 8M5 5a10 10 0 0 0 0 14M19 5a10 10 0 0 1 0 14`,
  back: "M14.5 6l-6 6 6 6",
  forward: "M9.5 6l6 6-6 6",
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  bin: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  alert: `${ring(12, 12, 9)}M12 7.5V13M12 16.5v.1`,
};

export const icon = (name) =>
  shape("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, shape("path", { d: PATHS[name] }));
