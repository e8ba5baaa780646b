// A box for a path, and a button that sends a file in pieces, as messages: none of it enters the widget's state.

const PIECE = 2 ** 20; // well under the Jupyter server's limit on one message

export default {
  render({ model, el }) {
    const limit = model.get("limit");
    const label = "Upload";
    const box = Object.assign(document.createElement("input"), { type: "text", spellcheck: false });
    box.placeholder = model.get("placeholder");
    box.setAttribute("aria-label", "Path");
    box.onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) model.send({ typed: box.value });
    };
    const showPath = () => {
      box.value = box.title = model.get("path");
      box.scrollLeft = box.scrollWidth; // a long path's end says most
    };
    model.on("change:path", showPath);
    showPath();

    const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
    const button = Object.assign(document.createElement("button"), {
      className: "jupyter-button widget-button tw-upload",
      textContent: label,
      title: `Copy an image of up to ${limit / 1e6} MB from your computer into the folder 'uploads', and open it`,
      onclick: () => input.click(),
    });
    el.append(box, button, input);

    let file;
    async function send(start) {
      if (!file) return;
      const { name, size } = file;
      if (start === null) [file, button.textContent, input.value] = [null, label, ""];
      else {
        button.textContent = `${Math.round((100 * start) / (size || 1))}%`;
        model.send({ name, size, start }, undefined, [await file.slice(start, start + PIECE).arrayBuffer()]);
      }
    }
    input.onchange = () => {
      [file] = input.files;
      send(0);
    };
    model.on("msg:custom", ({ next }) => send(next));
  },
};
