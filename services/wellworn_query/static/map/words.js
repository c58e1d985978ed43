// Values as people read them.

export const UNNAMED = "Unnamed place";

export const nameOf = ({ properties }) => properties.name || `Unnamed ${properties.scale}`;

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const kindOf = ({ properties }) =>
  sentence((properties.category || properties.scale).replaceAll("_", " ").replace(/^atm$/, "ATM"));

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const facts = (...parts) => parts.filter(Boolean).join(" · ");

export function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${Math.max(minutes, 1)} min`;
  const hours = Math.round(minutes / 60);
  if (hours >= 48) return `${Math.floor(hours / 24)} days${hours % 24 ? ` ${hours % 24} h` : ""}`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function distance(metres) {
  if (metres < 995) return `${Math.round(metres / 10) * 10} m`;
  return `${(metres / 1000).toLocaleString([], { maximumFractionDigits: metres < 10_000 ? 1 : 0 })} km`;
}

/** By this device's clock, unless given another zone. */
export const clock = (time, timeZone) =>
  new Date(time).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", timeZone });

/** The service writes a place's times with the place's own offset, so their digits are the clock there. */
export const localClock = (time) => time.slice(11, 16);

export const localDate = (time, parts = { weekday: "short", day: "numeric", month: "short" }) =>
  new Date(time.slice(0, 10)).toLocaleDateString([], { ...parts, timeZone: "UTC" });

/** The present in a zone, as "2027-05-01T09:00". Swedish writes dates that way. */
export const nowIn = (timeZone) => new Date().toLocaleString("sv", { timeZone }).replace(" ", "T").slice(0, 16);

/** Whether a sign of life is fresh enough to speak for the present. */
export const isJustNow = (time) => Date.now() - Date.parse(time) < 30 * 60_000;

export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** `{ too_old: 2 }` as "2 too old". */
export const tally = (counts) =>
  Object.entries(counts)
    .map(([reason, number]) => `${number.toLocaleString()} ${reason.replaceAll("_", " ")}`)
    .join(", ");
