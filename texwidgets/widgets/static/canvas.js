// Paints the scenes that canvas.py sends, and reports the mouse and the keyboard. It holds no mathematics.

const SCENE_WIDTH = 900;
const GRIP = 7; // pixels within which the pointer takes hold of a box's edge
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const bytes = (view) => new Uint8Array(view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength));
const floats = (view) => new Float32Array(bytes(view).buffer);

function element(tag, className, parent) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

// ---- Axes

function scale({ limits, log }, from, to) {
  const warp = log ? (value) => Math.log(Math.max(value, 1e-300)) : (value) => value;
  const [low, high] = limits.map(warp);
  const place = (value) => from + ((warp(value) - low) / (high - low)) * (to - from);
  place.invert = (pixel) => (log ? Math.exp : Number)(low + ((pixel - from) / (to - from)) * (high - low));
  return place;
}

function ticks({ limits, log, whole, names }, count) {
  if (names.length) return names.map((name, index) => [index, name]);
  const [low, high] = limits.map(log ? Math.log10 : Number).sort((a, b) => a - b);
  const rough = (high - low) / Math.max(count, 3);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(power * [1, 2, 5, 10].find((m) => m * power >= 0.8 * rough), log || whole ? 1 : 0);
  const found = [];
  for (let i = Math.ceil(low / step - 1e-9); i * step <= high + 1e-9 * step && found.length < 50; i++) {
    const value = Number((log ? 10 ** (i * step) : i * step).toPrecision(10));
    const extreme = value && (Math.abs(value) < (log ? 1e-2 : 1e-3) || Math.abs(value) >= 1e5);
    found.push([value, (extreme ? value.toExponential() : String(value)).replace("+", "").replaceAll("-", "−")]);
  }
  return found;
}

// ---- Painting: `pen` is a 2-D context with the theme's colours and the panel's scales attached

