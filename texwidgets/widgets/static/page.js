// How an explorer lives in JupyterLab's page: which keys it keeps, and what it says when the kernel is gone.

const GONE = "The kernel has stopped or restarted, so these controls do nothing. Run this cell again, after those above it.";
const CUT_OFF = "The connection to the kernel is lost. If it does not come back, restart the kernel and run the cells again.";

// JupyterLab reads plain keys as commands ("m" turns the cell to Markdown) unless an attribute of the focused
// element forbids it. That would forbid Ctrl+S too, so it is set for each key, before JupyterLab sees the key.
function guardKeys(el) {
  function guard(event) {
    const explorer = el.closest(".tw-tabs") ?? el.closest(".tw-explorer");
    if (!explorer?.contains(event.target)) return;
    const command = (event.ctrlKey || event.metaKey) && !/^(Arrow.*|[acvxyz])$/i.test(event.key);
    const runsCell = event.key === "Enter" && event.shiftKey && event.target.type !== "text";
    const leaves = event.key === "Escape" && !event.target.closest(".tw-code");
    event.target.toggleAttribute("data-lm-suppress-shortcuts", !(command || runsCell || leaves));
  }
  window.addEventListener("keydown", guard, true);
  return () => window.removeEventListener("keydown", guard, true);
}

// Covers the explorer while nothing can answer it. Front ends that do not show their kernel are left alone.
function watchKernel(model, el) {
  const manager = model.widget_manager;
  let [veil, seen] = [undefined, false];
  function check() {
    const kernel = manager?.kernel;
    const alive = Boolean(kernel?.hasComm?.(model.get("comm_id"))) && kernel.status !== "dead";
    seen ||= alive;
    const text = !seen ? "" : !alive ? GONE : kernel.connectionStatus !== "connected" ? CUT_OFF : "";
    const explorer = el.closest(".tw-tabs") ?? el.closest(".tw-explorer");
    if (!text) veil = veil?.remove();
    else if (explorer && (veil || !explorer.querySelector(":scope > .tw-veil"))) {
      veil ??= element("div", "tw-veil", explorer);
      veil.setAttribute("role", "alert");
      if (veil.textContent !== text) veil.replaceChildren(Object.assign(document.createElement("p"), { textContent: text }));
    }
  }
  check();
  const timer = setInterval(check, 500);
  return () => clearInterval(timer);
}

// The script of "Copy as code", over the pictures until it is closed.
class CodeBox {
  constructor(parent) {
    this.root = Object.assign(element("div", "tw-code", parent), { hidden: true });
    const bar = element("div", "", this.root);
    this.words = element("span", "", bar);
    this.button = Object.assign(element("button", "jupyter-button widget-button", bar), { textContent: "Close" });
    this.text = element("pre", "", this.root);
    this.button.onclick = () => this.close();
    this.root.onkeydown = ({ key }) => key === "Escape" && this.close();
  }

  async open(text) {
    [this.text.textContent, this.root.hidden] = [text, false];
    this.button.focus({ preventScroll: true });
    try {
      await navigator.clipboard.writeText(text);
      this.words.textContent = "Copied. Paste it into a cell.";
    } catch {
      getSelection().selectAllChildren(this.text);
      this.words.textContent = "Press Ctrl+C to copy this, and paste it into a cell.";
    }
  }

  close() {
    this.root.hidden = true;
  }
}
