// Numbers as an operator reads them. A missing value is a dash.

const orDash = (format) => (value) => (value === null || value === undefined ? "–" : format(value));
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = orDash(whole.format);
export const compact = orDash(short.format);
export const megabytes = (bytes) => `${count(bytes / 1e6)} MB`;
export const percent = (share) => `${count(share * 100)}%`;
export const words = (name) => name.replaceAll("_", " ");

export const duration = orDash((seconds) => {
  if (seconds === 0) return "0";
  if (seconds < 0.995) return `${rough.format(seconds * 1000)} ms`;
  if (seconds < 100) return `${rough.format(seconds)} s`;
  if (seconds < 6000) return `${count(seconds / 60)} min`;
  if (seconds < 172800) return `${rough.format(seconds / 3600)} h`;
  return `${count(seconds / 86400)} days`;
});

export const step = (seconds) => (seconds < 60 ? `${seconds} s` : `${seconds / 60} min`);

export const clock = (seconds, timeStyle = "short") =>
  new Date(seconds * 1000).toLocaleTimeString([], { timeStyle, hourCycle: "h23" });
