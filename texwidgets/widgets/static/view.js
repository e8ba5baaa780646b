// The whole view: the status line, the panels, and the read-out that follows the pointer.

// Asks Python what lies at a place, one question at a time, and shows the answer there.
class Readout {
  constructor(parent) {
    this.tip = Object.assign(element("div", "tw-readout", parent), { hidden: true });
    this.tip.setAttribute("aria-live", "polite");
    this.marker = Object.assign(element("div", "tw-marker", parent), { hidden: true });
  }

  // `pointer` is where the mouse is in the panel; without it, the keyboard is asking.
  ask(view, place, pointer) {
    const unsent = this.question !== this.asked && this.question?.view === view && this.question.place;
    if ("dx" in place && unsent && "dx" in unsent) [place.dx, place.dy] = [place.dx + unsent.dx, place.dy + unsent.dy];
    this.question = { view, place, pointer };
    if (pointer && !this.tip.hidden) this.put(view, pointer);
    if (performance.now() > (this.waitUntil ?? 0)) this.send();
  }

  send() {
    const { view, place } = (this.asked = this.question);
    this.waitUntil = performance.now() + 2000; // an answer may never come
    view.send("read", place);
  }

  // The scene has changed, so what is shown is stale.
  refresh() {
    const { view, pointer } = this.question ?? {};
    if (!view) return;
    if (view.panel.message || !view.root.isConnected) this.hide();
    else if (pointer) this.ask(view, view.place({ offsetX: pointer[0], offsetY: pointer[1] }), pointer);
    else view.readCursor();
  }

  receive({ text, x, y }) {
    const { question, asked } = this;
    this.waitUntil = 0;
    if (!question) return;
    const { view, pointer, place } = question;
    if (asked?.view === view) {
      this.tip.textContent = text.length > 40 ? text.replaceAll(" · ", "\n") : text;
      this.tip.hidden = !text;
      this.marker.hidden = !text || Boolean(pointer && view.panel.marks.some((mark) => mark.kind === "Raster"));
      if (text && !asked.pointer) view.reached = [x, y];
      if (text && "dx" in place) Object.assign(place, { x, y });
      if (text) this.mark(view, x, y, pointer);
    }
    if (question !== asked) this.send();
  }

  mark(view, x, y, pointer) {
    const { left, right, top, bottom } = view.pen.frame;
    const point = [clamp(view.pen.x(x), left, right), clamp(view.pen.y(y), top, bottom)];
    const { offsetLeft, offsetTop } = view.root;
    Object.assign(this.marker.style, { left: `${offsetLeft + point[0]}px`, top: `${offsetTop + point[1]}px` });
    this.put(view, pointer ?? point);
  }

  put({ root }, [x, y]) {
    const { tip } = this;
    const right = root.offsetLeft + x + 14;
    const left = right + tip.offsetWidth > tip.parentNode.clientWidth ? Math.max(right - 28 - tip.offsetWidth, 0) : right;
    const below = root.offsetTop + y + 18;
    const top = below + tip.offsetHeight > tip.parentNode.clientHeight ? below - 32 - tip.offsetHeight : below;
    tip.style.transform = `translate(${left}px, ${top}px)`;
  }

  hide() {
    this.question = undefined;
    this.tip.hidden = this.marker.hidden = true;
  }
}

class SceneView {
  constructor(model, el) {
    Object.assign(this, { model, el, panels: [], waiting: [], bitmaps: new WeakMap(), serials: new WeakMap(), count: 0 });
    el.classList.add("tw-canvas");
    this.status = element("div", "tw-status", el);
    this.status.setAttribute("role", "status");
    this.progress = element("div", "tw-progress", el);
    this.body = element("div", "tw-panels", el);
    this.hint = Object.assign(element("div", "tw-hint", el), { textContent: model.get("hint"), title: model.get("hint") });
    this.notice = Object.assign(element("div", "tw-notice", el), { title: "Click to dismiss" });
    this.notice.setAttribute("role", "status");
    this.notice.onclick = () => (this.notice.hidden = true);
    this.readout = new Readout(this.body);
    this.code = new CodeBox(el);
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

  // Text that differs whenever a panel's picture does, so that one which has not changed is not painted again.
  signature(panel) {
    return JSON.stringify(panel, (key, value) => {
      if (key === "xy") return floats(value).join();
      if (key !== "slot") return value;
      const data = this.slot({ slot: value });
      if (!this.serials.has(data)) this.serials.set(data, this.count++);
      return this.serials.get(data);
    });
  }

  receive(message) {
    if (message.type === "readout") this.readout.receive(message);
    else if (message.type === "handled") setTimeout(this.waiting.shift(), 40); // after the scene that it led to
    else if (message.type === "copy" && this.el.closest(".tw-explorer")?.matches(":hover, :focus-within")) {
      this.code.open(message.text);
    }
  }

  showStatus() {
    const { text = "", kind = "", done = 1, warnings = [] } = this.model.get("status");
    this.status.replaceChildren();
    element("div", "", this.status).textContent = text;
    for (const warning of warnings) element("div", "tw-warning", this.status).textContent = `Warning: ${warning}`;
    this.el.dataset.state = kind;
    this.progress.style.width = `${100 * done}%`;
  }

  showNotice() {
    const { text = "", kind = "" } = this.model.get("notice");
    Object.assign(this.notice, { textContent: text, hidden: !text }).dataset.kind = kind;
  }

  // Takes a panel from the model, and says whether it changed. Dragging alters limits and boxes, so they are copied.
  take(view) {
    const panel = this.model.get("panels")[view.index];
    const copy = { ...panel, x: { ...panel.x }, y: { ...panel.y }, marks: panel.marks.map((mark) => ({ ...mark })) };
    return view.show(copy, this.signature(panel));
  }

  // Paints a panel as Python has it, once nothing more is on its way there.
  redraw(view) {
    if (!view.root.isConnected) return;
    if (!this.waiting.length) this.take(view);
    view.paint();
  }

  show() {
    const count = this.model.get("panels").length;
    while (this.panels.length > count) this.panels.pop().root.remove();
    while (this.panels.length < count) this.panels.push(new PanelView(this, this.body, this.panels.length));
    this.code.close();
    this.unseen = true;
    this.paint(this.panels.filter((view) => this.take(view)));
    this.readout.refresh();
  }

  paint(panels = this.panels) {
    const style = getComputedStyle(this.el);
    const colours = { ink: style.color, muted: getComputedStyle(this.hint).color };
    this.theme = { family: style.fontFamily, colour: (name) => colours[name] ?? name };
    for (const panel of panels) panel.paint();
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
    model.on("change:notice", () => view.showNotice());
    model.on("msg:custom", (message) => view.receive(message));
    const repaint = () => requestAnimationFrame(() => view.paint());
    const [resizing, theming] = [new ResizeObserver(repaint), new MutationObserver(repaint)];
    resizing.observe(view.body);
    theming.observe(document.body, { attributeFilter: ["data-jp-theme-name", "data-jp-theme-light"] });
    el.addEventListener("transitionend", repaint); // the theme's colours have arrived
    window.addEventListener("resize", repaint); // also when the pixel density changes
    const stops = [guardKeys(el), watchKernel(model, el)];
    view.showStatus();
    view.showNotice();
    view.show();
    return () => {
      resizing.disconnect();
      theming.disconnect();
      window.removeEventListener("resize", repaint);
      for (const stop of stops) stop();
    };
  },
};
