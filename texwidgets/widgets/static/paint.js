// Paints a panel. `pen` is a 2-D context with the theme's colours and the panel's scales attached.

const BAR = 26; // the height of a colour bar with its ticks, as in scene.py

const bytes = (view) => new Uint8Array(view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength));
const floats = (view) => new Float32Array(bytes(view).buffer);

function write(pen, text, x, y, { colour = "ink", align = "center", size = 11, bold, turn = 0, room } = {}) {
  pen.save();
  pen.font = `${bold ? "600 " : ""}${size}px ${pen.family}`;
  Object.assign(pen, { fillStyle: pen.colour(colour), textAlign: align, textBaseline: "middle" });
  const excess = room ? pen.measureText(text).width / room : 1;
  if (excess > 1) pen.font = `${bold ? "600 " : ""}${Math.max(size / excess, 9)}px ${pen.family}`;
  while (room && text.length > 2 && pen.measureText(text).width > room + 1) text = `${text.slice(0, -2)}…`;
  pen.translate(x, y);
  pen.rotate(turn);
  pen.fillText(text, 0, 0);
  pen.restore();
}

function stroke(pen, points, { colour, width = 1.4, dashed, fill }, x = Number, y = Number) {
  pen.beginPath();
  for (let i = 0, down = false; i < points.length; i += 2) {
    const real = !Number.isNaN(points[i] + points[i + 1]);
    if (real) pen[down ? "lineTo" : "moveTo"](x(points[i]), clamp(y(points[i + 1]), -1e5, 1e5));
    down = real;
  }
  pen.strokeStyle = pen.fillStyle = pen.colour(colour);
  pen.globalAlpha = fill;
  if (fill) pen.fill();
  Object.assign(pen, { globalAlpha: 1, lineWidth: width, lineJoin: "bevel" });
  pen.setLineDash(dashed ? [5, 4] : []);
  if (width) pen.stroke();
  pen.setLineDash([]);
}

function dot(pen, x, y, { colour, size, ring }) {
  pen.beginPath();
  pen.arc(x, y, size / 2, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: pen.colour(colour), fillStyle: pen.colour(colour), lineWidth: 2 });
  if (ring) pen.stroke();
  else pen.fill();
}

function bitmap(cells, [height, width, channels], palette) {
  const image = new ImageData(width, height);
  if (channels) image.data.set(cells);
  else {
    const [pixels, table] = [new Uint32Array(image.data.buffer), new Uint32Array(bytes(palette).buffer)];
    for (let i = 0; i < cells.length; i++) pixels[i] = table[cells[i]];
  }
  return canvasOf(image);
}

function brushStroke(pen, points, { colour, width, opacity = 0.85 }) {
  pen.save();
  pen.beginPath();
  for (let i = 0, down = false; i < points.length; i += 2) {
    const [x, y] = [pen.x(points[i]), pen.y(points[i + 1])];
    const real = !Number.isNaN(x + y);
    if (real && !down) pen.moveTo(x - 0.01, y); // a dab needs some length
    if (real) pen.lineTo(x, y);
    down = real;
  }
  const lineWidth = Math.max(width * Math.abs(pen.x(1) - pen.x(0)), 1);
  Object.assign(pen, { strokeStyle: pen.colour(colour), globalAlpha: opacity, lineWidth });
  Object.assign(pen, { lineCap: "round", lineJoin: "round" });
  pen.stroke();
  pen.restore();
}

const boxPixels = (pen, edges) => edges.map((edge, i) => (i < 2 ? pen.x : pen.y)(edge - 0.5));

