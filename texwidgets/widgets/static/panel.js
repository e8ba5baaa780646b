// One panel: its canvas, and what the mouse and the keyboard do there.

const GRIP = 7; // pixels within which the pointer takes hold of a box's edge
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function element(tag, className, parent) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

class PanelView {
  constructor(view, parent, index) {
    Object.assign(this, { view, index, strokes: [], root: element("div", "tw-panel", parent) });
    this.canvas = element("canvas", "", this.root);
    this.pen = this.canvas.getContext("2d");
    this.ring = Object.assign(element("div", "tw-ring", this.root), { hidden: true });
    this.buttons = element("div", "tw-zoom", this.root);
    for (const [text, title, factor] of [["+", "Zoom in", 0.5], ["−", "Zoom out", 2], ["⤢", "Show all", 1e6]]) {
      const button = Object.assign(element("button", "", this.buttons), { textContent: text, title, tabIndex: -1 });
      button.onclick = () => this.zoom(factor);
    }
    const pointer = ["pointerdown", "pointermove", "pointerup", "pointercancel", "pointerleave"];
    for (const type of [...pointer, "wheel", "keydown", "focus", "blur"]) {
      this.canvas.addEventListener(type, (event) => this.panel.message || this[type](event), { passive: false });
    }
  }

  paint() {
    const { canvas, pen, panel, view } = this;
    const [width, height] = [this.root.clientWidth, this.root.clientHeight];
    if (!width) return;
    [canvas.width, canvas.height] = [width, height].map((side) => Math.round(side * devicePixelRatio));
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, view.theme, { font: `11px ${view.theme.family}` });
    paintPanel(pen, panel, width, height, view);
    if (panel.message) return delete canvas.dataset.axes;
    clipped(pen, () => this.strokes.forEach(({ points, brush }) => brushStroke(pen, points, brush)));
    canvas.dataset.axes = JSON.stringify({ ...pen.frame, x: panel.x.limits, y: panel.y.limits });
    Object.assign(this.buttons.style, { top: `${pen.frame.top + 3}px`, right: `${width - pen.frame.right + 3}px` });
  }

  // Paints at most once a frame, however fast the pointer reports.
  repaint() {
    this.request ??= requestAnimationFrame(() => {
      this.request = undefined;
      this.paint();
    });
  }

  // Returns whether the panel differs from what is painted.
  show(panel, signature) {
    if (signature === this.signature) return false;
    if (this.zooming && panel.zoom === this.panel.zoom) [panel.x, panel.y] = [this.panel.x, this.panel.y];
    Object.assign(this, { panel, signature });
    const [left, top, width, height] = panel.place.map((fraction) => `${100 * fraction}%`);
    Object.assign(this.root.style, { left, top, width, height });
    this.buttons.hidden = !panel.zoom || Boolean(panel.message);
    this.canvas.tabIndex = panel.message ? -1 : 0;
    this.canvas.dataset.key = panel.key;
    this.canvas.setAttribute("aria-label", [panel.title, panel.note, panel.message].filter(Boolean).join(". "));
    const held = this.drag?.box;
    if (held) panel.marks = panel.marks.map((mark) => (mark.kind === "Box" && mark.name === held.name ? held : mark));
    return true;
  }

  send(type, details) {
    this.view.model.send({ type, key: this.panel.key, panel: this.index, ...details });
  }

  // Sends something that is already drawn here, and drops that drawing once Python has dealt with it.
  submit(type, details, drop = () => {}) {
    this.send(type, details);
    this.view.waiting.push(() => {
      drop();
      this.view.redraw(this);
    });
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
    this.signature = undefined;
    this.repaint();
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
      other.signature = undefined;
      other.paint();
    }
    this.view.readout.hide();
    clearTimeout(this.zooming);
    this.zooming = setTimeout(() => {
      this.zooming = undefined;
      this.send("zoom", { edges });
    }, 120);
  }

  pointerdown(event) {
    const start = this.place(event);
    if (!start.inside || event.button === 2) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.drag = { start, pixel: [event.offsetX, event.offsetY] };
    if (event.shiftKey || event.button === 1) return;
    if (this.panel.tool === "brush") {
      this.drag.stroke = { points: [start.x, start.y], brush: this.panel.brush };
      this.strokes.push(this.drag.stroke);
      this.view.readout.hide();
      return this.repaint();
    }
    const grip = this.grip(event);
    if (grip) Object.assign(this.drag, grip, { edges: grip.box.edges });
    else if (this.panel.tool === "select") {
      const box = this.boxes.find((box) => box.active) ?? this.newBox();
      const [x, y] = [Math.round(start.x + 0.5), Math.round(start.y + 0.5)];
      Object.assign(this.drag, { box, held: [false, true, false, true], edges: [x, x, y, y] });
    }
  }

  // With no active box, a drag draws one that has no name.
  newBox() {
    const box = { kind: "Box", name: "", colour: this.panel.brush.colour, active: true, edges: [-9, -9, -9, -9] };
    this.panel.marks.push(box);
    this.signature = undefined;
    return box;
  }

  showRing({ offsetX, offsetY }, shown) {
    this.ring.hidden = !shown;
    if (!shown) return;
    const side = `${Math.max(this.panel.brush.width * Math.abs(this.pen.x(1) - this.pen.x(0)), 3)}px`;
    const place = { left: `${offsetX}px`, top: `${offsetY}px`, width: side, height: side };
    Object.assign(this.ring.style, place, { borderColor: this.panel.brush.colour });
  }

  pointermove(event) {
    const [{ drag }, here] = [this, this.place(event)];
    const brushing = this.panel.tool === "brush";
    this.showRing(event, brushing && here.inside && !event.shiftKey);
    if (drag?.stroke) {
      drag.stroke.points.push(here.x, here.y);
      return this.repaint();
    }
    if (drag) {
      drag.moved ||= Math.hypot(event.offsetX - drag.pixel[0], event.offsetY - drag.pixel[1]) > 3;
      const shift = [here.x - drag.start.x, here.y - drag.start.y];
      if (drag.moved) this.view.readout.hide();
      if (drag.moved && drag.box) this.moveBox(drag, shift);
      else if (drag.moved && this.panel.zoom) this.zoom(1, undefined, [-shift[0], -shift[1]]);
      return;
    }
    const held = here.inside && !brushing && this.grip(event)?.held;
    const side = held && `${held[2] ? "n" : held[3] ? "s" : ""}${held[0] ? "w" : held[1] ? "e" : ""}-resize`;
    const resting = here.inside && this.panel.tool ? "crosshair" : "";
    this.canvas.style.cursor = held ? (held.every(Boolean) ? "move" : side) : resting;
    if (here.inside) this.view.readout.ask(this, here, [event.offsetX, event.offsetY]);
    else this.view.readout.hide();
  }

  pointerup() {
    const { drag } = this;
    this.drag = null;
    if (drag?.stroke) {
      const points = drag.stroke.points.map((value) => Math.round(value * 100) / 100);
      this.submit("stroke", { points }, () => this.strokes.splice(this.strokes.indexOf(drag.stroke), 1));
    } else if (drag?.moved && drag.box) this.submit("box", { name: drag.box.name, edges: drag.box.edges });
    else if (drag && !drag.moved) {
      this.reached = [drag.start.x, drag.start.y];
      if (this.panel.tool) this.send("pick", { x: drag.start.x, y: drag.start.y });
    }
  }

  pointercancel() {
    this.strokes = this.strokes.filter((stroke) => stroke !== this.drag?.stroke);
    this.drag = null;
    this.view.redraw(this);
  }

  pointerleave() {
    this.ring.hidden = true;
    if (this.view.readout.question?.pointer) this.view.readout.hide();
  }

  focus() {
    if (this.canvas.matches(":focus-visible")) this.readCursor();
  }

  blur() {
    if (!this.view.readout.question?.pointer) this.view.readout.hide();
  }

  // Reads out what the tool has chosen, or else the place that the arrow keys have reached.
  readCursor(step) {
    const { frame, x, y } = this.pen;
    const [left, right, top, bottom] = this.boxes[0]?.edges ?? [];
    const chosen = this.panel.cursor ?? (this.panel.tool === "select" && right ? [(left + right - 1) / 2, (top + bottom - 1) / 2] : undefined);
    const middle = [x.invert((frame.left + frame.right) / 2), y.invert((frame.top + frame.bottom) / 2)];
    const reached = this.reached && this.place({ offsetX: x(this.reached[0]), offsetY: y(this.reached[1]) }).inside;
    const [u, v] = (!step && chosen) || (reached && this.reached) || middle;
    this.view.readout.ask(this, { x: u, y: v, ...(step && { dx: step[0], dy: step[1] }) });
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
    const command = event.ctrlKey || event.metaKey;
    if (command && event.key === "z" && tool) this.send("undo");
    else if (zoom && factor && !command) this.zoom(factor);
    else if (!arrow) return;
    else if (zoom && event.altKey) this.zoom(1, undefined, steps(1 / 8));
    else if (box && (tool === "select" || (tool === "pick" && (command || event.shiftKey)))) {
      this.moveBox({ box, edges: box.edges, held: [!event.shiftKey, true, !event.shiftKey, true] }, steps(1 / 64));
      this.submit("box", { name: box.name, edges: box.edges });
      this.readCursor();
    } else if (tool === "pick") {
      this.send("step", { dx: arrow[0], dy: arrow[1], size: Math.max(1, Math.round(span / 64)) });
      this.readCursor(this.panel.cursor ? undefined : arrow);
    } else this.readCursor(arrow.map((sign) => sign * (event.shiftKey ? 10 : 1)));
    event.preventDefault();
    event.stopPropagation();
  }
}