function write(pen, text, x, y, { colour = "ink", align = "center", size = 11, bold, turn = 0, room } = {}) {
  pen.save();
  pen.font = `${bold ? "600 " : ""}${size}px ${pen.family}`;
  Object.assign(pen, { fillStyle: pen.colour(colour), textAlign: align, textBaseline: "middle" });
  while (room && text.length > 2 && pen.measureText(text).width > room) text = `${text.slice(0, -2)}…`;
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
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

const boxPixels = (pen, edges) => edges.map((edge, i) => (i < 2 ? pen.x : pen.y)(edge - 0.5));

const MARKS = {
  Raster(pen, mark, store) {
    const image = store.bitmap(mark);
    const [x0, x1, y0, y1] = mark.extent.map((edge, i) => (i < 2 ? pen.x : pen.y)(edge));
    pen.save();
    pen.globalAlpha = mark.opacity;
    pen.imageSmoothingEnabled = Math.abs(x1 - x0) * devicePixelRatio < 1.5 * image.width;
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
  Text: (pen, mark) => write(pen, mark.text, pen.x(mark.x), pen.y(mark.y), mark),
  Box(pen, mark) {
    const [x0, x1, y0, y1] = boxPixels(pen, mark.edges);
    const loop = [x0, y0, x1, y0, x1, y1, x0, y1, x0, y0];
    stroke(pen, loop, { colour: "#0009", width: 4 });
    stroke(pen, loop, { colour: mark.colour, width: 2 });
    if (mark.active) for (let i = 0; i < 8; i += 2) pen.fillRect(loop[i] - 3.5, loop[i + 1] - 3.5, 7, 7);
    const top = y0 - 18 < pen.frame.top ? Math.min(y1 + 4, pen.frame.bottom - 16) : y0 - 18;
    const width = Math.min(pen.measureText(mark.name).width, 120) + 8;
    pen.fillRect(x0 - 1, top, width, 14);
    write(pen, mark.name, x0 + 3, top + 7.5, { colour: "#000", align: "left", room: 121 });
  },
};

function paintLegend(pen, entries, centre, room) {
  const widths = entries.map((mark) => pen.measureText(mark.label).width + 28);
  const total = widths.reduce((a, b) => a + b) - 10;
  const shrink = Math.min(1, room / total);
  pen.save();
  pen.transform(shrink, 0, 0, shrink, centre - (total * shrink) / 2, 29);
  entries.forEach((mark, i) => {
    if (mark.kind === "Points") dot(pen, 7, 0, { ...mark, size: 7 });
    else stroke(pen, mark.fill ? [0, -4, 14, -4, 14, 4, 0, 4, 0, -4] : [0, 0, 14, 0], mark);
    write(pen, mark.label, 18, 0, { align: "left" });
    pen.translate(widths[i], 0);
  });
  pen.restore();
}

function paintAxes(pen, { x, y, margins }) {
  const { left, right, top, bottom } = pen.frame;
  const thin = { colour: "muted", width: 1 };
  stroke(pen, [left, top, right, top, right, bottom, left, bottom, left, top], thin);
  for (const [value, text] of ticks(x, (right - left) / 55)) {
    stroke(pen, [pen.x(value), bottom, pen.x(value), bottom + 3], thin);
    write(pen, text, pen.x(value), bottom + 11, { size: 10, ...(x.names.length && { turn: -0.52, align: "right" }) });
  }
  for (const [value, text] of ticks(y, (bottom - top) / 38)) {
    stroke(pen, [left - 3, pen.y(value), left, pen.y(value)], thin);
    write(pen, text, left - 5, pen.y(value), { size: 10, align: "right" });
  }
  write(pen, x.label, (left + right) / 2, bottom + margins[3] - 10);
  write(pen, y.label, left - margins[0] + 10, (top + bottom) / 2, { turn: -Math.PI / 2 });
}

function paintBar(pen, { bar, palette }, store) {
  const { right, top, bottom } = pen.frame;
  const ramp = Uint8Array.from({ length: 255 }, (_, i) => 254 - i);
  pen.drawImage(bitmap(ramp, [255, 1], store.palette(palette)), right + 6, top, 9, bottom - top);
  const place = scale(bar, bottom, top);
  for (const [value, text] of ticks(bar, (bottom - top) / 38)) {
    write(pen, text, right + 18, place(value), { size: 10, align: "left" });
  }
  write(pen, bar.label, right + 55, (top + bottom) / 2, { turn: -Math.PI / 2 });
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

// ---- One panel: its canvas, and what the mouse and the keyboard do there

class PanelView {
  constructor(view, parent, index) {
    Object.assign(this, { view, index, root: element("div", "tw-panel", parent) });
    this.canvas = element("canvas", "", this.root);
    this.pen = this.canvas.getContext("2d");
    this.buttons = element("div", "tw-zoom", this.root);
    for (const [text, title, factor] of [["+", "Zoom in", 0.5], ["−", "Zoom out", 2], ["⤢", "Show all", 1e6]]) {
      const button = Object.assign(element("button", "", this.buttons), { textContent: text, title });
      button.onclick = () => this.zoom(factor);
    }
    for (const type of ["pointerdown", "pointermove", "pointerup", "pointerleave", "wheel", "keydown"]) {
      this.canvas.addEventListener(type, (event) => this.panel.message || this[type](event), { passive: false });
    }
  }

  paint() {
    const { canvas, pen, panel, view } = this;
    const [width, height] = [Math.floor(this.root.getBoundingClientRect().width), this.root.clientHeight];
    if (!width) return;
    [canvas.width, canvas.height] = [width, height].map((side) => Math.round(side * devicePixelRatio));
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, view.theme, { font: `11px ${view.theme.family}` });
    write(pen, panel.title, width / 2, 12, { size: 13, bold: true, room: width - 8 });
    if (panel.message) return paintMessage(pen, panel.message, width, height);

    const [before, top, after, below] = panel.margins;
    let [left, w, h] = [before, width - before - after, height - top - below];
    if (panel.equal) {
      const ratio = Math.abs((panel.y.limits[1] - panel.y.limits[0]) / (panel.x.limits[1] - panel.x.limits[0]));
      left += (w - Math.min(w, h / ratio)) / 2;
      [w, h] = [Math.min(w, h / ratio), Math.min(h, w * ratio)];
    }
    pen.frame = { left, top, right: left + w, bottom: top + h };
    [pen.x, pen.y] = [scale(panel.x, left, left + w), scale(panel.y, top + h, top)];
    canvas.dataset.axes = JSON.stringify({ ...pen.frame, x: panel.x.limits, y: panel.y.limits });
    Object.assign(this.buttons.style, { top: `${top + 3}px`, right: `${width - left - w + 3}px` });

    pen.save();
    pen.beginPath();
    pen.rect(left, top, w, h);
    pen.clip();
    for (const mark of panel.marks) MARKS[mark.kind](pen, mark, view);
    pen.restore();
    if (!panel.bare) paintAxes(pen, panel);
    const [entries, coloured] = [panel.marks.filter((mark) => mark.label), panel.marks.find((mark) => mark.bar)];
    if (entries.length) paintLegend(pen, entries, width / 2, width - 8);
    else write(pen, panel.note, width / 2, 29, { colour: "muted", room: width - 8 });
    if (coloured) paintBar(pen, coloured, view);
  }

  show(panel) {
    this.panel = panel;
    Object.assign(this.root.style, { flexGrow: panel.width, minWidth: `${190 * panel.width}px` });
    this.buttons.hidden = !panel.zoom || Boolean(panel.message);
    this.canvas.tabIndex = panel.tool || panel.zoom ? 0 : -1;
    this.canvas.dataset.key = panel.key;
    this.canvas.setAttribute("aria-label", [panel.title, panel.note, panel.message].filter(Boolean).join(". "));
    if (this.drag?.box) panel.marks = panel.marks.map((m) => (m.name === this.drag.box.name ? this.drag.box : m));
  }

  send(type, details) {
    this.view.model.send({ type, key: this.panel.key, panel: this.index, ...details });
  }

  place({ offsetX, offsetY }) {
    const { frame, x, y } = this.pen;
    const inside = offsetX === clamp(offsetX, frame.left, frame.right) && offsetY === clamp(offsetY, frame.top, frame.bottom);
    return { x: x.invert(offsetX), y: y.invert(offsetY), inside };
  }

  get boxes() {
    return this.panel.marks.filter((mark) => mark.kind === "Box").sort((a, b) => b.active - a.active);
  }

  // Returns the box under the pointer and which of its edges (left, right, top, bottom) a drag would move.
  grip({ offsetX, offsetY }) {
    for (const box of this.boxes) {
      const [x0, x1, y0, y1] = boxPixels(this.pen, box.edges);
      const gaps = [offsetX - x0, x1 - offsetX, offsetY - y0, y1 - offsetY];
      if (gaps.some((gap) => gap < -GRIP)) continue;
      const held = gaps.map((gap) => gap < Math.min(GRIP, (x1 - x0) / 4, (y1 - y0) / 4));
      return { box, held: held.some(Boolean) ? held : [true, true, true, true] };
    }
  }

  // Moves the held edges of a box, keeping it inside the image.
  moveBox({ box, held, edges }, shifts) {
    box.edges = shifts.flatMap((shift, axis) => {
      const [size, [low, high]] = [this.panel.size[axis], edges.slice(2 * axis)];
      const [first, second] = held.slice(2 * axis);
      shift = Math.round(first && second ? clamp(shift, -low, size - high) : shift);
      return [low + shift * first, high + shift * second].map((edge) => clamp(edge, 0, size)).sort((a, b) => a - b);
    });
    this.paint();
  }

  // Shows `factor` times as much, about a point, after a shift; never more than the image.
  zoom(factor, about, shift = [0, 0]) {
    const { x, y, size, zoom } = this.panel;
    const spans = [x.limits, [y.limits[1], y.limits[0]]];
    const longest = Math.max(Math.max(...spans.map(([low, high]) => high - low)) * factor, 8);
    const edges = spans.flatMap(([low, high], axis) => {
      const length = Math.min(longest, size[axis]);
      const fixed = about?.[axis] ?? (low + high) / 2;
      const start = clamp(fixed - ((fixed - low) / (high - low)) * length + shift[axis], -0.5, size[axis] - 0.5 - length);
      return [start, start + length];
    });
    for (const other of this.view.panels.filter(({ panel }) => panel.zoom === zoom)) {
      [other.panel.x.limits, other.panel.y.limits] = [edges.slice(0, 2), [edges[3], edges[2]]];
      other.paint();
    }
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.send("zoom", { zoom, edges }), 120);
  }

  pointerdown(event) {
    const start = this.place(event);
    if (!start.inside || event.button === 2) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.drag = { start, pixel: [event.offsetX, event.offsetY] };
    if (event.shiftKey || event.button === 1) return;
    const grip = this.grip(event);
    if (grip) Object.assign(this.drag, grip, { edges: grip.box.edges });
    else if (this.panel.tool === "select" && this.boxes.length) {
      const [x, y] = [Math.round(start.x + 0.5), Math.round(start.y + 0.5)];
      Object.assign(this.drag, { box: this.boxes[0], held: [false, true, false, true], edges: [x, x, y, y] });
    }
  }

  pointermove(event) {
    const [{ drag }, here] = [this, this.place(event)];
    if (drag) {
      drag.moved ||= Math.hypot(event.offsetX - drag.pixel[0], event.offsetY - drag.pixel[1]) > 3;
      const shift = [here.x - drag.start.x, here.y - drag.start.y];
      if (drag.moved && drag.box) this.moveBox(drag, shift);
      else if (drag.moved && this.panel.zoom) this.zoom(1, undefined, [-shift[0], -shift[1]]);
      return;
    }
    const held = here.inside && this.grip(event)?.held;
    const side = held && `${held[2] ? "n" : held[3] ? "s" : ""}${held[0] ? "w" : held[1] ? "e" : ""}-resize`;
    const resting = here.inside && this.panel.tool ? "crosshair" : "";
    this.canvas.style.cursor = held ? (held.every(Boolean) ? "move" : side) : resting;
    this.view.hover(here.inside && { panel: this.index, x: here.x, y: here.y });
  }

  pointerup() {
    const { drag } = this;
    this.drag = null;
    if (drag?.moved && drag.box) this.send("box", { name: drag.box.name, edges: drag.box.edges });
    else if (drag && !drag.moved && this.panel.tool) this.send("pick", { x: drag.start.x, y: drag.start.y });
  }

  pointerleave() {
    this.view.hover(false);
  }

  wheel(event) {
    const { x, y, inside } = this.place(event);
    if (!this.panel.zoom || !inside || !(event.ctrlKey || event.metaKey || document.activeElement === this.canvas)) return;
    event.preventDefault();
    this.zoom(Math.exp(clamp(event.deltaY / 250, -0.4, 0.4)), [x, y]);
  }

  keydown(event) {
    const { zoom, tool, x } = this.panel;
    const [arrow, factor] = [ARROWS[event.key], { "+": 0.5, "=": 0.5, "-": 2, 0: 1e6 }[event.key]];
    const [span, box] = [x.limits[1] - x.limits[0], this.boxes[0]];
    const steps = (fraction) => arrow.map((sign) => sign * Math.max(1, Math.round(span * fraction)));
    if (zoom && factor && !event.ctrlKey && !event.metaKey) this.zoom(factor);
    else if (!arrow) return;
    else if (zoom && (event.altKey || !tool)) this.zoom(1, undefined, steps(1 / 8));
    else if (box && (tool === "select" || event.ctrlKey || event.shiftKey)) {
      this.moveBox({ box, edges: box.edges, held: [!event.shiftKey, true, !event.shiftKey, true] }, steps(1 / 64));
      this.send("box", { name: box.name, edges: box.edges });
    } else if (tool) this.send("step", { dx: arrow[0], dy: arrow[1], size: Math.max(1, Math.round(span / 64)) });
    event.preventDefault();
    event.stopPropagation();
  }
}

// ---- The whole view: the status line, the rows of panels and the read-out

class SceneView {
  constructor(model, el) {
    Object.assign(this, { model, el, panels: [], bitmaps: new WeakMap() });
    el.classList.add("tw-canvas");
    el.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the keys
    this.status = element("div", "tw-status", el);
    this.status.setAttribute("role", "status");
    this.progress = element("div", "tw-progress", el);
    this.body = element("div", "tw-rows", el);
    this.readout = element("div", "tw-readout", el);
  }

  slot(mark) {
    return this.model.get(`slot${mark.slot}`);
  }

  palette(name) {
    return this.model.get("palettes")[name];
  }

  bitmap(mark) {
    const [data, recipe] = [this.slot(mark), `${mark.palette} ${mark.shape}`];
    if (this.bitmaps.get(data)?.recipe !== recipe) {
      this.bitmaps.set(data, { recipe, image: bitmap(bytes(data), mark.shape, this.palette(mark.palette)) });
    }
    return this.bitmaps.get(data).image;
  }

  // Asks Python what is under the pointer, one question at a time.
  hover(place) {
    this.place = place;
    if (!place) this.readout.textContent = this.model.get("hint");
    if (!place || performance.now() < this.waitUntil) return;
    [this.asked, this.waitUntil] = [place, performance.now() + 2000];
    this.model.send({ type: "hover", ...place });
  }

  receive({ type, text }) {
    if (type === "copy" && document.hasFocus()) navigator.clipboard?.writeText(text).catch(console.warn);
    if (type !== "readout") return;
    this.waitUntil = 0;
    if (this.place) this.readout.textContent = text;
    if (this.place !== this.asked) this.hover(this.place);
  }

  showStatus() {
    const { text = "", kind = "", done = 1 } = this.model.get("status");
    this.status.textContent = this.status.title = text;
    this.el.dataset.state = kind;
    this.progress.style.width = `${100 * done}%`;
  }

  show() {
    const rows = this.model.get("rows");
    const shape = String(rows.map((row) => row.panels.length));
    if (shape !== this.shape) {
      [this.shape, this.panels] = [shape, []];
      this.body.replaceChildren();
      for (const row of rows) {
        const parent = element("div", "tw-row", this.body);
        row.panels.forEach(() => this.panels.push(new PanelView(this, parent, this.panels.length)));
      }
    }
    // Dragging changes limits and boxes in place, so each view keeps its own copy of those.
    const copy = (p) => ({ ...p, x: { ...p.x }, y: { ...p.y }, marks: p.marks.map((mark) => ({ ...mark })) });
    rows.flatMap((row) => row.panels).forEach((panel, i) => this.panels[i].show(copy(panel)));
    if (!this.place) this.hover(false);
    this.unseen = true;
    this.paint();
  }

  paint() {
    const style = getComputedStyle(this.el);
    const colours = { ink: style.color, muted: getComputedStyle(this.readout).color };
    this.theme = { family: style.fontFamily, colour: (name) => colours[name] ?? name };
    const growth = clamp((this.el.clientWidth / SCENE_WIDTH) ** 0.6, 0.95, 1.3);
    this.model.get("rows").forEach(({ height }, i) => {
      this.body.children[i]?.style.setProperty("--height", `${Math.round(height * growth)}px`);
    });
    for (const panel of this.panels) panel.paint();
    if (!this.unseen || !this.el.clientWidth) return;
    this.unseen = false;
    this.el.dispatchEvent(new CustomEvent("texwidgets-painted", { bubbles: true }));
  }
}

export default {
  render({ model, el }) {
    const view = new SceneView(model, el);
    model.on("change:revision", () => view.show());
    model.on("change:status", () => view.showStatus());
    model.on("msg:custom", (message) => view.receive(message));
    const repaint = () => requestAnimationFrame(() => view.paint());
    const [resizing, theming] = [new ResizeObserver(repaint), new MutationObserver(repaint)];
    resizing.observe(view.body);
    theming.observe(document.body, { attributeFilter: ["data-jp-theme-name", "data-jp-theme-light", "class"] });
    el.addEventListener("transitionend", repaint); // the theme's colours have arrived
    window.addEventListener("resize", repaint); // also when the pixel density changes
    view.showStatus();
    view.show();
    return () => {
      resizing.disconnect();
      theming.disconnect();
      window.removeEventListener("resize", repaint);
    };
  },
};