const MARKS = {
  Raster(pen, mark, store) {
    const [x0, x1, y0, y1] = mark.extent.map((edge, i) => (i < 2 ? pen.x : pen.y)(edge));
    const size = [x1 - x0, y1 - y0].map((side) => Math.abs(side) * devicePixelRatio);
    const photograph = mark.palette === "gray" || mark.shape.length === 3;
    const image = photograph ? shrunk(store.bitmap(mark), ...size) : store.bitmap(mark);
    pen.save();
    pen.globalAlpha = mark.opacity;
    pen.imageSmoothingEnabled = size[0] < 2 * image.width;
    pen.imageSmoothingQuality = "high";
    pen.transform((x1 - x0) / image.width, 0, 0, (y1 - y0) / image.height, x0, y0);
    pen.drawImage(image, 0, 0);
    pen.restore();
  },
  Outline: (pen, mark, store) => stroke(pen, floats(store.slot(mark)), mark, pen.x, pen.y),
  Line: (pen, mark) => stroke(pen, floats(mark.xy), mark, pen.x, pen.y),
  Points(pen, mark) {
    const xy = floats(mark.xy);
    for (let i = 0; i < xy.length; i += 2) dot(pen, pen.x(xy[i]), pen.y(xy[i + 1]), mark);
  },
  Stroke: (pen, mark) => brushStroke(pen, floats(mark.xy), mark),
  Text: (pen, mark) => write(pen, mark.text, pen.x(mark.x), pen.y(mark.y), mark),
  Box(pen, mark) {
    const [x0, x1, y0, y1] = boxPixels(pen, mark.edges);
    const loop = [x0, y0, x1, y0, x1, y1, x0, y1, x0, y0];
    stroke(pen, loop, { colour: "#0009", width: 4 });
    stroke(pen, loop, { colour: mark.colour, width: 2 });
    if (mark.active) for (let i = 0; i < 8; i += 2) pen.fillRect(loop[i] - 3.5, loop[i + 1] - 3.5, 7, 7);
    const top = y0 - 18 < pen.frame.top ? Math.min(y1 + 4, pen.frame.bottom - 16) : y0 - 18;
    const tag = mark.tag ?? mark.name;
    if (!tag || x1 < pen.frame.left || x0 > pen.frame.right) return;
    const width = Math.min(pen.measureText(tag).width, 120) + 8;
    const left = Math.min(x0 - 1, pen.frame.right - width);
    pen.fillRect(left, top, width, 14);
    write(pen, tag, left + 4, top + 7.5, { colour: "#000", align: "left", room: 121 });
  },
};

function paintLegend(pen, entries, middle, room) {
  const widths = entries.map((mark) => pen.measureText(mark.label).width + 24);
  const total = widths.reduce((a, b) => a + b) - 8;
  const shrink = Math.min(1, room / total);
  pen.save();
  pen.transform(shrink, 0, 0, shrink, middle(total) - (total * shrink) / 2, 24);
  entries.forEach((mark, i) => {
    if (mark.kind === "Points" || mark.kind === "Stroke") dot(pen, 6, 0, { ...mark, size: 7 });
    else stroke(pen, mark.fill ? [0, -4, 12, -4, 12, 4, 0, 4, 0, -4] : [0, 0, 12, 0], mark);
    write(pen, mark.label, 15, 0, { align: "left" });
    pen.translate(widths[i], 0);
  });
  pen.restore();
}

function paintAxes(pen, { x, y, margins, marks }) {
  const { left, right, top, bottom } = pen.frame;
  const thin = { colour: "muted", width: 1 };
  stroke(pen, [left, top, right, top, right, bottom, left, bottom, left, top], thin);
  for (const [value, text] of ticks(x, (right - left) / (x.whole ? 40 : 55))) {
    stroke(pen, [pen.x(value), bottom, pen.x(value), bottom + 3], thin);
    write(pen, text, pen.x(value), bottom + (x.names.length ? 8 : 11), { size: 10, ...(x.names.length && { turn: -Math.PI / 4, align: "right" }) });
  }
  for (const [value, text] of ticks(y, (bottom - top) / 38)) {
    stroke(pen, [left - 3, pen.y(value), left, pen.y(value)], thin);
    write(pen, text, left - 5, pen.y(value), { size: 10, align: "right" });
  }
  const below = margins[3] - (marks.some((mark) => mark.bar) ? BAR : 0);
  write(pen, x.label, (left + right) / 2, bottom + below - 8, { room: right - left + 16 });
  write(pen, y.label, left - margins[0] + 8, (top + bottom) / 2, { turn: -Math.PI / 2, room: bottom - top + 24 });
}

