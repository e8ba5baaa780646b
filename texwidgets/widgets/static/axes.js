// Scales and ticks. canvas.py joins these scripts into one module; none of them holds any statistics.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function scale({ limits, log }, from, to) {
  const warp = log ? (value) => Math.log(Math.max(value, 1e-300)) : (value) => value;
  const [low, high] = limits.map(warp);
  const place = (value) => from + ((warp(value) - low) / (high - low)) * (to - from);
  place.invert = (pixel) => (log ? Math.exp : Number)(low + ((pixel - from) / (to - from)) * (high - low));
  return place;
}

function ticks(axis, count) {
  const { limits, log, whole, names } = axis;
  if (names.length) return names.map((name, index) => [index, name]);
  const [low, high] = limits.map(log ? Math.log10 : Number).sort((a, b) => a - b);
  const rough = (high - low) / Math.max(count, 3.6);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(power * [1, 2, 5, 10].find((m) => m * power >= 0.8 * rough), log || whole ? 1 : 0);
  const found = [];
  for (let i = Math.ceil(low / step - 1e-9); i * step <= high + 1e-9 * step && found.length < 50; i++) {
    const value = Number((log ? 10 ** (i * step) : i * step).toPrecision(10));
    const extreme = value && (Math.abs(value) < (log ? 1e-2 : 1e-3) || Math.abs(value) >= 1e5);
    found.push([value, (extreme ? value.toExponential() : String(value)).replace("+", "").replaceAll("-", "−")]);
  }
  return found.length < 2 && count < 8 ? ticks(axis, Math.max(count, 3.6) + 1.5) : found; // one tick gives no scale
}