function paintBar(pen, { bar, palette }, { margins }, store) {
  const { left, right, bottom } = pen.frame;
  const name = pen.measureText(bar.label).width + 4;
  const spare = Math.max(right - left + margins[0] - 330, 0) / 2;
  const [start, end, top] = [left - margins[0] + spare + name + 6, right - spare - 6, bottom + margins[3] - BAR + 3];
  const ramp = Uint8Array.from({ length: 255 }, (_, i) => i);
  pen.drawImage(bitmap(ramp, [1, 255], store.palette(palette)), start, top, end - start, 7);
  write(pen, bar.label, start - 5, top + 4, { size: 10, align: "right" });
  const place = scale(bar, start, end);
  let taken = -Infinity;
  for (const [value, text] of ticks(bar, (end - start) / 55)) {
    const half = pen.measureText(text).width / 2;
    if (place(value) - half < taken) continue;
    write(pen, text, place(value), top + 15, { size: 10 });
    taken = place(value) + half;
  }
}

function paintMessage(pen, message, width, height) {
  const lines = [""];
  for (const word of message.split(" ")) {
    if (pen.measureText(`${lines.at(-1)} ${word}`).width > width - 50) lines.push(word);
    else lines.push(`${lines.pop()} ${word}`);
  }
  const top = Math.max(48, (height + 20 - 15 * lines.length) / 2);
  lines.forEach((line, i) => write(pen, line, width / 2, top + 15 * i, { colour: "muted" }));
}

// Paints a whole panel, and leaves its frame and scales on the pen.
function paintPanel(pen, panel, width, height, store) {
  if (panel.message) {
    write(pen, panel.title, width / 2, 10, { size: 12, bold: true, room: width - 8 });
    return paintMessage(pen, panel.message, width, height);
  }
  const [before, top, after, below] = panel.margins;
  let [left, w, h] = [before, Math.max(width - before - after, 10), Math.max(height - top - below, 10)];
  if (panel.equal) {
    const ratio = Math.abs((panel.y.limits[1] - panel.y.limits[0]) / (panel.x.limits[1] - panel.x.limits[0]));
    left += (w - Math.min(w, h / ratio)) / 2;
    [w, h] = [Math.min(w, h / ratio), Math.min(h, w * ratio)];
  } else if (!panel.y.names.length) h = Math.min(h, Math.max(1.1 * w, 280)); // a curve reads badly when tall and thin
  pen.frame = { left, top, right: left + w, bottom: top + h };
  [pen.x, pen.y] = [scale(panel.x, left, left + w), scale(panel.y, top + h, top)];
  clipped(pen, () => panel.marks.forEach((mark) => MARKS[mark.kind](pen, mark, store)));
  if (!panel.bare) paintAxes(pen, panel);

  // Headings stand over the middle of the axes, as far as their length allows.
  const room = width - 8;
  const middle = (length) => clamp(left + w / 2, 4 + Math.min(length, room) / 2, width - 4 - Math.min(length, room) / 2);
  const [entries, coloured] = [panel.marks.filter((mark) => mark.label), panel.marks.find((mark) => mark.bar)];
  const note = panel.note || panel.hint;
  write(pen, panel.title, middle(1.25 * pen.measureText(panel.title).width), 10, { size: 12, bold: true, room });
  if (entries.length) paintLegend(pen, entries, middle, room);
  else write(pen, note, middle(pen.measureText(note).width), 24, { colour: "muted", room });
  if (coloured) paintBar(pen, coloured, panel, store);
}

function clipped(pen, paint) {
  const { left, top, right, bottom } = pen.frame;
  pen.save();
  pen.beginPath();
  pen.rect(left, top, right - left, bottom - top);
  pen.clip();
  paint();
  pen.restore();
}
